"""Sampler settings in the words of llama.cpp, Ollama, vLLM and transformers, in both directions."""

"""Large language models: what they share, whether transformers, llama.cpp or a server runs them."""

"""Causal language models from Hugging Face, behind the sampler's protocol."""

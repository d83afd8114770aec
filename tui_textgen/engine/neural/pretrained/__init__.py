"""Causal language models from Hugging Face, as a `LanguageModel`."""

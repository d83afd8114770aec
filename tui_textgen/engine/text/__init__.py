"""Bytes to text to sentences to tokens, and back."""

"""Encoder-decoder networks, whose source is a sentence to translate or an image to caption."""

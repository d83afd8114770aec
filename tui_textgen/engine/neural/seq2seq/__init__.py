"""One decoder that writes about a source: a sentence to translate, or a picture to caption."""

"""Everything that computes. Nothing here draws or prints."""

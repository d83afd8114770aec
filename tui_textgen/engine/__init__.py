"""Everything that computes. Nothing here paints or prints."""

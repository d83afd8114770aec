"""The Rescale screen: one distribution under every method."""

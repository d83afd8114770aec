"""The `textgen-tui` command."""

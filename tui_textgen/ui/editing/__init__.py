"""Editing a corpus without ever losing an edit."""

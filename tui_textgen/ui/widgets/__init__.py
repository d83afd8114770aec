"""The panes, and what they are drawn with."""

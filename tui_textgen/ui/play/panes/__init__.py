"""The Play screen's own panes."""

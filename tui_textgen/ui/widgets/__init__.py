"""The panes that several screens use, and what all panes are painted with."""

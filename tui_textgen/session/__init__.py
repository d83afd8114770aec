"""All that the playground knows and does, with no interface: commands go in, and events come out."""

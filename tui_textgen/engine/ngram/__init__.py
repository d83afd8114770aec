"""Language models made by counting."""

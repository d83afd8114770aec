"""Telling the text of a book, a play or a song from what is printed around it."""

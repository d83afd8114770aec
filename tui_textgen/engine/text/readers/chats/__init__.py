"""Chats and posts, as each service exports them."""

from tui_textgen.engine.text.readers.file import Extract, File


def read_chat(file: File) -> Extract | None:
    return None

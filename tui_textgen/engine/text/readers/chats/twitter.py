"""The archive of a Twitter (X) account: scripts that each assign one JSON array."""

import html
import re
from typing import Any

from tui_textgen.engine.text.readers.chats.chat import OTHER_FILE, Chat, folder_of
from tui_textgen.engine.text.readers.chats.records import WHOLE_FILE, each_json_record
from tui_textgen.engine.text.readers.file import File

_KIND = "a Twitter archive"
_ASSIGNMENT = re.compile(r"\s*window\.YTD\.(\w+)\.part\d+\s*=")
_DATA_FILES = r"manifest\.js|README\.txt|\w+_media/"
_OWN_FILES = rf"Your archive\.html|assets/(?:fonts|images|js)/|data/(?:[\w-]+\.js$|{_DATA_FILES})"
_SHORT_LINK = re.compile(r"https?://t\.co/\w+")


def read(file: File, head: str) -> Chat | None:
    if not (assignment := _ASSIGNMENT.match(head)):
        return None
    folder = folder_of(file.name)
    if re.search(r"(?<![^\\/])data[\\/]$", folder):
        chat = Chat(_KIND, folder_of(folder), _OWN_FILES, names_senders=False)
    else:
        chat = Chat(_KIND, folder, r"manifest\.js|\w+_media/", names_senders=False)
    if assignment[1] not in ("tweet", "tweets"):  # likes, contacts, direct messages
        chat.skip(OTHER_FILE)
        return chat
    account = file.siblings.get(f"{folder}account.js")
    owner = re.search(r'"username"\s*:\s*"(\w+)', account.head) if account else None

    def read_tweet(record: Any) -> None:
        tweet = record.get("tweet", record)
        text = tweet.get("full_text") or tweet.get("text", "")
        if text.startswith("RT @"):
            chat.skip("retweet")
            return
        # A link that is not listed as one leads to the tweet's own image or video.
        links = {
            link.get("url"): link.get("expanded_url") for link in tweet.get("entities", {}).get("urls", ())
        }
        text = _SHORT_LINK.sub(lambda link: links.get(link[0]) or "", html.unescape(text))
        chat.add(owner[1] if owner else "", text)

    each_json_record(file, _KIND, WHOLE_FILE, read_tweet)
    return chat

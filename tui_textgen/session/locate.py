"""Finding a run of tokens in the text that it was read from."""

import re
import unicodedata
from collections.abc import Sequence

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.progress import Progress
from tui_textgen.engine.text.balance import EMPHASES
from tui_textgen.engine.text.tokens import QUOTE_NAMES
from tui_textgen.session.pages import shown

# What reading leaves out between two tokens: spaces, italics marks, colour codes and invisible characters,
# footnote marks, stage directions and ruby readings.
_GAP = (
    r"(?:[\s_*\xad\u200b\ufeff｜]|␛\[[0-9;]*m|\[[^\[\]]{0,1500}\]|\([^()]{0,300}\)|《[^《》]{0,99}》|［＃[^］]{0,300}］"
    r"|(?<=\n)(?:Enter|Exit|Exeunt)\b[^\n]*+)*"
)
_HYPHENATION = r"(?:[-‐\xad]\s*\n\s*)?"
_LIGATURES = {unicodedata.normalize("NFKC", ligature): ligature for ligature in "ﬃﬄﬀﬁﬂ"}
_OVERLAP = 3000  # a run may cross onto the next page


def search_pages(
    pages: Sequence[str], tokens: Sequence[str], any_case: bool, progress: Progress
) -> tuple[int, int, int]:
    """The run's page, and its start and end in what the editor shows."""
    spellings = (_spellings(token) for token in tokens if not token.isspace())
    pattern = re.compile(_GAP.join(spellings), re.IGNORECASE * any_case)
    for index, raw in enumerate(pages):
        progress("Searching", index / len(pages))
        page = shown(raw)
        found = pattern.search(page + shown(pages[index + 1][:_OVERLAP]) if index + 1 < len(pages) else page)
        if found and found.start() < len(page):
            return index, found.start(), min(found.end(), len(page))
    raise TextgenError("That run is no longer in the text.")


def _spellings(token: str) -> str:
    if token in QUOTE_NAMES:
        return f"[{''.join(quote for quote, names in QUOTE_NAMES.items() if token in names)}]"
    token = token.strip("…") if token in EMPHASES else token
    forms = {unicodedata.normalize(form, token) for form in ("NFC", "NFD")}
    forms.add(re.sub("|".join(_LIGATURES), lambda letters: _LIGATURES[letters[0]], token))
    spelt = (_HYPHENATION.join(map(re.escape, form)) for form in sorted(forms))
    return re.sub("['’ʼ]", "['’ʼ]", f"(?:{'|'.join(spelt)})")

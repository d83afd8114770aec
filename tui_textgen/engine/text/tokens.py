"""What a token is. Text is first cut at its spaces into chunks, and each distinct chunk is tokenized once."""

import regex

from tui_textgen.engine.settings import Tokens

# Cleaned text has no control characters, so these can mark it up. The first three are chunks of their own.
ITEM_END = "\x00"
ITEM_END_WITH_STOP = "\x01"
INNER_STOP = "\x02"  # the full stop of a sentence that does not end its line or paragraph
LINE_END, SPACE = "\x03", "\x04"  # where they are tokens

_WORD = r"\w(?:[\w\u200c\u200d]|['’ʼ&‐‑-](?=\w)|(?<=\d)[,:/](?=\d)|\.(?=\w))*+"
# \X counts back over all the flags before each one, so those inside a run are paired here.
_CHARACTER = r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X"
_TOKEN = regex.compile(
    rf"""
      \p{{L}}++(?=\n) | \n
    | (?:[a-zA-Z][a-zA-Z0-9]{{1,9}}://|www\.)            # an address, without the punctuation after it
      (?:[^\s<>"“”«»()\[\]]|\([^\s()]{{0,99}}\))*(?:[\w/=\#]|\([^\s()]{{0,99}}\))
    | [\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)+
    | (?<!\S)(?:[:;=][-']?[()DPpO/|*]+|<3+|\^_*\^|\[[SE]oS\])(?![^\s.,!?])   # emoticons
    | \d\ufe0f?\u20e3
    | (?:(?<!\w)(?:[@\#](?=\w)|[-+−$€£¥](?=\d)(?<![^\s(\[].)|\.(?=\d)(?<!\S\.)|’(?=\w)(?<![^\s"“(—-].)
         |['‘](?=(?i:[stdm]|re|ve|ll|tis|twas|twere|twill|twould|twixt|tween|em|til|cause|gainst|\d\ds)\b)))?
      {_WORD}
      (?:\.(?![^\n,;:?!/—–-])|(?<=\.\p{{L}}{{1,2}})\.(?!\.)|(?<=\d)%|(?<=\d['’]\d\d?)["”]|(?<=\b\p{{Lu}})(?:\+\+|\#))?
    | \.{{2,}} | -{{2,}} | {_CHARACTER}
    """,
    regex.VERBOSE,
)
# Each kind of quote has one name where it opens and one where it closes, however it is typed.
QUOTE_NAMES = {**dict.fromkeys('"“”„', "“”"), **dict.fromkeys("'‘’‚", "‘’"), **dict.fromkeys("«»", "«»")}
_GRAPHEME = regex.compile(_CHARACTER)
_INITIALS = regex.compile(r"(?r)(?<![\w.])(?:\p{L}{1,2}\.){2,}$")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")


def ended(sentence: str, with_stop: str = ITEM_END_WITH_STOP, without: str = ITEM_END) -> str:
    """The sentence with `with_stop` in place of its full stop, or else `without` after it."""
    # An ellipsis keeps its last dot, and so does Ph.D.
    keeps_stop = "." in sentence[-4:-1] and (sentence[-2] == "." or _INITIALS.match(sentence[-40:]))
    if sentence[-1] != "." or keeps_stop or sentence == ".":
        return f"{sentence} {without}"
    return f"{sentence[:-1]} {with_stop}"


def split_chunks(chunks: str, tokens: Tokens) -> list[str]:
    """Every token as it is spelt, and a line end in place of the space that follows each chunk."""
    if tokens == "spaces":
        return chunks.replace(" ", " \n ").split(" ")[:-1]
    text = chunks.replace(" ", "\n")
    if tokens == "chars":
        return list(text) if text.isascii() else _GRAPHEME.findall(text, concurrent=False)
    found: list[str] = _TOKEN.findall(text, concurrent=False)
    return found


def is_word(token: str) -> bool:
    return token.isalnum() or _LETTER_OR_DIGIT.search(token) is not None

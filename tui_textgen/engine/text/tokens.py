"""What a token is. Text is first cut at its spaces into chunks, and each distinct chunk is tokenized once."""

import regex

from tui_textgen.engine.settings import Tokens

# Cleaned text has no control characters, so these can mark it up. The first three are chunks of their own.
ITEM_END = "\x00"
ITEM_END_WITH_STOP = "\x01"
INNER_STOP = "\x02"  # the full stop of a sentence that does not end its line or paragraph
LINE_END, SPACE = "\x03", "\x04"  # where they are tokens

_WORD = r"""
    \w(?:[\w\u200c\u200d]|['’ʼ&‐‑-](?=\w)(?!_-)|(?<=\d)[,:/](?=\d)|\.(?=\w)|(?<=\p{L})\*++(?=\p{L}))*+
"""
_ELIDED = r"[stdmn]|re|ve|ll|tis|twas|twere|twill|twould|twixt|tween|em|til|cause|cuz|bout|gainst|\d\ds?"
_APART = r"(?=[\s.,!?]|:[()]|\Z)"
_EYE = "[-^<>*;@=+~•°¬]"
_STROKE = r"""[^\sA-Za-z0-9()\[\]"'“”‘’«».,!?:;\p{Cyrillic}\p{Han}]"""  # what a kaomoji is drawn with
SMILEY = rf"""
    # Sideways, between spaces. Fewer count when they touch a word, since a bracket may well close there.
      (?<!\S)(?:>?[:;=]'?[-o^~]?(?:[()]+|[DPp/\\|*]+|[\[\]OoS3$@])
               |\(+-?'?[:;=]|\)-?:|[8B]-[()]|</?3+|\^_*\^|\\o/){_APART}
    | (?<=[\p{{L}}.!?]|:[()])(?:[:;]-[()DPp]|:[()DP]|<3|\(\()[()]*+{_APART}
    # Upright: two eyes and a mouth, or a face in brackets with its arms.
    | (?:{_EYE}(?:_++|(?<!\w.)\.){_EYE}|(?<!\w)\._\.)(?!\w)
    | (?<!\S){_STROKE}{{0,4}}+
      \((?={_STROKE}{{0,8}}?[_^°ツ◕ω‿□・･≧∀▽ᴗಠ´]){_STROKE}{{1,9}}+(?<!\(ω)\){_STROKE}{{0,4}}+
    # A :shortcode:, but not a::b::c, and Discord's own emoji.
    | (?:(?<!\w):[\w+-]{{1,64}}+|:[a-z+][a-z0-9_+-]{{1,63}}+):(?!\w|:[\w+-]{{1,64}}+(?!:))
    | <a?:\w{{1,64}}+:\d++>
"""
# \X counts back over all the flags before each one, so those inside a run are paired here.
_CHARACTER = r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X"
_TOKEN = regex.compile(
    rf"""
    # The commonest cases come first, only to spare them the rest.
      \p{{L}}++(?:[-'’]\p{{L}}++)*+(?=[\n,;!?”]|[")][,;]?\n) | \n | [,;!?”.")](?=[”",]?\n)
    | [“—](?=\p{{L}}) | ["(](?=[A-Za-z0-9]) | \d++(?=\)?,?\n)
    | (?:[a-zA-Z][a-zA-Z0-9]{{1,9}}://|www\.)            # an address, without the punctuation after it
      (?:[^\s<>"“”«»()\[\]]|\([^\s()]{{0,99}}\))*(?:[\w/=\#]|\([^\s()]{{0,99}}\))
    | [\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)+
    | {SMILEY}
    | <(?:@[!&]?|\#|t:)\d++(?::\w)?>                      # Discord's mentions and times
    | (?<!\S)(?:@[-,]@|\[[SE]oS\])(?![^\s.,!?])          # WikiText's joiners, and our markers as text
    | (?<!\w)['‘’][nN]['’](?!\w)
    | \d\ufe0f?\u20e3
    | (?:(?<!\w)(?:[@\#](?=\w)|[-+−$€£¥](?=\d)(?<![^\s(\[].)|\.(?=\d)(?<!\S\.)|’(?=\w)(?<![^\s"“(—-].)
         |['‘](?=(?i:{_ELIDED})\b)))?
      {_WORD}
      (?:\.(?![^\n,;:?!/—–-])|(?<=\.\p{{L}}{{1,2}})\.(?!\.)|(?<=\d)%|(?<=\d['’]\d\d?)["”]|(?<=\b\p{{Lu}})(?:\+\+|\#))?
    | \.{{2,}} | -{{2,}}
    | \*{{2,}}+(?!\ufe0f) | ~{{2,}} | \|{{2,}} | `{{2,}} | ={{2,}} | ''(?!(?i:t|tis|twas)\b)
    | {_CHARACTER}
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
    if sentence[-1] != ".":
        return f"{sentence} {without}"
    # An ellipsis keeps its last dot, and so does Ph.D. A dot that stands apart is a token like any other.
    if sentence[-4:-1].isalpha() or not (sentence[-2:] in (".", " .", "..") or _ends_in_initials(sentence)):
        return f"{sentence[:-1]} {with_stop}"
    return f"{sentence} {without}"


def _ends_in_initials(sentence: str) -> bool:
    return "." in sentence[-4:-1] and _INITIALS.match(sentence[-40:]) is not None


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

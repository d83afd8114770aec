"""What a heading's line looks like, in each language that is known."""

import re
from functools import lru_cache

from tui_textgen.engine.text.layout import is_closed

_CHAPTERS = """chapter chapitre kapitel capítulo capitulo capitolo capitolul hoofdstuk kapittel kapitola
    rozdział fejezet luku bölüm глава розділ"""
_SCENES = "act scene acte scène akt aufzug szene auftritt acto escena jornada действие явление сцена акт"
_PARTS = """part book volume vol section canto stave letter adventure sonnet appendix epilogue partie livre
    tome chant teil theil buch band abschnitt gesang parte libro tomo часть книга том песнь"""
_SECTIONS = """preface foreword introduction prologue epilogue afterword appendix dedication acknowledgements
    acknowledgments footnotes notes bibliography references index finis préface avant-propos épilogue fin
    vorwort vorrede einleitung nachwort prolog epilog ende anmerkungen prólogo prefacio introducción epílogo
    предисловие вступление введение пролог эпилог послесловие примечания конец"""
CONTENTS = re.compile(
    r"(?:(?:table of )?contents|(?:list of )?illustrations|table des matières|sommaire"
    r"|inhalt(?:sverzeichnis)?|[íi]ndice|tabla de contenidos?|содержание|оглавление|目\s*[次录錄])[.:]?",
    re.IGNORECASE,
)
CAST = re.compile(
    r"(?:dramatis person(?:ae|æ)|(?:the )?(?:persons|characters)(?: (?:of|in) the play| represented)?"
    r"|cast(?: of characters)?|personnages|personen|personajes|действующие лица|登場人物)[.:]?",
    re.IGNORECASE,
)

ROMAN = r"(?-i:(?=[CLXVI])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3}))"
_SPELT = r"""(?:(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)[- ]?)?
    (?:one|two|three|first|second|third|fifth|eighth|ninth|twelfth|twelve|last
      |(?:four|five|six|seven|eight|nine|ten|eleven|(?:thir|four|fif|six|seven|eigh|nine)teen)(?:th)?)
    |(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)
    |premi(?:er|ère|ere)|seconde|derni(?:er|ère)|[\w-]{2,20}i[èe]me|une?|deux|trois|quatre|cinq|sept|huit|neuf|dix
    |(?:ers|zwei|drit|vier|fünf|sechs|sieb|ach|neun|elf|zwölf|letz|\w{0,12}(?:zehn|zigs|ßigs))(?:en)?te[rs]?
    |eins|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn
    |(?:primer|segund|tercer|cuart|quint|sext|séptim|octav|noven|\w{0,4}décim|últim)[oa]?
    |uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez
    |(?:\w{1,6}дцать\ )?(?:перв|втор|трет|четв[её]рт|пят|шест|седьм|восьм|девят|десят|\w{1,8}дцат|последн)
      (?:ая|ое|ый|ой|ья|ье|ий|яя|ее)"""
_NUMBER = rf"(?:\d{{1,3}}(?:\.\d\d?)*|{ROMAN}|[ivx]{{1,6}}|{_SPELT})(?!['’]|-?\w)"
_HAN_NUMBER = r"[\d〇○零一二三四五六七八九十百千两兩廿]{1,7}"


def _any_of(words: str) -> str:
    return "|".join(words.split())


_DIVISION = (
    f"(?:(?P<chapter>{_any_of(_CHAPTERS)})|(?P<scene>{_any_of(_SCENES)})|{_any_of(_PARTS)})(?![^\\W\\d])"
)
_NUMBERED = (
    rf"(?ixs)(?:(?P<before>(?:the\ )?(?:{_SPELT}|\d\d?\.))\ )?{_DIVISION}"
    rf"(?(before)|\.?\ *(?:the\ )?{_NUMBER})"
    r"(?P<mark>\ *[-.:,—–]*)\ *(?P<title>.*)"
)
_NUMBERED_IN_HAN = (
    rf"(?:第\s?{_HAN_NUMBER}\s?(?:[章回节節卷巻部篇話话集]|(?P<scene>[幕場场]))|卷之?{_HAN_NUMBER}|序章|終章|楔子)"
    r"(?:[\s:：、.．]+(?P<title>[^。．\n]{0,50}(?<![，、：])))?"
)
_SECTION = (
    rf"(?i)(?:{_any_of(_SECTIONS)}|the end|序言?|前言|[后後][记記]|尾[声聲]"
    r"|まえがき|あとがき|プロローグ|エピローグ)[.:]?"
)
_SETTING = r"(?s)SCENE(?:[.:—-].*)?|(?:INT|EXT)[./][^a-z]+"  # the second is a screenplay's
# A quick test for the first word of a numbered heading. Lower case would slow it, and begins no heading.
DIVISION_START = _any_of(f"{_CHAPTERS} {_SCENES} {_PARTS}".title())

_DIVISIONS = frozenset(f"{_CHAPTERS} {_SCENES} {_PARTS}".split())
_LETTERS = re.compile(r"[^\W\d]+")
_WORD = re.compile(r"[^\W\d_][\w'’-]*")
_SMALL_WORDS = frozenset(
    """a an the of in on at to for and or but by with from into upon as over under through without
    de la le les du des et à el los las del y der die das und von im""".split()  # noqa: SIM905
)


@lru_cache(512)
def numbered_heading(text: str) -> re.Match[str] | None:
    """Such as `Chapter 2: The Fog`, but not `Chapter two was long.` Its groups are `scene` and `title`."""
    if text[:1] in "第卷序終楔" and (found := re.fullmatch(_NUMBERED_IN_HAN, text)):
        return found
    is_likely = not _DIVISIONS.isdisjoint(_LETTERS.findall(text[:40].lower()))  # far quicker than the pattern
    found = re.fullmatch(_NUMBERED, text) if is_likely else None
    if not found or text[0].islower():
        return None
    title, mark = found["title"], found["mark"].strip()
    if not title or is_title(title):
        return found
    if title[0].islower() or (found["before"] and not text[: found.start("mark")].isupper()):
        return None
    if not is_closed(title) and not title.endswith((",", ":", ";")):
        return found if mark or found["chapter"] or found["scene"] else None
    # A title may be worded as a sentence, but so is a note such as "Part 2: we went home."
    is_formal = text[:3].isupper() or (found["scene"] and mark == ".")
    return found if mark and is_formal and (found["chapter"] or found["scene"]) else None


def is_section(line: str) -> bool:
    """Such as `Preface`."""
    return re.fullmatch(_SECTION, line) is not None and not line.split()[-1][0].islower()


def is_scene(text: str) -> bool:
    """Whether a heading begins an act or a scene."""
    found = numbered_heading(text)
    return bool(found["scene"] if found else re.fullmatch(_SETTING, text))


def is_title(text: str) -> bool:
    """In capitals, or with a capital to each word that matters."""
    words = _WORD.findall(text)
    return (
        bool(words)
        and words[0][0].isupper()
        and all(word[0].isupper() or word in _SMALL_WORDS for word in words)
    )


def value_of(numeral: str) -> int:
    """Of a number in digits or roman numerals, or of one Chinese numeral."""
    if numeral.isdecimal():
        return int(numeral)
    if not numeral.isascii():
        return "一二三四五六七八九十".index(numeral[-1]) + 1
    values = [{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}[letter] for letter in numeral]
    return sum(
        -value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True)
    )

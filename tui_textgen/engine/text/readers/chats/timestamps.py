"""Patterns for a short date and time in any locale. They are only found, so days and months need no order."""

MARKS = "\u200e\u200f\u061c\u202a-\u202e\ufeff"  # of direction and byte order, for a character class

DATE = rf"\d{{1,4}}+[{MARKS}]?+[-/.年] ?+\d\d?+[{MARKS}]?+[-/.月] ?+\d{{1,4}}+"
_TIME = r"\d\d?+(?:[:.]|\s?h\s?)\d\d?+(?:(?:[:.]|\smin\s)\d\d?+)?+"
_WORDS = r"[^\d\n\]:–-]"  # a comma, `um`, `klo`, `p. m.`, `下午`, `öğleden sonra`

STAMP = rf"(?:{DATE}{_WORDS}{{1,24}}+{_TIME}|{_TIME}{_WORDS}{{1,24}}+{DATE}){_WORDS}{{0,16}}+"
STAMP_WITHOUT_YEAR = rf"\d\d?[-/.]\d\d?\.?,? {_TIME}{_WORDS}{{0,16}}+"

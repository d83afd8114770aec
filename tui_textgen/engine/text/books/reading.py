"""Plain text, less what is not the text itself."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from tui_textgen.engine.progress import Progress
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.books.cuts import Cut, Window, windows, without_overlaps
from tui_textgen.engine.text.books.headings import HEADING, SCENE_HEADING, confirm_headings, find_headings
from tui_textgen.engine.text.books.marks import confirm_marks, find_bare_labels, find_marks, has_song_label
from tui_textgen.engine.text.books.plays import (
    NEW_SCENE,
    NEW_SECTION,
    Speech,
    Style,
    detect_style,
    read_speeches,
)
from tui_textgen.engine.text.books.typesetting import (
    find_broken_words,
    find_ligatures,
    is_typeset,
    mend_words,
)
from tui_textgen.engine.text.cleaning import split_lines, without_licences
from tui_textgen.engine.text.layout import detect_layout, has_sentences, is_code, is_verse, sample_lines
from tui_textgen.engine.text.rope import Rope

LICENCE = "Gutenberg licence"
_ACTIVITY = "Finding headings"


@dataclass(frozen=True, eq=False, repr=False)
class Book:
    text: Rope
    left_out: Counter[str] = field(default_factory=Counter)
    style: Style | None = None  # of a play
    speeches: Collection[Speech] = ()

    @property
    def authors(self) -> Counter[str]:
        return Counter(speech.speaker for speech in self.speeches if speech.speaker)

    def kind(self, is_verse: bool) -> str:
        if self.style:
            return self.style.kind
        return "verse" if is_verse else "a book" if self.left_out.keys() & {LICENCE, HEADING} else "prose"

    def spoken_by(self, speakers: Collection[str]) -> "Book":
        """A text that is no play has no speakers to choose from, and stays whole."""
        chosen = [speech for speech in self.speeches if speech.speaker in speakers]
        return replace(self, text=_joined(chosen)) if self.style else self


def read_book(text: Rope, reading: ReadOptions, progress: Progress) -> Book:
    text, licences = without_licences(text)
    left_out = +Counter({LICENCE: licences})
    if reading.split == "none":
        return Book(text, left_out)
    lines = sample_lines(text)
    if is_code(lines):
        return Book(text, left_out)
    style = detect_style(lines, is_wanted=bool(reading.author))
    in_stanzas = not style and is_verse(lines)
    # With no paragraphs, `--split lines` says that every line is an item, and a score may need them all.
    is_list = not has_sentences(lines) or (reading.split == "lines" and lines.count("") <= len(lines) / 20)
    if is_list and not (style or in_stanzas or has_song_label(lines)):
        return Book(text, left_out)

    cuts = _find_cuts(text, style, in_stanzas, is_typeset(lines), progress)
    if style:
        marks = {HEADING: NEW_SECTION, SCENE_HEADING: NEW_SCENE, "cast list": NEW_SECTION}
        cuts = [
            cut._replace(replacement=f"\n{marks[cut.kind]}\n") if cut.kind in marks else cut for cut in cuts
        ]
    rest = text.replaced([(cut.start, cut.end, cut.replacement) for cut in cuts]) if cuts else text
    if rest.is_blank:
        return Book(text, left_out)
    left_out.update(HEADING if cut.kind == SCENE_HEADING else cut.kind for cut in cuts if cut.kind)
    if not style:
        return Book(rest, left_out)
    lines = [line for block in rest.line_blocks() for line in split_lines(block)]
    speeches = read_speeches(lines, style, left_out)
    return Book(_joined(speeches), +left_out, style, speeches)


def _find_cuts(
    text: Rope, style: Style | None, in_stanzas: bool, typeset: bool, progress: Progress
) -> list[Cut]:
    headings: list[Cut] = []
    marks: list[Cut] = []
    broken_words: list[Cut] = []
    for window in windows(text):
        progress(_ACTIVITY, max(0, window.offset) / len(text))
        headings += _placed(find_headings(window, style or ()), window)
        marks += _placed(find_marks(window, bool(style)), window)
        if typeset:
            marks += _placed(find_ligatures(window), window)
        if in_stanzas:
            marks += _placed(find_bare_labels(window), window)
        else:
            broken_words += _placed(find_broken_words(window, typeset), window)
    if broken_words and detect_layout(text, ReadOptions()).split != "sentences":
        broken_words = []  # a line of a list or a chat may end in a dash
    return without_overlaps(
        [*confirm_marks(marks), *confirm_headings(headings), *mend_words(broken_words, text)]
    )


def _placed(cuts: Iterable[Cut], window: Window) -> list[Cut]:
    return [Cut(cut.start + window.offset, cut.end + window.offset, *cut[2:]) for cut in cuts]


def _joined(speeches: Iterable[Speech]) -> Rope:
    return Rope("\n\n".join([speech.text for speech in speeches]))

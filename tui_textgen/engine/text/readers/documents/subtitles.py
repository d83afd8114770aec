"""Subtitles: each spoken word once, in whole sentences where they are punctuated."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from tui_textgen.engine.text.cleaning import clean_lines
from tui_textgen.engine.text.layout import UNSPACED, is_closed
from tui_textgen.engine.text.readers.documents.lines import joined
from tui_textgen.engine.text.readers.documents.subtitle_cues import Cue, cues_of, substation_cues
from tui_textgen.engine.text.readers.file import Extract, File

_NEW_SPEAKER = re.compile(r"(?:>>+|[-‐–—](?![-\d])) ?")
_LABEL = re.compile(r"([^\W\d_][\w .'’#-]{0,30}):(?: |$)")
# Round brackets within a line may be an aside that is spoken.
_SOUND = re.compile(r"\[[^\[\]]*\]|^[(（][^()（）]*[)）]|\([^()a-z\d\x80-\U0010ffff]+\)", re.MULTILINE)
_NOTES = re.compile("[♪♫♬]")
_STOP = re.compile(r"""(?<!\.)[.?!।۔؟]["'’”»)]*(?: |$)|。""")
_ELLIPSES = ("...", "…")
_LONGEST_PAUSE = 5  # seconds, within a sentence
_ROLLING_LINES = 4


@dataclass
class _Turn:
    """What one speaker says in one cue."""

    cue: Cue
    lines: list[str]
    speaker: str = ""
    is_marked: bool = False  # by a dash, as a change of speaker


def read(file: File) -> Extract:
    left_out: Counter[str] = Counter()
    lines = [line for block in file.decoded.text.line_blocks() for line in clean_lines(block)]
    cues = substation_cues(lines) if "[Events]" in lines else list(cues_of(lines, left_out))
    cues = _unrolled([cue for cue in cues if cue.lines], left_out)
    # A meeting's transcript opens every cue with a name.
    is_labelled = sum(bool(_LABEL.match(cue.lines[0])) for cue in cues) >= max(2, 0.8 * len(cues))
    turns: list[_Turn] = []
    for index, cue in enumerate(cues):
        file.progress("Reading", index / len(cues))
        turns += (turn for turn in _turns(cue, is_labelled, left_out) if turn.lines)
    turns = _whole_sentences(turns)
    speakers = [turn.speaker for turn in turns]
    texts = [joined(turn.lines) for turn in turns]
    return Extract("subtitles", "cells", texts, speakers if any(speakers) else [], +left_out)


def _unrolled(cues: list[Cue], left_out: Counter[str]) -> list[Cue]:
    """Live and automatic captions scroll: each cue shows again the last lines of the one before."""
    repeats = [0, *(_repeated(before, cue) for before, cue in pairwise(cues))]
    rests = ["\n".join(cue.lines)[length:].strip(" \n") for cue, length in zip(cues, repeats, strict=False)]
    if sum(bool(length and rest) for length, rest in zip(repeats, rests, strict=False)) < len(cues) / 4:
        return cues  # here a repeat was spoken twice
    left_out["repeated line"] += sum(map(bool, repeats))
    return [cue._replace(lines=rest.split("\n")) for cue, rest in zip(cues, rests, strict=False) if rest]


def _repeated(before: Cue, cue: Cue) -> int:
    """How many characters open a cue that also ended the one just before."""
    if cue.start - before.end < 0.1:
        text = " ".join(cue.lines) + " "
        for count in range(min(len(before.lines), _ROLLING_LINES), 0, -1):
            shown = " ".join(before.lines[-count:])
            if text.startswith(f"{shown} ") or (text.startswith(shown) and UNSPACED.match(shown[-1])):
                return len(shown)
    return 0


def _turns(cue: Cue, is_labelled: bool, left_out: Counter[str]) -> Iterator[_Turn]:
    text = "\n".join(cue.lines)
    turn = _Turn(cue, [], is_marked=bool(_NOTES.search(text)))
    text, sounds = _SOUND.subn("", _NOTES.sub("", text))
    for index, line in enumerate(text.split("\n")):
        voice, _, line = line.rpartition("\t")
        line, speaker = line.strip(), voice.strip()
        if dash := _NEW_SPEAKER.match(line):
            line, more = _SOUND.subn("", line[dash.end() :])
            line, sounds = line.strip(), sounds + more
        label = _LABEL.match(line)
        if label and (
            (is_labelled and not index) or (label[1].isupper() and not line[label.end() :].isupper())
        ):
            line, speaker = line[label.end() :], label[1]
            left_out["speaker name"] += 1
        if dash or speaker:
            yield turn
            turn = _Turn(cue, [], speaker, bool(dash))
        if any(map(str.isalnum, line)):
            turn.lines.append(" ".join(line.removeprefix(": ").split()))
    left_out["sound description"] += sounds
    yield turn


def _whole_sentences(turns: list[_Turn]) -> list[_Turn]:
    if sum(len(_STOP.findall(line)) for turn in turns for line in turn.lines) < len(turns) / 5:
        return turns
    whole = turns[:1]
    for before, turn in pairwise(turns):
        held, opening = whole[-1].lines, turn.lines[0]
        resumed = opening.lstrip(".… ") if opening.startswith(_ELLIPSES) else opening
        trails_off = held[-1].endswith(_ELLIPSES) and resumed[:1].islower()
        is_same_speaker = not turn.is_marked and turn.speaker in ("", whole[-1].speaker)
        is_prompt = turn.cue.start - before.cue.end < _LONGEST_PAUSE and not _NOTES.search(
            before.cue.lines[-1]
        )
        if is_same_speaker and is_prompt and (trails_off or not _ends_sentence(held[-1])):
            held[-1] = held[-1].rstrip(".… ") if trails_off else held[-1]
            held += [resumed, *turn.lines[1:]]
        else:
            whole.append(turn)
    return whole


def _ends_sentence(line: str) -> bool:
    """A dash ends a speech that is cut short. A title's stop ends nothing."""
    return line.endswith(("--", "—")) or (
        is_closed(line) and not re.search(r"\b(Mr|Mrs|Ms|Dr|St)\.$", line[-5:])
    )

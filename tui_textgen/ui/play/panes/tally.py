"""The stream's last lines, which sum up the texts sampled under the present settings."""

from collections.abc import Sequence
from statistics import fmean

from tui_textgen.engine.formatting import temperature_text
from tui_textgen.engine.sampling.batch import Sentence
from tui_textgen.session.state import State
from tui_textgen.session.stream import Stream
from tui_textgen.ui.play.panes.sentences import beside, column_width
from tui_textgen.ui.theme import Palette
from tui_textgen.ui.widgets.canvas import Line, Span, clipped, first_that_fits, safe, width_of, wrapped

_WORTH_SAYING = 0.005  # less repetition than this would be shown as 0%


def tally_lines(stream: Stream, state: State, width: int, palette: Palette) -> list[Line]:
    if stream.live is None:
        return wrapped(safe(stream.problem), width, palette.warning)
    if stream.inference.status:
        return wrapped(safe(stream.inference.status), width, palette.warning)
    if stream.is_waiting:
        looking = f"Looking for {'replies' if stream.prompt.is_chat else 'sentences'} that fit…"
        return wrapped(safe(stream.problem) or looking, width, palette.warning)
    model, lines = stream.live.model, _tally(stream, state, width, palette)
    if any(model.notice(chain) for chain in (state.chain, state.pinned) if chain):
        lines.insert(0, [(f"sampled from the top {model.top_tokens} tokens only", palette.muted)])
    return lines


def _tally(stream: Stream, state: State, width: int, palette: Palette) -> list[Line]:
    if state.pinned is None:
        setting, last = (
            f"at T = {temperature_text(state.chain.temperature)}",
            f"last {len(stream.history.tally)}",
        )
        if not stream.history.tally:
            return [[(f"{setting}: no {stream.noun} yet", palette.muted)]]
        figures = _figures(stream, stream.history.tally, palette)
        choices = [
            *((f"{last} {setting}: ", figures[:count]) for count in range(len(figures), 1, -1)),
            *((f"{last}: ", figures[:count]) for count in (3, 2, 1)),
        ]
        return [
            first_that_fits(
                width, *([(head, palette.muted), *_joined(each, palette)] for head, each in choices)
            )
        ]
    half = column_width(width)
    columns, shared = [], set(state.pinned.texts) & set(state.chain.texts)
    sides = (
        ("A pinned ", state.pinned, stream.history.pinned_tally),
        ("B live ", state.chain, stream.history.tally),
    )
    for name, chain, tally in sides:
        differing = safe(" · ".join([text for text in chain.texts if text not in shared] or chain.texts))
        figures = _figures(stream, tally, palette, is_lane=True) if tally else []
        summaries = [_joined(figures[:count], palette) for count in (3, 2, 1)]
        if half:
            settings = clipped(differing, half - len(name))
            columns.append(
                [[(name, palette.key), (settings, palette.text)], first_that_fits(half, *summaries)]
            )
        else:
            summary = first_that_fits(width // 2 + 1, *summaries[1:])
            settings = clipped(differing, width - 3 - width_of(summary))
            left = [(name[:2], palette.key), (settings, palette.text)]
            columns.append([[*left, (" " * (width - width_of(left + summary)), palette.text), *summary]])
    if half:
        return [beside(left, right, half, palette) for left, right in zip(*columns, strict=True)]
    return columns[0] + columns[1]


def _figures(
    stream: Stream, tally: Sequence[Sentence], palette: Palette, is_lane: bool = False
) -> list[Span]:
    """The most telling first. Of a corpus's texts, repetition and endings are left out while all is well."""
    figures: list[Span] = []
    has_corpus, ended = tally[0].novel is not None, sum(not each.truncated for each in tally)
    repetition = fmean(each.repetition for each in tally)
    history = stream.history
    lanes = [lane for lane in (history.tally, history.pinned_tally) if lane]  # both give the same figures
    can_end = stream.live is not None and stream.live.model.tokenizer.layout.split != "none"
    repeats = any(fmean(each.repetition for each in lane) >= _WORTH_SAYING for lane in lanes)
    if repeats or not has_corpus:
        figures.append((f"{repetition:.0%} {'rep.' if is_lane else 'repetition'}", palette.text))
    if not has_corpus or (can_end and any(each.truncated for lane in lanes for each in lane)):
        figures.append((f"{ended}{f'/{len(tally)}' * is_lane} ended", palette.text))
    if has_corpus:
        loops = any(fmean(each.repetition for each in lane) >= 10 * _WORTH_SAYING for lane in lanes)
        new = f"{fmean(bool(each.novel) for each in tally):.0%} new", palette.good
        figures.insert(len(figures) if loops else 0, new)
    figures.append((f"{len({each.text for each in tally})} distinct", palette.muted))
    return [*figures, (f"{fmean(len(each.tokens) for each in tally):.1f} tokens long", palette.muted)]


def _joined(figures: list[Span], palette: Palette) -> Line:
    return [span for figure in figures for span in ((" · ", palette.muted), figure)][1:]

"""The text under way, and the same one under the pinned chain."""

from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.sequence import PartialSequence, Step
from tui_textgen.session.branches import Branches
from tui_textgen.session.items import StreamItem


class LiveText:
    def __init__(
        self,
        sequence: PartialSequence,
        branches: Branches[StreamItem],
        is_compared: bool,
        has_line_ends: bool,
    ) -> None:
        self.sequence, self.branches, self._has_line_ends = sequence, branches, has_line_ends
        self._pinned = sequence if is_compared else None
        self._item: StreamItem | None = None
        self.is_tallied = not sequence.steps  # it is neither steered, nor begun under other settings

    @property
    def item(self) -> StreamItem:
        if self._item is None:
            self._item = StreamItem.of(self.sequence, self.branches, self._pinned, self._has_line_ends)
        return self._item

    @property
    def finished(self) -> bool:
        return all(each.finished for each in (self.sequence, self._pinned) if each)

    @property
    def awaited(self) -> list[int]:
        """The states whose rows the next step needs, and the model does not have yet."""
        return [each.state for each in (self.sequence, self._pinned) if each and not each.is_ready]

    def step(self, chain: Chain, pinned: Chain | None) -> Step | None:
        """Returns None if only the pinned side went on."""
        self._item = None
        if pinned and self._pinned and not self._pinned.finished:
            self._pinned = self._pinned.step(pinned)
        if self.sequence.finished:
            return None
        self.sequence = self.sequence.step(chain)
        return self.sequence.steps[-1]

    def keep(self) -> None:
        """Among its branches, so that it can be left at any moment.

        A text that was never steered has none. Keeping it would make a cycle, which is seldom collected.
        """
        if not self.branches.is_empty:
            self.branches.keep(self.item)

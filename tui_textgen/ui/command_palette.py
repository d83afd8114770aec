"""The command palette: every action, by name."""

from collections.abc import Callable, Iterator
from typing import Any

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from tui_textgen.ui.screen import SessionScreen


class Actions(Provider):
    def _actions(self) -> Iterator[tuple[str, str, Callable[[], Any]]]:
        if isinstance(self.screen, SessionScreen):
            for command in self.screen.commands():
                yield command.title, command.keys, command.run

    async def discover(self) -> Hits:
        for title, keys, run in self._actions():
            yield DiscoveryHit(_shown(Content(title), keys), run, text=title)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for title, keys, run in self._actions():
            if score := matcher.match(title):
                yield Hit(
                    score + (query.lower() in title.lower()) * 100,
                    _shown(Content(title), keys),
                    run,
                    text=title,
                )


def _shown(title: Content, keys: str) -> Content:
    return Content.assemble(title, ("  " + keys, "$text-muted not bold"))

"""The command palette: every action, by name."""

from collections.abc import Iterable

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from tui_textgen.ui.screen import Command, SessionScreen


class CommandProvider(Provider):
    def _commands(self) -> Iterable[Command]:
        return self.screen.commands() if isinstance(self.screen, SessionScreen) else ()

    async def discover(self) -> Hits:
        for command in self._commands():
            yield DiscoveryHit(_label(command), command.run, text=command.title)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for command in self._commands():
            if score := matcher.match(command.title):
                score += 100 * (query.lower() in command.title.lower())
                yield Hit(score, _label(command), command.run, text=command.title)


def _label(command: Command) -> Content:
    return Content.assemble(Content(command.title), ("  " + command.keys, "$text-muted not bold"))

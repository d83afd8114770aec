"""The footer, the help and the palette are all read off the bindings, so a key is defined once.

A binding's description is its word in the footer, and its tooltip is its line in the help and the palette.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

# The footer's order. Keys that are not listed belong to the focused pane or the screen, and come first.
_ORDER = (
    *(
        "temperature",
        "method",
        "context",
        "edit",
        "answer",
        "pause",
        "prompt",
        "train",
        "next",
        "beam",
        "replay",
    ),
    *("chain", "open", "sweep", "compare", "steer"),
    *("find", "zoom", "step", "palette", "save", "help", "quit"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Key:
    key: str
    display: str
    label: str
    explanation: str
    action: str


def keys_of(node: DOMNode) -> Iterator[Key]:
    """The explained bindings that this project gave a widget, a screen or the app."""
    taken = set()
    for kind in type(node).__mro__:
        if kind.__module__.startswith("tui_textgen"):
            for binding in vars(kind).get("BINDINGS", ()):
                if isinstance(binding, Binding) and binding.tooltip and binding.key not in taken:
                    taken.add(binding.key)
                    first = binding.key.split(",")[0]
                    display = binding.key_display or node.app.get_key_display(Binding(first, ""))
                    label = binding.description if binding.show else ""
                    yield Key(first, display, label, binding.tooltip, binding.action)


def is_typing(screen: Screen[Any]) -> bool:
    return screen.focused is not None and screen.focused.check_consume_key("a", "a")


def after_typing(app: App[Any], act: Callable[[], object]) -> None:
    """A priority key overtakes those still on their way to the editor. This waits for them."""
    if app.focused:
        app.focused.call_later(app.call_later, act)
    else:
        app.call_later(act)


def shown_keys(screen: Screen[Any], hidden: Sequence[str]) -> list[Key]:
    """What the footer offers: keys that would reach their binding from where the focus is."""
    active = {(each.node, each.binding.action) for each in screen.active_bindings.values() if each.enabled}
    typing = is_typing(screen)
    keys: dict[str, Key] = {}
    for node in (screen.focused, screen, screen.app):
        for key in keys_of(node) if node else ():
            printable = min(map(len, key.display.split())) == 1 or key.key == "space"
            if key.label not in ("", *hidden) and (node, key.action) in active and not (typing and printable):
                keys.setdefault(key.label, key)
    return sorted(keys.values(), key=lambda key: _ORDER.index(key.label) if key.label in _ORDER else -1)

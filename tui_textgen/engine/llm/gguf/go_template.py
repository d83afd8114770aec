"""Go's text/template, as far as Ollama's chat templates use it: no `define`, and no methods.

A template that cannot be parsed or run raises ValueError.
"""

import ast
import json
import operator
import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

_QUOTED = r""""(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])*'"""
_ACTION = re.compile(rf"\{{\{{(-\s)?(?:/\*.*?\*/|((?:{_QUOTED}|[^\"`'])*?))(\s-)?\}}\}}", re.DOTALL)
_WORD = re.compile(rf"{_QUOTED}|:=|[(|,=]|\)[.\w]*|[^\s()|,=:]+", re.DOTALL)
_SPACE = " \t\r\n"
_BLOCKS = ("if", "with", "range")
_CONSTANTS = {"true": True, "false": False, "nil": None}
_MAX_LENGTH = 1 << 24  # of a string that a template builds

Words = list[str]
Variables = ChainMap[str, Any]


@dataclass
class _Block:
    keyword: str
    pipeline: Words
    body: list["_Node"] = field(default_factory=list)
    otherwise: list["_Node"] = field(default_factory=list)


_Node = str | Words | _Block  # text, an action, or a block


class _Jump(Exception):
    """`break` or `continue`."""


class GoTemplate:
    def __init__(self, source: str) -> None:
        self._parts = list(_scan(source))
        words = (word for part in self._parts if isinstance(part, list) for word in part if word[0] in ".$")
        self.fields = {name for word in words for name in word.split(".")[1:]}

    def render(self, data: dict[str, Any], until: str | None = None) -> str:
        """With `until`, the template ends after the first action that writes that field."""
        parts = self._parts
        for place, part in enumerate(parts if until else ()):
            if isinstance(part, list) and part[0] not in (*_BLOCKS, "else") and f".{until}" in part:
                parts = parts[:place]
                break
        try:
            return "".join(_run(_parse(iter(parts))[0], data, ChainMap({"$": data})))
        except (LookupError, TypeError, AttributeError, SyntaxError, RecursionError, _Jump) as error:
            raise ValueError(f"it fails with {type(error).__name__}: {error}") from error


def _scan(source: str) -> Iterator[str | Words]:
    """Text, and the words of each action. A dash inside the braces removes the white space outside."""
    end, trims = 0, False
    while True:
        start = source.find("{{", end)
        text = source[end : start if start >= 0 else None]
        text = text.lstrip(_SPACE) if trims else text
        if start < 0:
            yield text
            return
        if not (action := _ACTION.match(source, start)):
            raise ValueError("an action is not closed")
        yield text.rstrip(_SPACE) if action[1] else text
        if words := _WORD.findall(action[2] or ""):
            yield words
        end, trims = action.end(), bool(action[3])


def _parse(parts: Iterator[str | Words]) -> tuple[list[_Node], Words]:
    """The nodes up to an `else` or an `end`, and that action."""
    nodes: list[_Node] = []
    for part in parts:
        if isinstance(part, list) and part[0] in ("else", "end"):
            return nodes, part
        nodes.append(_parse_block(part, parts) if isinstance(part, list) and part[0] in _BLOCKS else part)
    return nodes, ["end"]


def _parse_block(opening: Words, parts: Iterator[str | Words]) -> _Block:
    body, closing = _parse(parts)
    block = _Block(opening[0], opening[1:], body)
    if closing[0] == "else":
        block.otherwise = [_parse_block(closing[1:], parts)] if closing[1:] else _parse(parts)[0]
    return block


def _run(nodes: list[_Node], dot: Any, variables: Variables) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, str):
            yield node
        elif isinstance(node, _Block):
            yield from _run_block(node, dot, variables.new_child())
        elif node[0] in ("break", "continue"):
            raise _Jump(node[0])
        else:
            names, value = _assignment(node, dot, variables)
            if not names:
                yield _text(value)


def _run_block(block: _Block, dot: Any, variables: Variables) -> Iterator[str]:
    names, value = _assignment(block.pipeline, dot, variables)
    if not value:
        yield from _run(block.otherwise, dot, variables)
    elif block.keyword != "range":
        yield from _run(block.body, value if block.keyword == "with" else dot, variables)
    else:
        for index, each in enumerate(value):
            own = dict(zip(reversed(names), (each, index), strict=False))
            try:
                yield from _run(block.body, each, variables.new_child(own))
            except _Jump as jump:
                if jump.args == ("break",):
                    break


def _assignment(words: Words, dot: Any, variables: Variables) -> tuple[Words, Any]:
    """The variables that a pipeline sets, and its value."""
    sign = next((place for place, word in enumerate(words) if word in (":=", "=")), -1)
    names, value = words[: max(0, sign) : 2], _pipeline(words[sign + 1 :], dot, variables)
    for name in names:
        scopes = (scope for scope in variables.maps if words[sign] == ":=" or name in scope)
        next(scopes, variables)[name] = value
    return names, value


def _pipeline(words: Words, dot: Any, variables: Variables) -> Any:
    commands: list[list[Words]] = [[]]
    depth = 0
    for word in words:
        if not depth and word == "|":
            commands.append([])
        elif not depth:
            commands[-1].append([word])
        else:
            commands[-1][-1].append(word)
        depth += (word == "(") - word.startswith(")")
    piped: list[Any] = []
    for head, *operands in commands:
        piped = [_command(head, operands, piped, dot, variables)]
    return piped[0]


def _command(head: Words, operands: list[Words], piped: list[Any], dot: Any, variables: Variables) -> Any:
    def values() -> Iterator[Any]:
        yield from (_operand(each, dot, variables) for each in operands)
        yield from piped

    if head[0] in ("and", "or"):  # which stop at the first operand that decides them
        value = None
        for value in values():
            if bool(value) == (head[0] == "or"):
                break
        return value
    return _FUNCTIONS[head[0]](*values()) if head[0] in _FUNCTIONS else _operand(head, dot, variables)


def _operand(words: Words, dot: Any, variables: Variables) -> Any:
    word = words[-1]
    if word[0] in "\"'`":
        return word[1:-1] if word[0] == "`" else ast.literal_eval(word)
    if word in _CONSTANTS or word in _FUNCTIONS:
        return _CONSTANTS[word] if word in _CONSTANTS else _FUNCTIONS[word]()
    if word.lstrip("+-").isdecimal():
        return int(word)
    start, *names = word.split(".")
    if start == ")":
        value = _pipeline(words[1:-1], dot, variables)
    elif not start or start in variables:
        value = variables[start] if start else dot
    else:
        raise ValueError(f"it uses {word}, which is not supported")
    for name in filter(None, names):
        value = value.get(name)
    return value


def _text(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "<no value>", True: "true", False: "false"}[value]
    return str(value)


def _print(*values: Any) -> str:
    """Go puts a space between two operands unless one is a string."""
    text = ""
    for place, value in enumerate(values):
        spaced = place and not isinstance(value, str) and not isinstance(values[place - 1], str)
        text += " " * spaced + _text(value)
    return _bounded(text)


def _printf(form: str, *values: Any) -> str:
    left = list(values)

    def written(verb: re.Match[str]) -> str:
        if verb[1] not in "%qsvd":
            raise ValueError(f"it uses printf's {verb[0]}, which is not supported")
        return "%" if verb[1] == "%" else (_json if verb[1] == "q" else _text)(left.pop(0))

    return _bounded(re.sub("%(.)", written, form))


def _bounded(text: str) -> str:
    if len(text) > _MAX_LENGTH:
        raise ValueError("it builds too long a text")
    return text


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _slice(items: Any, start: int = 0, end: int | None = None) -> Any:
    """Go counts a string in bytes."""
    return items.encode()[start:end].decode(errors="replace") if isinstance(items, str) else items[start:end]


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("ne", "lt", "le", "gt", "ge")},
    "eq": lambda first, *others: first in others,
    "not": operator.not_,
    "len": lambda items: len(items.encode() if isinstance(items, str) else items),
    "index": operator.getitem,
    "slice": _slice,
    "print": _print,
    "printf": _printf,
    "json": lambda value: re.sub("[<>&\u2028\u2029]", lambda sign: f"\\u{ord(sign[0]):04x}", _json(value)),
    "currentDate": lambda *_: date.today().isoformat(),
    "yesterdayDate": lambda *_: (date.today() - timedelta(days=1)).isoformat(),
}

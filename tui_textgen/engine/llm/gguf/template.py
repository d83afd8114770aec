"""A chat template from a GGUF file, given what llama-server gives it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from tui_textgen.engine.llm.chat import Message

_CHATML = (  # which a file may ask for by that name
    "{% for each in messages %}{{ '<|im_start|>' + each.role + '\\n' + each.content + '<|im_end|>\\n' }}"
    "{% endfor %}{{ '<|im_start|>assistant\\n' }}"
)
_PROBE = "The probe of a system prompt."


class ChatTemplate:
    def __init__(self, source: str, bos_token: str, eos_token: str) -> None:
        self._source = _CHATML if source == "chatml" else source
        self._tokens = {"bos_token": bos_token, "eos_token": eos_token}

    def render(self, messages: Sequence[Message]) -> str:
        """Where the template has no place for a system prompt, that goes before the first message."""
        if messages[0]["role"] == "system" and not self._takes_system:
            system, first, *rest = messages
            messages = [
                Message(role=first["role"], content=f"{system['content']}\n{first['content']}"),
                *rest,
            ]
        return self._render(messages)

    @cached_property
    def _takes_system(self) -> bool:
        with suppress(Exception):
            probe = [Message(role="system", content=_PROBE), Message(role="user", content="Hello")]
            return _PROBE in self._render(probe)
        return False

    @cached_property
    def _compiled(self) -> jinja2.Template:
        extensions = ["jinja2.ext.loopcontrols", Jinja2ChatFormatter.IgnoreGenerationTags]
        sandbox = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=extensions)
        sandbox.filters["tojson"] = _to_json
        return sandbox.from_string(self._source)

    def _render(self, messages: Sequence[Message]) -> str:
        now = datetime.now()
        return self._compiled.render(
            messages=messages,
            add_generation_prompt=True,
            enable_thinking=True,
            date_string=now.strftime("%d %b %Y"),
            datetime=now.strftime("%b %d %Y"),
            strftime_now=lambda form: now.strftime(form),
            raise_exception=_refuse,
            **self._tokens,
        )


def _to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
    """Jinja's own escapes for HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)

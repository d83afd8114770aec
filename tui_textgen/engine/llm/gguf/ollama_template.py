"""A Modelfile's TEMPLATE, given what Ollama gives it."""

from collections.abc import Sequence
from itertools import groupby

from tui_textgen.engine.llm.chat import Message
from tui_textgen.engine.llm.gguf.go_template import GoTemplate


def render_modelfile_template(source: str, messages: Sequence[Message]) -> str:
    template = GoTemplate(source)
    thinks = "Thinking" in template.fields  # Ollama turns that on where a template has a place for it
    options = {"Think": thinks, "IsThinkSet": thinks, "ThinkLevel": "medium" if thinks else ""}
    runs = groupby(messages, lambda message: message["role"])
    turns = [(role, "\n\n".join(message["content"] for message in run)) for role, run in runs]
    if "Messages" in template.fields:
        system = "\n\n".join(text for role, text in turns if role == "system")
        listed = [{"Role": role, "Content": text, "Thinking": "", "ToolCalls": []} for role, text in turns]
        return template.render({"System": system, "Messages": listed, "Tools": [], "Response": "", **options})
    # The older kind of template is for one exchange, and is written out for each.
    if "Response" not in template.fields:
        template = GoTemplate(source + "{{ .Response }}")
    *earlier, last = ({**exchange, **options} for exchange in _exchanges(turns))
    return "".join(map(template.render, earlier)) + template.render(last, until="Response")


def _exchanges(turns: Sequence[tuple[str, str]]) -> list[dict[str, str]]:
    fields = {"system": "System", "user": "Prompt", "assistant": "Response"}
    exchanges = [dict.fromkeys(fields.values(), "")]
    for role, text in turns:
        last = exchanges[-1]
        if (role != "assistant" and last["Response"]) or (role == "system" and last["Prompt"]):
            exchanges.append(dict.fromkeys(fields.values(), ""))
        exchanges[-1][fields[role]] = text
    return exchanges

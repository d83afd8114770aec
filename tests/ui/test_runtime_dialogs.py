import json
from pathlib import Path

import pytest
from driver import playground
from llama import write_gguf

from tui_textgen.engine.settings import ChatOptions


async def test_a_runtimes_defaults_are_loaded_and_dropped():
    async with playground(dry=0.8) as ui:
        await ui.command("default settings")
        await ui.sees("llama.cpp", "Every sampler off")
        await ui.press("enter")
        await ui.sees("Loaded")
        options = ui.session.state.chain.options
        names = "runtime", "temperature", "top_k", "top_p", "min_p", "dry"
        assert [options[name] for name in names] == ["llama.cpp", 0.8, 40, 0.95, 0.05, 0]
        await ui.command("default settings")
        await ui.sees("Every sampler off")
        await ui.press("end", "enter")
        await ui.until(lambda: not ui.session.state.chain.arguments())


async def test_an_export_in_another_order_is_refused_until_that_order_is_taken_on():
    async with playground(temperature=0.5, top_p=0.9, min_p=0.1) as ui:
        await ui.command("Export the")
        await ui.sees("a vLLM request")
        await ui.press("down", "down", "enter")
        await ui.sees("Cannot export", "min-p before top-p")
        assert ui.session.state.chain.runtime is None
        await ui.press("s")
        await ui.sees("For vLLM", '"top_p": 0.9')
        await ui.press("w")
        await ui.answer(None, "request.json")
        await ui.sees("Saved")
        request = json.loads(Path("request.json").read_text())
        assert (request["temperature"], request["min_p"], request["top_k"]) == (0.5, 0.1, 0)
        assert ui.session.state.chain.runtime == "vllm"


async def test_a_models_own_settings_go_to_a_modelfile_with_the_system_prompt():
    pytest.importorskip("llama_cpp", reason="the gguf extra is not installed")
    model = write_gguf("tiny.gguf", extras=lambda writer: writer.add_int32("general.sampling.top_k", 7))
    async with playground(model, chat=ChatOptions(system="Be [b]brief.")) as ui:
        await ui.command("default settings")
        await ui.sees("The model's own", "top-k 7")
        await ui.press("enter")
        await ui.sees("Loaded")
        await ui.command("Export the")
        await ui.sees("an Ollama Modelfile")
        await ui.press("down", "enter")
        await ui.sees("For Ollama", "PARAMETER top_k 7", 'SYSTEM """Be [b]brief."""')
        await ui.press("c")
        await ui.until(lambda: f"FROM {Path(model).absolute()}" in ui.app.clipboard)


async def test_the_longest_text_can_be_set():
    async with playground() as ui:
        await ui.command("longest text")
        await ui.answer(None, "1.5")
        await ui.sees("whole number")
        await ui.answer(None, "2")
        await ui.until(lambda: ui.session.state.max_tokens == 2)
        await ui.press(".", ".")
        await ui.until(lambda: ui.session.stream.history.sentences)
        assert ui.session.stream.history.sentences[0].truncated

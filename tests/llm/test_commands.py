"""What people type who come from another runtime, and what they see while they wait."""

import re
import sys

import pytest
from mock_server import Vllm, serving

import tui_textgen as tt
from tui_textgen.cli import console

pytestmark = pytest.mark.filterwarnings("ignore:Only the top")


@pytest.fixture
def server():
    with serving(Vllm()) as server:
        yield server


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("localhost:8080", "like http://localhost:8080"),
        ("127.0.0.1:80/v1", "like http://localhost:8080"),
        ("[::1]:8080", "like http://localhost:8080"),
        ("HTTP://localhost:8080", "like http://localhost:8080"),
        ("Ollama:tiny", "lower case"),
        ("llama3.2:1b", "write ollama:llama3.2:1b"),
        ("My {Q8}.gguf", "no file named My {Q8}.gguf."),
        ("2024.01", "no file or corpus named"),
        ("penn", "Did you mean pen?"),
    ],
)
def test_a_misspelt_source_is_put_right(cli, source, advice):
    assert advice in cli("next", source).err
    with pytest.raises(tt.TextgenError) as caught:
        tt.load_model(source)
    assert advice in str(caught.value)


def test_a_model_s_folder_is_not_learnt_as_text(cli, write):
    for name in ["many/a.gguf", "many/B.GGUF", "many/README.md", "hub/config.json", "hub/model.safetensors"]:
        write(name, '{"model_type": "gpt2"}')
    assert "Name one of its files: B.GGUF, a.gguf." in cli("next", "many").err
    assert "Write hf:hub" in cli("next", "hub").err
    write("many/story.txt", "I have a pen.")
    assert cli("next", "many").status == 0


@pytest.mark.parametrize("scheme", ["", "http://", "HTTP://"])
@pytest.mark.parametrize("command", ["next {}", "next {} pen", "score pen --test {}", "build {} -o m.npz"])
def test_a_password_is_never_repeated(cli, scheme, command):
    result = cli(*command.format(f"{scheme}me:sesame@localhost:8080").split())
    assert result.status == 1 and "sesame" not in result.err


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("--temp", "--temperature"),
        ("--repeat-last-n", "--penalty-window"),
        ("--dry-multiplier", "--dry"),
        ("--repetition_penalty", "--repeat-penalty"),
    ],
)
def test_a_runtime_s_name_for_a_setting_leads_to_ours(cli, theirs, ours):
    assert f"{theirs} is called {ours} here." in cli("generate", "pen", theirs, 1).err


def test_decimal_commas_are_not_taken_for_more_values(cli):
    sweep = "sweep", "pen", "--vary", "temperature", "-n", 2, "--json", "--values"
    assert "decimal points" in cli(*sweep, "0,5 1,5").err
    for values in ("0.5,1, 2", "0.5 1 2", "0.5;1;2"):
        assert [point["value"] for point in cli(*sweep, values).json[0]] == [0.5, 1, 2]


def test_an_empty_chat_is_pointed_out(cli, server):
    assert "empty message" in cli("next", server.address).err
    assert "empty message" not in cli("next", server.address, "--no-chat").err
    model = tt.load_model(server.address)
    for prompt in ([], iter([{"role": "user", "content": "Hello."}]), None):
        with pytest.raises(tt.TextgenError, match="a list of one or more messages"):
            tt.next_token(model, prompt)


def test_a_gguf_file_is_not_looked_for_on_the_hub(cli):
    pytest.importorskip("transformers")
    assert "without hf:" in cli("next", "hf:someone/model/Q8_0.gguf").err


def test_build_refuses_a_pretrained_model_without_opening_it(cli, server):
    assert "needs text" in cli("build", server.address, "-o", "m.npz").err
    assert not server.requests


def test_a_slow_model_shows_a_bar_that_stays_out_of_the_results(cli, server, monkeypatch):
    command = "generate", server.address, "--prompt", "I", "-n", 40, "--max-tokens", 2, "--seed", 1
    plain = cli(*command)
    monkeypatch.setattr(console, "_BAR_DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    shown = cli(*command)
    assert "Sampling" in shown.err and "Sampling" not in plain.err and shown.out == plain.out


def test_an_impossible_request_costs_a_server_a_bounded_number_of_steps(cli, server, monkeypatch):
    monkeypatch.setattr("tui_textgen.engine.sampling.generate._MAX_FAILED_SLOW_TOKENS", 50)
    result = cli("generate", server.address, "--prompt", "a", "--max-tokens", 3, "--lines", 9, "-n", 1)
    tries = int(re.search(r"[\d,]+", result.err.splitlines()[-1])[0].replace(",", ""))
    assert result.status == 1 and "cut short" in result.err and tries < 200

"""A stand-in for vLLM, and servers that misbehave."""

import math
import threading
from itertools import pairwise

import numpy as np
import pytest
from contract import check_source
from driver import headless, playground
from llama import free_port
from mock_server import HANG_UP, Vllm, refusal, serving

import tui_textgen as tt
from tui_textgen.cli import inputs
from tui_textgen.engine.llm.servers import connection
from tui_textgen.engine.llm.servers.address import KEY_VARIABLE, Address
from tui_textgen.session import inference

KEY = "sk-sesame"


@pytest.fixture
def server():
    with serving(Vllm(has_template=False)) as server:
        yield server


def when_run(server, answer):
    """From now on, the server answers so whenever it is asked for the likeliest tokens."""
    usual = server.answer
    server.answer = lambda path, body: answer() if "logprobs" in (body or ()) else usual(path, body)
    return usual


def top(logprobs):
    return 200, {"choices": [{"index": 0, "logprobs": {"top_logprobs": [logprobs]}}]}


def test_the_contract(server):
    check_source(server.address)


@pytest.mark.parametrize(("limit", "known"), [(20, 20), (5, 5), (1000, 100)])
def test_it_takes_as_many_tokens_as_the_server_allows(limit, known):
    with serving(vllm := Vllm(limit)) as server:
        model = tt.load_model(server.address)
        shown = tt.next_token(model, "I have", top=0)
    own = np.sort(np.exp(vllm.logp(vllm.encode("<|start|>I have<|im_end|><|start|>"))))[::-1]
    assert (model.runtime, model.top_tokens) == ("vllm", known)
    assert [each.before for each in shown.candidates][:5] == pytest.approx(own[:5])
    assert shown.remainder.before == pytest.approx(own[known:].sum()) and len(server.ports) == 1


def test_a_score_is_the_servers_own(server):
    vllm, text = server.answer, [Vllm.START, *server.answer.encode("I have é.")]
    expected = [vllm.logp(text[:place])[text[place]] for place in range(1, len(text))]
    expected.append(np.logaddexp.reduce(vllm.logp(text)[[Vllm.END, Vllm.OTHER_END]]))
    score = tt.score(tt.load_model(server.address), "I have é.")
    assert [each.logprob for each in score.by_token()] == pytest.approx(expected)


@pytest.mark.parametrize("end", [Vllm.END, Vllm.OTHER_END])
def test_parts_of_characters_are_joined_and_any_end_token_ends(end):
    tokens = [*"é!€😀".encode(), end]
    with serving(Vllm(script=dict(pairwise(tokens)))) as server:
        model = tt.load_model(server.address)
        (written,) = tt.generate(model, prompt="é", temperature=0, chat=False)
    assert (written.text, written.truncated) == ("é!€😀", False)
    assert model.tokenizer.context_text([*model.tokenizer.detokenizer.ours(tokens[:-1])], str) == "é!€😀"


def test_the_notices_of_a_chat(cli):
    with serving(Vllm(script={Vllm.START: 256, 256: 256, 257: 256})) as server:
        written = cli("generate", server.address, "--prompt", "I", "-n", 2, "--max-tokens", 2, "-T", 0)
        shown = cli("next", server.address, "--prompt", "[user]\nI\n[assistant]\nI have")
    assert written.err == "2 replies truncated at --max-tokens 2.\n"
    assert shown.lines[0].startswith("in the reply, after I ␣have · ")


def test_generate_says_when_tokens_are_left_out(server, cli):
    command = "generate", server.address, "-n", 1, "--max-tokens", 3, "--json"
    whole, cut = cli(*command), cli(*command, "--top-k", 20)
    assert "top 20 tokens" in whole.err and not whole.json[0]["exact"]
    assert cut.err == "" and cut.json[0]["exact"]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("http://localhost:8080/", "http://localhost:8080"),
        ("https://example.org/v1", "https://example.org"),
        ("https://example.org/llm/v1/chat/completions", "https://example.org/llm"),
        ("http://[::1]:8080/v1/proxy/#/chat", "http://[::1]:8080/v1/proxy"),
    ],
)
def test_addresses(typed, url):
    assert Address.parse(typed).url == url


def test_a_path_behind_a_proxy():
    vllm = Vllm()
    with serving(lambda path, body: vllm(path.partition("/team/llm")[2], body)) as server:
        assert tt.next_token(tt.load_model(f"{server.address}/team/llm/v1"), "I").candidates


@pytest.mark.parametrize("form", ["http://me:{key}@{host}", "http://{host}/?key={key}", "http://{host}{key}"])
def test_a_bad_address_is_neither_used_nor_repeated(server, cli, form):
    result = cli("next", form.format(key=KEY, host=server.address.removeprefix("http://")))
    assert result.status and "address" in result.err and KEY not in result.err and not server.requests


def test_the_key_goes_to_the_given_address_alone(server, cli, monkeypatch, write):
    with serving(Vllm()) as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.address)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("NETRC", str(write("netrc", "default login me password secret")))
        assert cli("next", server.address).status == 0
        assert not any("Authorization" in each.headers for each in server.requests)
        monkeypatch.setenv(KEY_VARIABLE, KEY + "\n")
        with headless(server.address) as session:
            assert KEY not in session.generate_command()
        assert server.requests[-1].headers["Authorization"] == f"Bearer {KEY}"
        when_run(server, lambda: refusal(f"Bad header: Bearer {KEY}"))
        assert "Bad header: Bearer …" in cli("next", server.address).err
        server.answer = lambda path, _: (307, b"", ("Location", other.address + path))
        assert "redirects" in cli("next", server.address).err
        monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\nx")
        assert KEY not in (message := cli("next", server.address).err) and "no key can have" in message
    assert not other.requests


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (refusal("Loading model", 503), "still loading"),
        (refusal("Unauthorized", 401), "wants a key"),
        ((502, b"<html>"), "busy or not ready (status 502)"),
        ((200, HANG_UP), "broke off"),
        ((200, b"<html>"), "neither llama-server nor vLLM"),
        ((404, b""), "neither llama-server nor vLLM"),
        ((200, b"[" * 100_000), "neither llama-server nor vLLM"),
        ((200, {"data": [{"id": "x", "owned_by": "llamacpp"}]}), "makes no sense"),
        ((200, {"data": [{"id": "x", "owned_by": "llamacpp"}], "role": "router"}), "is a router"),
        (
            (200, {"data": [{"id": "a:1b", "owned_by": "library"}], "version": "1", "models": []}),
            "ollama:a:1b",
        ),
        ((200, {"data": None, "version": "1", "models": []}), "ollama:NAME"),
    ],
)
def test_a_server_that_cannot_be_opened(cli, answer, message):
    with serving(lambda *_: answer) as server:
        result = cli("generate", server.address)
    assert result.status and message in result.err and len(result.err.splitlines()) == 1


def test_a_server_that_is_down_or_speaks_no_tls(server, cli):
    assert "cannot be reached (connection refused)" in cli("next", f"http://127.0.0.1:{free_port()}").err
    assert "cannot be reached" in cli("next", server.address.replace("http", "https")).err


@pytest.mark.parametrize(
    "answer",
    [
        (200, []),
        (200, {"choices": []}),
        top({}),
        top({"dog": -1}),
        top({"token_id:-4": -1}),
        top({"token_id:4": math.nan}),
        top({"token_id:4": None}),
        top({"token_id:4": 12.5}),
        top({"token_id:4": -0.1, "token_id:5": -0.1}),
    ],
)
def test_nonsense_is_never_shown(server, answer):
    model = tt.load_model(server.address)
    when_run(server, lambda: answer)
    with pytest.raises(tt.TextgenError, match="makes no sense"):
        tt.next_token(model, "I")


def test_a_server_that_never_answers(server, monkeypatch):
    model, over = tt.load_model(server.address), threading.Event()
    monkeypatch.setattr(connection, "RUN_SECONDS", 0.05)
    when_run(server, lambda: (over.wait(), b""))
    with pytest.raises(tt.TextgenError, match=r"no answer in 0\.05 s"):
        tt.next_token(model, "I")
    over.set()


def test_a_command_says_that_it_is_waiting(server, cli, monkeypatch):
    told, usual = threading.Event(), server.answer
    monkeypatch.setattr(inputs, "PATIENCE", 0.01)
    monkeypatch.setattr(inputs, "notice", lambda *said: "waiting for the server" in str(said) and told.set())
    server.answer = lambda *request: usual(*request) if told.wait(20) else refusal("Nothing was said")
    assert cli("next", server.address).status == 0


async def test_the_playground_shows_the_remainder_and_outlives_a_failure(server, monkeypatch):
    monkeypatch.setattr(inference, "PATIENCE", 0)
    async with playground(server.address, prompt="I") as ui:
        stream, gone = ui.session.stream, threading.Event()
        await ui.sees("only the top 20 are known", "unknown", "≥", "from the top 20")
        asked = len(server.requests)
        await ui.press("plus")
        await ui.sees("T = 1.25", "≈")
        assert len(server.requests) == asked
        usual = when_run(server, lambda: gone.wait() and (200, HANG_UP))
        await ui.press(".")
        await ui.sees("Waiting for the server")
        await ui.press("plus")
        await ui.sees("T = 1.60")
        gone.set()
        await ui.until(lambda: "broke off" in stream.inference.status)
        await ui.sees("Press space")
        server.answer = usual
        await ui.press("space")
        await ui.until(lambda: stream.history.count or len(stream.live.steps) > 2)
        assert "broke off" not in stream.inference.status


async def test_the_stage_table_marks_estimates_and_fits_many_stages(server):
    options = {"presence_penalty": 1, "dry": 1, "top_k": 50, "top_p": 0.9, "min_p": 0.5, "typical": 1}
    async with playground(server.address, size=(80, 24), prompt="I", temperature=2, **options) as ui:
        await ui.press("k")
        await ui.sees("Stages", "unknown", "20+", "≈", "min-p")
        assert "DRY  " not in next(line for line in ui.text().splitlines() if "model" in line).split("││")[1]

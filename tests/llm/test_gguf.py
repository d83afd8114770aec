import json
import math
import random
import subprocess
import sys
from importlib import import_module, util

import httpx
import numpy as np
import pytest
from contract import check_source
from llama import CHATML, llama_server, write_gguf

import tui_textgen as tt
from tui_textgen.engine.export.reading import chain_of
from tui_textgen.engine.registry import kind_of
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.engine.settings import ChatOptions

llama_cpp = pytest.importorskip("llama_cpp")
gguf = pytest.importorskip("gguf")
GGUF = "tui_textgen.engine.llm.gguf"
ENDLESS = {"bias": {"[EoS]": -math.inf}, "chat": False}


@pytest.fixture(autouse=True)
def quick(monkeypatch, request):
    monkeypatch.setenv("LLAMA_ARG_THREADS", "1")
    if "trial" not in request.fixturenames:
        monkeypatch.setattr(f"{GGUF}.loading.check_loads", lambda *_: None)


@pytest.fixture
def trial():
    """Files are tried in another process, as they are outside these tests."""


def reference(path):
    """The binding's own class, which reads each text afresh."""
    llama = llama_cpp.Llama(
        str(path), n_ctx=256, n_threads=1, n_threads_batch=1, logits_all=True, verbose=False
    )

    def logp(tokens):
        llama.reset()
        llama._ctx.kv_cache_clear()
        llama.eval(tokens)
        return log_softmax(llama.scores[: len(tokens)])

    return llama, logp


def log_softmax(logits):
    return logits - np.logaddexp.reduce(logits.astype(float), axis=-1, keepdims=True)


def test_the_contract(trial):
    check_source(str(write_gguf("tiny.gguf", template=None)))


@pytest.mark.parametrize("kind", ["llama", "gemma2", "mamba", "lfm2"])
def test_any_branching_gives_the_logits_of_a_fresh_read(kind, monkeypatch):
    monkeypatch.setattr(f"{GGUF}.runner._FIRST_CELLS", 256)
    runner, logp = tt.load_model(write_gguf("m.gguf", kind=kind)).runner, reference("m.gguf")[1]
    tree, chance = runner.prefixes, random.Random(1)

    def tokens(count):
        return tuple(chance.randrange(5, 300) for _ in range(count))

    prompt = tokens(100)
    lanes = [[tree.root(prompt)] for _ in range(3)]
    for _ in range(250):
        lane, move = chance.randrange(3), chance.random()
        states = lanes[lane]
        if move < 0.06:  # the prompt is edited or added to
            prompt = tuple(tree.path(states[0]))[: chance.choice([3, 60, 95, 150])] + tokens(
                chance.randrange(40)
            )
            states = [tree.root(prompt)]
        elif move < 0.15:  # back to an earlier token
            depth = chance.randint(0, tree.depths[states[0]])
            states = [tree.ancestor(state, depth) for state in states]
        else:
            for _ in range(12 if move < 0.2 and len(tree.path(states[0])) < 200 else 1):
                count = chance.choice([1, 1, 2, 7, 40]) if lane else 1
                states = [tree.child(chance.choice(states), token) for token in tokens(count)]
        lanes[lane] = states = sorted(set(states))
        checked = chance.randrange(len(states))
        ours = log_softmax(runner.logits(states)[checked])
        np.testing.assert_allclose(ours, logp(tree.path(states[checked]))[-1], atol=0.06)
    assert kind == "mamba" or 256 < runner.context.cells <= 2048


@pytest.mark.parametrize("kind", ["llama", "gemma2", "mamba", "lfm2"])
def test_nothing_is_read_twice(kind):
    model = tt.load_model(write_gguf("m.gguf", kind=kind))
    runner, prompt = model.runner, "the cat sat on the mat " * 25

    def cost(count, text, **options):
        before = runner.tokens_read, runner.passes
        tt.generate(model, count, prompt=text, max_tokens=10, seed=1, **ENDLESS, **options)
        return runner.tokens_read - before[0], runner.passes - before[1]

    assert cost(4, prompt + "I", temperature=0)[0] == 152 + 9
    assert cost(4, prompt + "I", temperature=0, top_k=5) == (0, 0)
    assert cost(4, prompt + "I", temperature=50) == (4 * 9, 9)
    assert cost(1, prompt + "a dog")[0] == 9 + (2 if kind in ("llama", "gemma2") else 153 - 96)
    assert cost(1, prompt + "a dog came in")[0] == 9 + 2


def test_the_cache_grows_with_the_texts_and_keeps_them():
    def long_window(writer):
        writer.add_context_length(1 << 17)

    model = tt.load_model(write_gguf("m.gguf", extras=long_window))
    assert model.tokenizer.window == 1 << 17 and model.runner.context.cells == 1024
    tt.next_token(model, "the cat " * 1100 + "I", chat=False)
    assert (model.runner.context.cells, model.runner.tokens_read) == (4096, 2202)


def test_a_temperature_costs_no_pass_even_after_a_sweep(monkeypatch):
    monkeypatch.setattr("tui_textgen.engine.llm.local._CACHED_BYTES", 20_000)
    model = tt.load_model(write_gguf("m.gguf"))
    live = PartialSequence(model, model.tokenizer.prompt("The"), 1, 0).step(Chain())
    live.options(Chain(), 5)
    tt.generate(model, 1, prompt="I", max_tokens=100, seed=1, **ENDLESS)
    before = model.runner.passes
    live.options(Chain.of(temperature=3), 5)
    assert model.runner.passes == before
    assert sum(row.nbytes for row in (*model._outputs.values(), *model._trunk.values())) <= 30_000


@pytest.mark.parametrize("kind", ["llama", "mamba"])
def test_scores_equal_the_binding_s(kind):
    model, (llama, logp) = tt.load_model(write_gguf("m.gguf", kind=kind)), reference("m.gguf")
    lines = ["I have a pen.", "I have a pen.", "I have a dog é.", "the cat sat on a mat " * 30 + "in fog."]
    expected = []
    for line in lines:
        rows = logp(tokens := llama.tokenize(line.encode()))
        expected += [*rows[np.arange(len(tokens) - 1), tokens[1:]], np.logaddexp(rows[-1, 2], rows[-1, 4])]
    score = tt.score(model, "\n".join(lines), split="lines")
    assert [each.logprob for each in score.by_token()] == pytest.approx(expected, abs=0.03)


def test_every_end_token_ends_a_text():
    model, (llama, logp) = tt.load_model(write_gguf("m.gguf")), reference("m.gguf")
    expected = np.exp(logp(llama.tokenize(b"The lamp"))[-1])
    ours = {
        each.token: each.before for each in tt.next_token(model, "The lamp", top=0, chat=False).candidates
    }
    assert ours["[EoS]"] == pytest.approx(expected[2] + expected[4], rel=0.02)
    assert not ours.get("<|endoftext|>")


def test_bytes_make_characters():
    tokenizer = tt.load_model(write_gguf("m.gguf")).tokenizer
    prompt = tokenizer.prompt("a é猫")
    assert prompt.tokens[:4] == (" a", " ", "\\xc3", "\\xa9")
    assert tokenizer.detokenizer.write(np.array(prompt.ids), np.array([0, 7]), np.array([True])) == ["a é猫"]


TEMPLATES = {
    "chatml": CHATML,
    "its own opening": "{{ bos_token }}{% for m in messages %}{{ m.content|tojson + eos_token }}{% endfor %}",
    "no system prompt": """
        {%- for m in messages %}
            {% if m.role == 'system' %}{{ raise_exception('No') }}{% endif %}
            {% if m.role == 'tool' or tools is defined %}{% continue %}{% endif %}
            {% generation %}{{ m.role.title() ~ ': ' ~ m.content.strip() }}{% endgeneration %}
        {% endfor %}{{ strftime_now('%Y') }}""",
}


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_chat_has_llama_server_s_tokens(name):
    tokenizer = tt.load_model(write_gguf("m.gguf", TEMPLATES[name])).tokenizer
    turns = [("system", "Be <a> cat"), ("user", "I have é"), ("assistant", "a pen"), ("user", "the sea")]
    prompt = tokenizer.prompt("".join(f"[{role}]\n{text}\n" for role, text in turns), ChatOptions())
    with llama_server("m.gguf") as address, httpx.Client(base_url=address, trust_env=False) as client:
        messages = [{"role": role, "content": text} for role, text in turns]
        text = client.post("/apply-template", json={"messages": messages}).json()["prompt"]
        expected = client.post("/tokenize", json={"content": text, "add_special": True}).json()["tokens"]
    assert tokenizer.detokenizer.to_model_ids[list(prompt.context)].tolist() == expected
    assert expected.count(1) == 1


@pytest.mark.parametrize(
    "template",
    ["{{ ''.__class__.__mro__[1].__subclasses__() }}", "{% if", "{{ raise_exception('No') }}", "{# #}"],
)
def test_a_bad_template_is_named_and_can_be_done_without(cli, template):
    write_gguf("m.gguf", template)
    assert "Cannot apply the chat template of m.gguf" in cli("next", "m.gguf", "--prompt", "I").err
    assert cli("next", "m.gguf", "--prompt", "I", "--no-chat").status == 0


def test_the_file_s_sampling_settings():
    def settings(writer):
        writer.add_sampling_temp(0.7)
        writer.add_sampling_top_k(20)
        writer.add_sampling_penalty_last_n(-1)
        writer.add_sampling_sequence("top_k;temperature")

    model = tt.load_model(write_gguf("m.gguf", extras=settings))
    expected = {"top_k": 20, "repeat_last_n": -1, "samplers": ["top_k", "temperature"]}
    assert model.own_settings == expected | {"temperature": float(np.float32(0.7))}
    assert model.runtime == "llama.cpp" and chain_of(model.runtime, model.own_settings)[0].temperature == 0.7


def test_a_file_is_known_by_its_suffix_or_its_first_bytes(write):
    assert kind_of(write_gguf("blob")) is kind_of("missing.GGUF") is not None
    assert kind_of(str(write("notes", "GGUF is a format."))) is None


def test_a_split_file_opens_by_any_part(cli, tmp_path):
    write_gguf("m.gguf", split_max_tensors=5)
    whole = cli("next", write_gguf("whole.gguf"), "--prompt", "I")
    assert whole.out and cli("next", "m-00002-of-00003.gguf", "--prompt", "I").out == whole.out
    (tmp_path / "m-00003-of-00003.gguf").unlink()
    assert "Put m-00003-of-00003.gguf in the same folder" in cli("next", "m-00001-of-00003.gguf").err


def test_a_file_that_is_cut_short(cli, write):
    data = write_gguf(write("m.gguf", b"")).read_bytes()
    for length in (4, 20, 300, 5000, 8000, len(data) // 2, len(data) - 40):
        assert "cut short or damaged" in cli("next", write("cut.gguf", data[:length])).err
    assert "not a GGUF file" in cli("next", write("page.gguf", "<html>")).err


@pytest.mark.parametrize(
    ("extras", "message"),
    [
        (lambda writer: writer.add_type("adapter"), "LoRA adapter"),
        (lambda writer: writer.add_type("mmproj"), "a projector"),
        (lambda writer: writer.add_pooling_type(gguf.PoolingType.MEAN), "embedding model"),
        (lambda writer: writer.add_causal_attention(False), "embedding model"),
        (lambda writer: writer.add_string("general.architecture", "future"), "architecture: 'future'"),
    ],
)
def test_what_cannot_write(cli, extras, message):
    assert message in cli("next", write_gguf("m.gguf", extras=extras)).err


def test_a_file_that_would_abort_the_process(cli, write, trial):
    data = write_gguf(write("m.gguf", b"")).read_bytes().replace(b"<0x41>", b"<0x42>")
    assert "makes llama.cpp crash" in cli("next", write("m.gguf", data)).err


@pytest.mark.parametrize("device", ["cuda:99", "toaster", ""])
def test_a_device_that_is_not_there(cli, device):
    assert "no device named" in cli("next", write_gguf("m.gguf"), "--device", device).err
    assert cli("next", "m.gguf", "--prompt", "I", "--device", "cpu").status == 0


def test_a_missing_extra_is_named(monkeypatch):
    import_module(GGUF)
    monkeypatch.delitem(sys.modules, GGUF)
    monkeypatch.setattr(util, "find_spec", lambda name: None)
    with pytest.raises(tt.TextgenError, match=r"textgen-tui\[gguf\]"):
        kind_of("ollama:any").check_installed()


def test_a_process_is_silent_needs_no_torch_and_may_quit_while_it_decodes():
    script = f"""
import sys, threading, tui_textgen as tt
model = tt.load_model({write_gguf("m.gguf")!r})
options = dict(prompt="I", chat=False, max_tokens=200, bias={{"[EoS]": -99}})
threading.Thread(target=lambda: tt.generate(model, 10**4, **options), daemon=True).start()
while model.runner.passes < 50:
    pass
print(__import__("json").dumps("torch" in sys.modules))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr, json.loads(done.stdout)) == (0, "", False)

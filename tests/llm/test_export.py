"""Exports, and reading a runtime's settings. test_conformance.py runs them in llama.cpp and transformers."""

import json
import math
import os
import random
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from llama import free_port, write_gguf

import tui_textgen as tt
from tui_textgen.engine.export.formats import FORMATS
from tui_textgen.engine.export.reading import chain_of
from tui_textgen.engine.export.writing import export
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.runtimes import RUNTIMES

AWKWARD = ' "Be brief", it\'s """so""" $HOME `id` \\n; é 猫\r\n\nFROM x\n\tPARAMETER top_k 1 {{ .Prompt }}"'


def flags_of(text):
    words = shlex.split(text)
    return dict(zip(words[::2], words[1::2], strict=True))


@pytest.fixture
def gguf_file(tmp_path):
    return write_gguf(tmp_path / "my model.gguf")


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_every_setting_of_a_runtime_has_a_name_there(runtime):
    has = {*RUNTIMES[runtime].order, *RUNTIMES[runtime].extras} - {"bias"}
    assert {field.keyword for field in FORMATS[runtime].fields} == has


def test_a_modelfile_needs_no_model_to_be_opened(cli):
    options = "-T", 0.5, "--repeat-penalty", 1.2, "--max-tokens", 99, "--system", "Be brief."
    result = cli("export", "ollama:qwen3:4b", "--runtime", "ollama", *options)
    assert not result.err
    assert [line for line in result.lines if line[0] != "#"] == [
        "FROM qwen3:4b",
        *("PARAMETER temperature 0.5", "PARAMETER top_k 0", "PARAMETER top_p 1", "PARAMETER min_p 0"),
        *("PARAMETER typical_p 1", "PARAMETER repeat_penalty 1.2", "PARAMETER presence_penalty 0"),
        *("PARAMETER frequency_penalty 0", "PARAMETER repeat_last_n 64", "PARAMETER num_predict 99"),
        'SYSTEM """Be brief."""',
    ]


def test_a_vllm_request():
    text = tt.export("hf:a/b", runtime="vllm", top_k=5, presence_penalty=-2, system=AWKWARD + "\x1b\x9b")
    request = json.loads(text)
    assert request.pop("messages")[0] == {"role": "system", "content": AWKWARD + "\x1b\x9b"}
    neutral = {"temperature": 1, "top_p": 1, "min_p": 0, "repetition_penalty": 1, "frequency_penalty": 0}
    assert request == neutral | {"model": "a/b", "top_k": 5, "presence_penalty": -2}
    assert text.replace("\n", "").isprintable()


def test_what_is_missing_without_a_source_is_said(cli):
    assert "FROM" in cli("export", "--runtime", "ollama").err
    assert "eos_token_id" in cli("export", "--runtime", "transformers").err


def test_an_export_with_no_model_loads_no_numpy():
    code = "from tui_textgen.cli.main import *\n"
    code += "exit(run(['export', '--runtime=vllm']) or 'numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_the_library_and_a_file_hold_what_is_printed(cli, tmp_path):
    arguments = "export", "--runtime", "llama.cpp", "--dry", 0.8, "--order", "temperature"
    assert cli(*arguments, "-o", "flags.txt").lines == ["Saved to flags.txt"]
    printed = cli(*arguments).out
    assert printed == (tmp_path / "flags.txt").read_text()
    assert printed == tt.export(runtime="llama.cpp", dry=0.8, order="temperature")
    assert flags_of(printed)["--samplers"].startswith("temperature;penalties;dry;")


@pytest.mark.skipif(not shutil.which("sh"), reason="there is no POSIX shell")
def test_a_shell_passes_the_system_prompt_on_as_it_is(cli):
    result = cli("export", "--runtime", "llama.cpp", "--system", AWKWARD)
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {result.out}"]).decode().split("\0")
    assert (words[0], *words[-3:-1]) == ("--samplers", "--system-prompt", AWKWARD)
    assert "llama-server" in result.err


def test_a_bias_is_by_the_models_own_ids(gguf_file):
    pytest.importorskip("llama_cpp", reason="the gguf extra is not installed")
    field = pytest.importorskip("gguf").GGUFReader(gguf_file).fields["tokenizer.ggml.tokens"]
    cat = [bytes(field.parts[part]).decode() for part in field.data].index("▁cat")
    bias = {"cat": 2.5, "[EoS]": -math.inf}
    request = json.loads(tt.export(gguf_file, runtime="vllm", bias=bias))
    assert request["logit_bias"] == {str(cat): 2.5, "2": -100, "4": -100}
    with pytest.warns(UserWarning, match="logit_bias"):
        flags = tt.export(tt.load_model(gguf_file), runtime="llama.cpp", bias=bias)
    assert "--logit-bias 2-inf" in flags and f"--logit-bias {cat}+2.5" in flags
    with pytest.raises(tt.TextgenError, match="“zebra”"):
        tt.export(gguf_file, runtime="vllm", bias={"zebra": 1})


def test_the_ids_of_an_ngram_model_are_not_exported():
    with pytest.raises(tt.TextgenError, match="give the model as the source"):
        export(Chain.of(bias={"pen": 1}), "vllm", tt.NgramModel(tt.read("pen")), "pen")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", ["--runtime"]),
        ("pen --runtime vllm", ["pen is no pretrained model"]),
        ("absent.gguf --runtime ollama", ["absent.gguf"]),
        ("--runtime vllm --max-tokens 0", ["--max-tokens"]),
        (
            "--runtime ollama --dry 1 --xtc .5 --dynatemp .2 --bias a=1",
            ["--dry", "--xtc", "--dynatemp", "--bias"],
        ),
        ("--runtime ollama --mirostat 5 --top-n-sigma 1 --typical 0", ["--mirostat", "-sigma", "--typical"]),
        ("--runtime ollama -T .5 --top-p .9 --order temperature", ["top-p before temperature"]),
        ("--runtime vllm -T 2.5 --presence-penalty 3 --top-p 0", ["--temperature", "--presence", "--top-p"]),
        ("--runtime vllm -T .001 --repeat-penalty 2 --penalty-window 9", ["0.01", "--penalty-window"]),
        ("--runtime transformers --frequency-penalty 1 --method thermal", ["--frequency-penalty", "thermal"]),
        ("--runtime transformers --system Hi --bias a=1", ["--system", "source"]),
        ("--runtime llama.cpp -T inf --no-repeat-ngram 3 --method gumbel", ["inf", "--no-repeat", "gumbel"]),
        ("--runtime llama.cpp --mirostat 5 --top-k 3 --dynatemp 1", ["--top-k", "--dynatemp"]),
        ("--runtime llama.cpp --dry .8 --typical .9 --min-p .1", ["--typical goes wrong after --dry"]),
        ("--runtime llama.cpp --xtc 1 --xtc-threshold .6", ["--xtc-threshold"]),
        ("--runtime llama.cpp --top-n-sigma 1 --typical .5 --dynatemp 1", ["--typical", "--dynatemp"]),
        ("--runtime llama.cpp --repeat-penalty 2 --presence-penalty 1 --order presence-penalty", ["order"]),
        ("--runtime llama.cpp --system '\x1b[2J'", ["control character"]),
        ('--runtime ollama --system \'a""" \nFROM x\'', ["three quotation marks"]),
        ("--runtime ollama --system 'a\u200db'", ["U+200D"]),
        ("'ollama:a\nSYSTEM b' --runtime ollama", ["FROM"]),
    ],
)
def test_all_that_would_differ_is_refused_by_name(cli, tmp_path, arguments, named):
    result = cli("export", *shlex.split(arguments), "-o", "out")
    assert result.status == 1 and not (tmp_path / "out").exists()
    assert [name for name in named if name not in result.err] == []


def test_the_output_cannot_be_the_model(cli, write):
    path = write("model.gguf", b"GGUF\3\0\0\0")
    assert cli("export", path, "--runtime", "ollama", "-o", path).status == 1
    assert path.read_bytes() == b"GGUF\3\0\0\0"


def test_a_chain_in_our_own_conventions_keeps_them_or_is_refused():
    chain = Chain.of(temperature=0.7, top_p=0.9, presence_penalty=0.5)
    flags = flags_of(export(chain, "llama.cpp").text)
    order = flags["--samplers"].split(";")
    assert order.index("temperature") < order.index("top_p") and int(flags["--repeat-last-n"]) > 100_000
    with pytest.raises(tt.TextgenError, match=r"top-p before temperature.*Choose `runtime` ollama"):
        export(chain, "ollama")
    with pytest.raises(tt.TextgenError, match="does not count the prompt"):
        export(chain, "vllm")
    with pytest.raises(tt.TextgenError, match="counts the prompt"):
        export(chain.with_options(runtime="vllm"), "llama.cpp")
    for harmless in ({"temperature": 1}, {"temperature": 0}, {"top_p": 1, "top_k": 4}):
        assert "repeat_last_n" in export(chain.with_options(**harmless), "ollama").text


@pytest.mark.parametrize("runtime", ["ollama", "vllm"])
def test_an_order_that_is_accepted_gives_what_the_runtimes_own_does(runtime):
    model, rng, accepted = tt.NgramModel(tt.read("lighthouse"), smoothing="kneser-ney"), random.Random(0), 0
    values = {"top_k": 9, "top_p": 0.6, "min_p": 0.1, "typical": 0.7, "repeat_penalty": 1.6}
    values |= {"presence_penalty": 1, "frequency_penalty": 0.5}

    def shown(**options):
        candidates = tt.next_token(model, "the sea and the lamp and", top=50, **options).candidates
        return {each.token: each.after for each in candidates if each.after}

    for _ in range(150):
        options = dict(rng.sample(sorted(values.items()), 2), temperature=rng.choice([0, 0.5, 1]))
        options |= {"runtime": runtime}
        order = rng.sample(RUNTIMES[runtime].order, 6)
        with suppress(tt.TextgenError):
            export(Chain.of(order=order, **options), runtime)
            assert shown(order=order, **options) == pytest.approx(shown(**options)), (order, options)
            accepted += 1
    assert 20 < accepted < 140


@pytest.mark.parametrize(
    ("runtime", "settings", "expected"),
    [
        ("llama.cpp", {}, {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05}),
        ("ollama", {"stop": ["x"], "top_k": None}, {"temperature": 0.8, "top_k": 40, "top_p": 0.9}),
        ("vllm", {"top_k": -1, "temperature": 0.6000000238418579}, {"temperature": 0.6}),
        (
            "transformers",
            {"top_p": 0.5, "repetition_penalty": 1.1},
            {"temperature": 0, "repeat_penalty": 1.1},
        ),
        ("transformers", {"do_sample": True, "typical_p": 0.5}, {"top_k": 50, "typical": 0.5}),
        (
            "llama.cpp",
            {"mirostat": 2, "mirostat_tau": 4, "mirostat_eta": 0.10000000149},
            {"temperature": 0.8, "mirostat": 4},
        ),
        (
            "llama.cpp",
            {"samplers": "temp;top-k", "repeat_penalty": 2},
            {"temperature": 0.8, "top_k": 40, "order": "bias,temperature,top-k"},
        ),
        (
            "llama.cpp",
            {"samplers": ["penalties"], "repeat_penalty": 2, "repeat_last_n": -1},
            {"repeat_penalty": 2, "penalty_window": 0},
        ),
        ("llama.cpp", {"samplers": ["penalties"], "repeat_penalty": 2, "repeat_last_n": 0}, {}),
    ],
)
def test_a_runtimes_defaults_under_a_models_own(runtime, settings, expected):
    assert chain_of(runtime, settings) == (Chain.of(runtime=runtime, **expected), ())


def test_settings_that_cannot_be_followed_are_named():
    bad = {
        "top_k": 2.5,
        "top_p": "\x1b[2J" * 999,
        "min_p": math.nan,
        "mirostat": 1,
        "samplers": ["adaptive_p"],
    }
    bad |= {"dynatemp_exponent": 2, "logit_bias": [[1, 2]]}
    chain, (notice,) = chain_of("llama.cpp", bad | {"temperature": 0.3})
    assert chain == chain_of("llama.cpp")[0].with_options(temperature=0.3)
    assert all(name in notice for name in bad) and notice.isprintable() and len(notice) < 300


NAMES = {name for form in FORMATS.values() for name in (*(f.name for f in form.fields), *form.fixed)}
NAMES |= {"samplers", "mirostat", "do_sample", "dry_penalty_last_n", "dry_sequence_breakers", "logit_bias"}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(st.sampled_from(sorted(RUNTIMES)), st.dictionaries(st.sampled_from(sorted(NAMES)), JSON))
def test_any_settings_give_a_chain(runtime, settings):
    assert chain_of(runtime, settings)[0].runtime == runtime


@pytest.mark.parametrize("runtime", ["vllm", "transformers"])
def test_an_export_reads_back(runtime):
    chain = Chain.of(runtime=runtime, temperature=0.7, top_p=0.9, min_p=0.02, repeat_penalty=1.1)
    assert chain_of(runtime, json.loads(export(chain, runtime).text)) == (chain, ())


def test_ollama_takes_the_modelfile(cli, gguf_file, tmp_path, monkeypatch):
    """TEXTGEN_OLLAMA names the program, if it is not on the PATH."""
    if not (program := os.environ.get("TEXTGEN_OLLAMA") or shutil.which("ollama")):
        pytest.skip("Ollama is not installed")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")
    monkeypatch.setenv("OLLAMA_NO_CLOUD", "1")

    def ollama(*arguments, check=True):
        return subprocess.run([program, *arguments], capture_output=True, check=check, timeout=60)

    (tmp_path / "elsewhere").mkdir()
    options = (
        "--repeat-penalty",
        1.25,
        "--penalty-window",
        0,
        "--system",
        AWKWARD,
        "-o",
        "elsewhere/Modelfile",
    )
    assert cli("export", gguf_file.name, "--runtime", "ollama", *options).status == 0
    server = subprocess.Popen([program, "serve"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 60
        while ollama("list", check=False).returncode:
            assert server.poll() is None and time.monotonic() < deadline, "Ollama did not start"
        ollama("create", "tiny", "-f", "elsewhere/Modelfile")
        assert ollama("show", "tiny", "--system").stdout.decode().removesuffix("\n") == AWKWARD
        lines = ollama("show", "tiny", "--parameters").stdout.decode().splitlines()
    finally:
        server.terminate()
        server.wait()
    shown = {name: float(value) for name, value in map(str.split, filter(None, lines)) if name != "stop"}
    assert chain_of("ollama", shown) == (
        Chain.of(runtime="ollama", repeat_penalty=1.25, penalty_window=0),
        (),
    )

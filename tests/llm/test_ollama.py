import hashlib
import json
from pathlib import Path

import pytest
from llama import CHATML, write_gguf

import tui_textgen as tt
from tui_textgen.engine.settings import ChatOptions

pytest.importorskip("llama_cpp")

LIBRARY = "registry.ollama.ai/library"
TURNS = "[user]\na\n[assistant]\nb\n[user]\nc"


@pytest.fixture
def create(write, monkeypatch):
    """Writes a model as `ollama create` does."""
    monkeypatch.setenv("OLLAMA_MODELS", "store")
    monkeypatch.setenv("LLAMA_ARG_THREADS", "1")
    monkeypatch.setattr("tui_textgen.engine.llm.gguf.loading.check_loads", lambda *_: None)

    def blob(kind, content):
        data = content if isinstance(content, bytes | str) else json.dumps(content)
        data = data.encode() if isinstance(data, str) else data
        write(f"store/blobs/sha256-{(digest := hashlib.sha256(data).hexdigest())}", data)
        return {"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"}

    def create(path=f"{LIBRARY}/tiny/latest", jinja=CHATML, config=None, **layers):
        layers = {"model": Path(write_gguf("m.gguf", jinja)).read_bytes(), **layers}
        listed = [blob(kind, content) for kind, content in layers.items() if content]
        manifest = {"schemaVersion": 2, "config": blob("config", config or {}), "layers": listed}
        return write(f"store/manifests/{path}", json.dumps(manifest))

    return create


def sent(text, system=""):
    tokenizer = tt.load_model("ollama:tiny").tokenizer
    context = list(tokenizer.prompt(text, ChatOptions(system=system)).context)
    return tokenizer.detokenizer.codec.decode(tokenizer.detokenizer.to_model_ids[context[1:]].tolist())


def test_names(create, cli):
    paths = [
        f"{LIBRARY}/tiny/latest",
        f"{LIBRARY}/tiny/1b",
        "registry.ollama.ai/me/tiny/latest",
        "hf.co/A/B/Q8_0",
    ]
    for number, path in enumerate(paths):
        create(path, params={"top_k": number})
    names = {"tiny": 0, "TINY:Latest": 0, f"{LIBRARY}/tiny:latest": 0, "library/tiny:1b": 1, "me/tiny": 2}
    for name, number in (names | {"hf.co/a/b:q8_0": 3, "https://hf.co/A/B:Q8_0": 3}).items():
        model = tt.load_model(f"ollama:{name}")
        assert (model.runtime, model.own_settings) == ("ollama", {"top_k": number})
    for name in ("tiny:7b", "", "../../tiny"):
        assert "It has: hf.co/A/B:Q8_0, me/tiny, tiny, tiny:1b." in cli("next", f"ollama:{name}").err


def test_the_usual_folder(create, cli, monkeypatch, tmp_path):
    create()
    monkeypatch.delenv("OLLAMA_MODELS")
    monkeypatch.setattr("tui_textgen.engine.llm.gguf.ollama_store._SERVICE_FOLDERS", ())
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert "set OLLAMA_MODELS" in cli("next", "ollama:tiny").err
    Path(".ollama").mkdir()
    Path("store").rename(".ollama/models")
    assert cli("generate", "ollama:tiny", "--prompt", "I", "--max-tokens", 2).status == 0


def test_the_system_prompt_is_a_default_and_the_messages_come_first(create):
    template = "{{ range .Messages }}{{ .Role }}={{ .Content }};{{ end }}"
    earlier = [{"role": "user", "content": "x"}, {"role": "assistant", "content": "y"}]
    create(template=template, system="S", messages=earlier)
    assert sent("c") == "system=S;user=x;assistant=y;user=c;"
    assert sent("c", "T") == "user=x;assistant=y;system=T;user=c;"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ if .System }}({{ .System }}){{ end }}Q{{ .Prompt }}A{{ .Response }};", "(S)QaAb;QcA"),
        ("{{ .System }}Q{{ .Prompt }}A", "SQaAbQcA"),
        (
            """{{- $user := -1 }} {{- /* the last }} */ -}}
            {{ range $i, $each := .Messages }}{{ if eq $each.Role "user" }}{{ $user = $i }}{{ end }}{{ end }}
            {{- range $i, $_ := .Messages }}
                {{- $last := eq (len (slice $.Messages $i)) 1 }}
                {{- if eq .Role "system" "tool" }}{{ continue }}
                {{- else if and (lt $i $user) (not .ToolCalls) }}{{ .Content | printf "%s," }}
                {{- else }}{{ json .Content }}{{ $last }}{{ end }}
            {{- end }}{{ range .Tools }}{{ .Function.String }}{{ else }}{{ `}}` }}{{ end }}
            {{- with (index .Messages 0).Content }}{{ print . 1 2 "\\n" }}{{ end }}""",
            'a,b,"c"true}}S1 2\n',
        ),
    ],
)
def test_a_go_template(create, template, expected):
    create(template=template)
    assert sent(TURNS, "S") == expected


@pytest.mark.parametrize("template", ['{{ template "x" . }}', "{{ .Prompt }}{{", "{{ index .Messages 9 }}"])
def test_a_go_template_that_cannot_be_run(create, cli, template):
    create(template=template)
    assert "Cannot apply the chat template of ollama:tiny" in cli("next", "ollama:tiny", "--prompt", "I").err


def test_models_without_a_go_template(create, cli):
    def notice(*options):
        return cli("next", "ollama:tiny", "--prompt", "I", *options).err

    create(system="S")
    assert sent("I").startswith("<|im_start|> system\nS<|im_end|>") and not notice()
    create(template="{{ .Prompt }}")
    assert sent("I") == "I" and not notice()
    create(template="{{ .Prompt }}", config={"renderer": "qwen3"})
    assert sent("I").startswith("<|im_start|>") and "may differ" in notice() and not notice("--no-chat")
    create(jinja=None, config={"renderer": "qwen3"})
    assert "continued as plain text" in notice() and "has none" in notice("--chat")


def test_a_stop_of_one_token_ends_a_text(create):
    create(params={"stop": ["<|im_start|>", "two words"]})
    ours, files = (
        {each.token: each.before for each in tt.next_token(tt.load_model(source), "I", top=0).candidates}
        for source in ("ollama:tiny", "m.gguf")
    )
    assert ours["[EoS]"] == pytest.approx(files["[EoS]"] + files["<|im_start|>"])


def test_what_cannot_be_opened(create, cli):
    create(adapter=b"GGUF")
    assert "has an ADAPTER" in cli("next", "ollama:tiny").err
    create(model=None, config={"remote_host": "elsewhere"})
    assert "runs in Ollama's cloud" in cli("next", "ollama:tiny").err
    manifest = create()
    for damaged in (manifest.read_text().replace("sha256:", "../"), "[]", "{"):
        manifest.write_text(damaged)
        assert "its files are damaged" in cli("next", "ollama:tiny").err

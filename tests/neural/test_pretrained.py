import hashlib
import json
import math
import platform
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

import tui_textgen as tt
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.engine.settings import ChatOptions

KINDS = ["gpt2", "llama", "mistral", "mamba", "openai-gpt", "rwkv", "mpt", "recurrent_gemma", "phi3"]


def reference(folder):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    @torch.no_grad()
    def logp(tokens):
        return model(torch.tensor([tokens]), use_cache=False).logits[0].double().log_softmax(1).numpy()

    return tokenizer, logp


@pytest.mark.parametrize("kind", KINDS)
def test_every_sample_has_transformers_probability(causal, kind):
    assert_samples_equal_transformers(causal(kind))


def assert_samples_equal_transformers(folder):
    """The reference reads each whole text afresh, with no cache."""
    model, (tokenizer, logp) = tt.load_model(f"hf:{folder}"), reference(folder)
    opening = tokenizer.encode("The lamp")
    sentences = tt.generate(model, 6, prompt="The lamp", max_tokens=9, seed=1, top_k=3)
    for number, sentence in enumerate(sentences):
        live = PartialSequence(model, model.tokenizer.prompt("The lamp"), 1, number, 9)
        while not live.finished:
            live = live.step(Chain.of(top_k=3))
        assert live.sentence().tokens == sentence.tokens
        assert live.sentence().logprob == pytest.approx(sentence.logprob, abs=1e-4)
        sampled = model.tokenizer.detokenizer.to_model_ids[[step.taken.token for step in live.steps]].tolist()
        expected = [logp(opening + sampled[:step])[-1, token] for step, token in enumerate(sampled)]
        assert [step.taken.before for step in live.steps] == pytest.approx(expected, abs=1e-4)


def published(name):
    try:
        return tt.load_model(f"hf:{name}")
    except tt.TextgenError as error:
        if "download" not in str(error) and "no model" not in str(error):
            raise
        pytest.skip(str(error))


def test_distilgpt2_equals_transformers():
    model = published(name := "distilbert/distilgpt2")
    tokenizer, logp = reference(name)
    expected = np.exp(logp(tokenizer.encode("The capital of France is"))[-1])
    for candidate in tt.next_token(model, "The capital of France is", top=30).candidates:
        (token,) = tokenizer.encode(candidate.token)
        assert candidate.before == pytest.approx(expected[token], abs=1e-5)
    texts = tt.generate_texts(model, 5, prompt="Once", seed=1)
    assert texts[:1] == tt.generate_texts(model, 1, prompt="Once", seed=1) and len(set(texts)) == 5


def penalised(network, tokens, penalty, bias=None):
    """The next token's probabilities in transformers' own `generate`."""
    output = network.generate(
        torch.tensor([tokens]) if tokens else None,
        max_new_tokens=1,
        repetition_penalty=penalty,
        sequence_bias=bias,
        output_scores=True,
        return_dict_in_generate=True,
    )
    return output.scores[0][0].double().softmax(0).numpy()


def test_the_repeat_penalty_ends_a_loop_in_distilgpt2():
    model, prompt = (
        published(name := "distilbert/distilgpt2"),
        "I like cats. I like cats. I like cats. I like",
    )
    network, tokenizer = transformers.AutoModelForCausalLM.from_pretrained(name), reference(name)[0]
    tokens, (cats,) = tokenizer.encode(prompt), tokenizer.encode(" cats")
    shown = {c.token: c.after for c in tt.next_token(model, prompt, top=0, repeat_penalty=1.2).candidates}
    assert shown[" cats"] == pytest.approx(penalised(network, tokens, 1.2)[cats], rel=1e-3)
    expected = network.generate(torch.tensor([tokens]), max_new_tokens=12, repetition_penalty=1.2)[0]
    texts = tt.generate_texts(model, 1, prompt=prompt, max_tokens=12, temperature=0, repeat_penalty=1.2)
    assert texts == [tokenizer.decode(expected, skip_special_tokens=True)]


def edited(folder, file, **changes):
    path = Path(folder, file)
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def chat(causal):
    """As many chat models: its tokenizer puts a token first, and several tokens end a text."""
    from tokenizers.processors import TemplateProcessing

    folder = shutil.copytree(causal("llama"), "chat")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    first, end = tokenizer.convert_tokens_to_ids(["^", "~"])
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing("^ $A", special_tokens=[("^", first)])
    tokenizer.save_pretrained(folder)
    edited(
        folder, "generation_config.json", bos_token_id=first, eos_token_id=[0, end], _from_model_config=False
    )
    return folder


@pytest.mark.parametrize("prompt", ["", "The lamp, the lamp", "The lamp~ the", "The<end> lamp"])
@pytest.mark.parametrize("is_chat", [False, True])
def test_the_repeat_penalty_acts_on_logits(causal, chat, is_chat, prompt):
    folder = chat if is_chat else causal()
    model, tokenizer = tt.load_model(f"hf:{folder}"), reference(folder)[0]
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    ends, (the,) = np.atleast_1d(network.generation_config.eos_token_id), tokenizer.encode(" the")[is_chat:]
    options, bias = {"repeat_penalty": 1.7, "bias": {"the": 4}}, [[[the], 4.0]]
    tokens = tokenizer.encode(prompt) if prompt else [network.generation_config.bos_token_id]

    def expected(tokens):
        probabilities = penalised(network, tokens, 1.7, bias)
        return np.append(probabilities[ends].sum(), np.delete(probabilities, ends)), probabilities

    shown = [each.after for each in tt.next_token(model, prompt, top=0, **options).candidates]
    assert shown == pytest.approx(sorted(expected(tokens)[0], reverse=True), rel=1e-3)
    live = PartialSequence(model, model.tokenizer.prompt(prompt), 1, 2, 5)
    while not live.finished:
        live, (merged, probabilities) = live.step(Chain.of(**options)), expected(tokens)
        tokens.append(int(model.tokenizer.detokenizer.to_model_ids[live.steps[-1].taken.token]))
        chance = merged[0] if live.ended else probabilities[tokens[-1]]
        assert math.exp(live.steps[-1].taken.after) == pytest.approx(chance, rel=1e-3)
    bulk = tt.generate(model, 3, prompt=prompt, max_tokens=5, seed=1, **options)[2]
    assert bulk.tokens == live.sentence().tokens
    assert bulk.logprob == pytest.approx(live.sentence().logprob, abs=1e-4)


def test_an_empty_prompt_starts_from_the_generation_config(causal):
    edited(shutil.copytree(causal(), "m"), "generation_config.json", bos_token_id=77)
    shown = [each.before for each in tt.next_token(tt.load_model("hf:m"), "", top=0).candidates]
    assert shown == pytest.approx(sorted(np.exp(reference("m")[1]([77])[0]), reverse=True), rel=1e-3)


@pytest.fixture
def sentencepiece_model(causal):
    """Llama 2's kind, which spells rare characters in bytes. It has no tokenizer.json."""
    sentencepiece = pytest.importorskip("sentencepiece")
    folder = Path(shutil.copytree(causal("llama"), "m", ignore=shutil.ignore_patterns("tokenizer*")))
    with (folder / "tokenizer.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(tt.read("lighthouse").texts()),
            model_writer=file,
            **{"vocab_size": 400, "model_type": "bpe", "byte_fallback": True, "minloglevel": 2},
        )
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "LlamaTokenizer"}))
    return folder


@pytest.mark.parametrize(
    ("prompt", "more"), [("Hi 猫犬", "猫犬 ok"), ("🙂🙂", "🙂"), ("猫", " a  b"), ("a", "\ufffd")]
)
def test_bytes_are_written_as_the_tokenizer_decodes_them(sentencepiece_model, prompt, more):
    model, tokenizer = tt.load_model("hf:m"), reference("m")[0]
    live, tokens = (
        PartialSequence(model, model.tokenizer.prompt(prompt), 1, 0),
        list(model.tokenizer.prompt(prompt + more).ids),
    )
    for token in tokens[len(live.prompt.ids) :]:
        live = live.step(Chain(), token)
    assert (
        live.sentence().text
        == tokenizer.decode(model.tokenizer.detokenizer.to_model_ids[tokens])
        == prompt + more
    )


def test_a_damaged_sentencepiece_file_is_named(sentencepiece_model):
    (sentencepiece_model / "tokenizer.model").write_bytes(b"\xff damaged")
    with pytest.raises(tt.TextgenError, match="SentencePiece cannot read"):
        tt.load_model("hf:m")


@pytest.mark.parametrize("kind", ["qwen3_5", "llama4"])
def test_the_text_half_of_a_multimodal_model(causal, kind):
    text = {"vocab_size": 400, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 4}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 32, "initializer_range": 0.2}
    text |= {"intermediate_size_mlp": 32, "num_local_experts": 2, "eos_token_id": 0, "bos_token_id": 0}
    text |= {"linear_num_key_heads": 1, "linear_num_value_heads": 2}
    vision = {"hidden_size": 16, "intermediate_size": 16, "depth": 1, "num_hidden_layers": 1, "num_heads": 1}
    vision |= dict.fromkeys(("out_hidden_size", "vision_output_dim"), 32) | {"num_attention_heads": 1}
    vision |= dict.fromkeys(("projector_input_dim", "projector_output_dim"), 32)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, text_config=text, vision_config=vision)
    shutil.copytree(causal(), "m")
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained("m")
    assert "ForConditionalGeneration" in Path("m/config.json").read_text()
    assert_samples_equal_transformers("m")


@pytest.mark.parametrize("fault", ["windows", "arm", "missing", "wrong"])
def test_the_private_calls_are_not_relied_on(causal, monkeypatch, fault):
    calls = []

    def product(inputs, weight, *_):
        calls.append(fault)
        if fault != "wrong":
            raise RuntimeError("could not create a primitive")
        return torch.zeros(len(inputs), len(weight))

    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", product)
    if fault in ("windows", "arm"):
        monkeypatch.setattr(platform, "machine", lambda: {"windows": "AMD64", "arm": "aarch64"}[fault])
    assert_samples_equal_transformers(causal())
    assert len(calls) <= (fault in ("missing", "wrong"))


def test_a_temperature_costs_no_pass_and_a_token_costs_one(causal):
    model = tt.load_model(f"hf:{causal()}")
    live, before = PartialSequence(model, model.tokenizer.prompt("The"), 1, 0), model.runner.passes
    for _ in range(8):
        for temperature in (0.5, 2):
            live.options(Chain.of(temperature=temperature), 5)
        live = live.step(Chain.of(bias={"[EoS]": -math.inf}))
    assert model.runner.passes - before == 8
    branch = PartialSequence(model, live.prompt, 1, 0, steps=live.steps[:6]).step(Chain(), token=99)
    branch.options(Chain(), 5)
    assert model.runner.passes - before == 9
    fresh = tt.load_model(f"hf:{causal()}")
    state = fresh.start(model.context_of(branch.state))
    assert np.allclose(
        fresh.rows(np.array([state])).logp, model.rows(np.array([branch.state])).logp, atol=1e-4
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_prompt_that_is_edited_or_added_to_is_not_read_again(causal, monkeypatch, kind):
    monkeypatch.setattr("tui_textgen.engine.neural.pretrained.runner._REUSED_TOKENS", 3)
    runner, logp, read = tt.load_model(f"hf:{causal(kind)}").runner, reference(causal(kind))[1], []
    runner._network.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].shape[1]))
    runner.logits([runner.prefixes.child(runner.prefixes.root((5, 6, 7, 8, 9)), 10)])
    for prompt in [(5, 6, 7, 8, 9, 10, 11, 12), (5, 6, 7, 8, 20, 21, 22), (5, 6, 7, 8)]:
        ours = torch.tensor(runner.logits([runner.prefixes.root(prompt)])[0]).log_softmax(0)
        assert ours.tolist() == pytest.approx(logp(list(prompt))[-1], abs=1e-4)
    assert kind not in ("gpt2", "llama") or read == [5, 1, 2, 3, 1]


def test_a_split_character_is_shown_whole(causal):
    model = tt.load_model(f"hf:{causal()}")
    live, shown = PartialSequence(model, model.tokenizer.prompt("é"), 1, 0), []
    for token in model.tokenizer.prompt(" 雨🙂").ids:
        live = live.step(Chain(), token)
        shown.append("".join(text for text, _ in live.pieces()))
    assert shown == ["é "] * 3 + ["é 雨"] * 4 + ["é 雨🙂"]
    assert live.steps[1].taken.word == "\\xe9"


@pytest.mark.parametrize("kind", ["gpt2", "phi3", "chat"])
def test_score_equals_transformers(causal, chat, cli, write, kind):
    folder = chat if kind == "chat" else causal(kind)
    (tokenizer, logp), lines = reference(folder), ["The lamp was lit.", "Fog.", "No ship came by all night."]
    ends = transformers.GenerationConfig.from_pretrained(folder).eos_token_id
    test = write("t.txt", " ".join(lines))
    results = cli("score", f"hf:{folder}", "--test", test, "--json", "--by-sentence").json
    for line, result in zip(lines, results, strict=True):
        rows = logp(tokens := tokenizer.encode(line))
        total = rows[range(len(tokens) - 1), tokens[1:]].sum() + np.log(np.exp(rows[-1, ends]).sum())
        perplexity = pytest.approx(math.exp(-total / len(tokens)), rel=1e-4)
        assert result == {"perplexity": perplexity, "tokens": len(tokens), "unknown": 0, "text": line}


def test_a_chat_model_scores_plain_text_as_next_predicts_it():
    model, text = published(name := "HuggingFaceTB/SmolLM2-135M-Instruct"), "The capital of France is Paris."
    *scored, _ = tt.score(model, text).by_token()
    tokens = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids
    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    loss = network(tokens, labels=tokens).loss.item()
    assert -np.mean([each.logprob for each in scored]) == pytest.approx(loss, abs=1e-3)
    shown = {
        each.token: each.before
        for each in tt.next_token(model, "The capital of France is", chat=False).candidates
    }
    assert shown[" Paris"] == pytest.approx(math.exp(scored[-2].logprob), rel=1e-3)


def test_the_command_line(cli, causal):
    source = f"hf:{causal()}"
    plain = cli("generate", source, "-n", "40", "--seed", "1", "-T", "5")
    assert plain.out.count("\n") == 40 and "\x1b" not in plain.out and "␛" in plain.out
    objects = cli("generate", source, "-n", "40", "--seed", "1", "-T", "5", "--json").json
    assert max(len(each["tokens"]) for each in objects) == 40 and any(
        "\x1b" in each["text"] for each in objects
    )
    (prediction,) = cli("next", source, "--prompt", "a", "--bias", "the=50", "--top", "0", "--json").json
    assert prediction["candidates"][0]["token"] == " the" and len(prediction["candidates"]) == 400
    assert "not a pretrained" in cli("generate", source, "--context", "2").err
    assert "--prompt" in cli("generate", source, "--contains", "x").err
    assert "no text" in cli("generate", source, "--novel").err
    assert "needs text" in cli("build", source, "-o", "m.npz").err


@pytest.mark.parametrize("kind", ["gpt2", "mpt", "roberta"])
def test_the_context_window(cli, causal, kind):
    source = f"hf:{causal(kind)}"
    unprompted = tt.generate(tt.load_model(source), 1, max_tokens=99, bias={"[EoS]": -math.inf}, seed=1)
    assert len(unprompted[0].tokens) == 64
    assert (
        "has 65 tokens, and the model's context window holds 64"
        in cli("next", source, "--prompt", "~" * 65).err
    )
    result = cli("generate", source, "--prompt", "~" * 60, "-n", "1", "--bias", "[EoS]=-inf", "--json")
    assert len(result.json[0]["tokens"]) == 65 and "context window was full after 5 tokens" in result.err
    assert "context window" in cli("score", source, "--test", "-", stdin=b"~" * 100).err


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran").absolute(),)


@pytest.mark.parametrize("route", ["alone", "index", "config"])
def test_pickled_weights_are_never_loaded(cli, causal, route):
    folder = Path(shutil.copytree(causal(), "m"))
    (folder / "model.safetensors").unlink()
    for name in ("pytorch_model.bin", "adapter_model.bin"):
        torch.save({"x": Trap()}, folder / name)
    if route == "index":
        index = {"metadata": {}, "weight_map": {"x": "pytorch_model.bin"}}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    if route == "config":
        shutil.copy(causal() / "model.safetensors", folder)
        config = json.loads((folder / "config.json").read_text()) | {
            "transformers_weights": "adapter_model.bin"
        }
        (folder / "config.json").write_text(json.dumps(config))
    assert "never loaded" in cli("next", "hf:m").err and not Path("ran").exists()


def test_remote_code_is_never_run(cli, causal, write):
    shutil.copytree(causal(), "m")
    write("m/own.py", f"open({str(Path('ran').absolute())!r}, 'w')")
    write("m/config.json", json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    assert "never run" in cli("next", "hf:m").err and not Path("ran").exists()


@pytest.mark.parametrize(
    "changes",
    [
        {"attn_implementation": "kernels-community/flash-attn2"},
        {"_attn_implementation": "flash_attention_2"},
        {"attn_implementation": {"": "kernels-community/flash-attn2"}},
        {"experts_implementation": "sonicmoe"},
        {"per_layer_config": {"0": {"_attn_implementation": "kernels-community/flash-attn2"}}},
        {"auto_map": {"AutoModelForCausalLM": "test/code--own.Model"}},
    ],
)
def test_a_config_cannot_ask_for_code(causal, hub, changes):
    edited(shutil.copytree(causal("llama"), "m"), "config.json", **changes)
    ours, plain = (tt.next_token(tt.load_model(f"hf:{name}"), "The") for name in ("m", causal("llama")))
    assert ours == plain and not hub.fetched


def test_an_adapter_is_refused(causal, write):
    shutil.copytree(causal(), "m")
    write("m/adapter_config.json", "{}")
    with pytest.raises(tt.TextgenError, match="adapter"):
        tt.load_model("hf:m")


def test_a_network_that_reads_ahead_is_refused(causal):
    edited(shutil.copytree(causal("roberta"), "m"), "config.json", is_decoder=False)
    with pytest.raises(tt.TextgenError, match="not a causal language model"):
        tt.load_model("hf:m")


def test_what_is_no_causal_model(cli, causal, cnn, write):
    assert "not a causal language model" in cli("next", f"hf:{cnn}").err
    assert "no config.json" in cli("next", "hf:.").err
    shutil.copytree(causal(), "m")
    write("m/model.safetensors", (causal() / "model.safetensors").read_bytes()[:5000])
    assert "Cannot open m" in cli("next", "hf:m").err
    shutil.copytree(causal(), "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    assert "tokenizer" in cli("next", "hf:bare").err


@pytest.fixture
def hub(monkeypatch, tmp_path, causal):
    """A hub on this machine, which has one model."""
    files, commit = {path.name: path.read_bytes() for path in causal().iterdir()}, "a" * 40
    files["pytorch_model.bin"] = b"pickled"
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            name, status = path.rpartition("/")[2], 200 if "/test/tiny" in path else 404
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in files.items()
            ]
            about = listing if "/tree/" in path else {"id": "test/tiny", "sha": commit}
            body = files[name] if "/resolve/" in path else json.dumps(about).encode()
            fetched.append(name)
            unknown = "/revision/" in path and name not in ("main", "v2", commit)
            self.send_response(404 if unknown else status)
            if unknown:
                self.send_header("X-Error-Code", "RevisionNotFound")
            for header in (
                ("Content-Length", len(body)),
                ("ETag", hashlib.sha1(body).hexdigest()),
                ("X-Repo-Commit", commit),
            ):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    def point_to(port):
        address = f"http://127.0.0.1:{port}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_to(server.server_port)
        yield SimpleNamespace(fetched=fetched, files=files, point_to=point_to, cache=tmp_path / "hub")
        server.shutdown()


def test_a_download_shows_progress_and_happens_once(hub):
    fetched, reports = hub.fetched, []
    tt.load_model("hf:test/tiny", lambda *report: reports.append(report))
    assert any(label.startswith("Downloading") and done == 1 for label, done in reports)
    assert "model.safetensors" in fetched and "pytorch_model.bin" not in fetched
    fetched.clear()
    tt.load_model("hf:test/tiny")
    assert not fetched


def shard(hub, causal):
    network = transformers.AutoModelForCausalLM.from_pretrained(causal())
    network.save_pretrained("shards", max_shard_size="80KB")
    del hub.files["model.safetensors"]
    hub.files.update({path.name: path.read_bytes() for path in Path("shards").glob("model*")})


@pytest.mark.parametrize("sharded", [False, True])
def test_only_the_weights_that_are_used_are_downloaded(hub, causal, sharded):
    if sharded:
        shard(hub, causal)
    used = {name for name in hub.files if name.endswith(".safetensors")}
    hub.files["model.fp16.safetensors"] = hub.files["model-00001-of-00009.safetensors"] = b"other"
    tt.load_model("hf:test/tiny")
    assert {name for name in hub.fetched if name.endswith(".safetensors")} == used


@pytest.mark.parametrize("lost", ["tokenizer*", "model-*", "generation_config.json"])
@pytest.mark.parametrize("listed", [False, True])
def test_a_partial_cache_is_completed(hub, causal, lost, listed):
    shard(hub, causal)
    whole = tt.next_token(tt.load_model("hf:test/tiny"), "The")
    for path in (paths := list(hub.cache.glob(f"*/snapshots/*/{lost}"))):
        path.unlink()
    if not listed:  # as transformers itself leaves a cache
        shutil.rmtree(next(hub.cache.glob("*/trees")))
    assert tt.next_token(tt.load_model("hf:test/tiny"), "The") == whole
    assert paths and all(path.is_file() for path in paths)


def test_a_chat_template_is_fetched_even_for_a_model_that_was_cached_without_it(hub, monkeypatch):
    hub.files["chat_template.jinja"] = b"Q: {{ messages[0].content }} A:"
    tokenizer = tt.load_model("hf:test/tiny").tokenizer
    assert tokenizer.prompt("lamp", ChatOptions()).context == tokenizer.prompt("Q: lamp A:").ids
    next(hub.cache.glob("*/snapshots/*/chat_template.jinja")).unlink()
    with monkeypatch.context() as offline:
        offline.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        assert not tt.load_model("hf:test/tiny").tokenizer.has_template
    hub.fetched.clear()
    assert tt.load_model("hf:test/tiny").tokenizer.has_template
    assert "model.safetensors" not in hub.fetched and "main" not in hub.fetched


@pytest.mark.parametrize("device", ["cuda:99", "toaster", "meta", ""])
def test_a_wrong_device_is_refused_before_any_download(cli, hub, device):
    assert "torch has no device named" in cli("generate", "hf:test/tiny", "--device", device).err
    assert not hub.fetched


def test_the_generation_config_gives_the_model_s_own_settings(hub):
    hub.files["generation_config.json"] = b'{"do_sample": true, "temperature": 0.6, "top_k": 50}'
    model = tt.load_model("hf:test/tiny", device="CPU")
    assert model.runtime == "transformers" and "top_p" not in model.own_settings
    assert model.own_settings.items() >= json.loads(hub.files["generation_config.json"]).items()


def test_another_program_s_cache_opens_without_the_network(hub, monkeypatch):
    whole = tt.next_token(tt.load_model("hf:test/tiny"), "The")
    shutil.rmtree(next(hub.cache.glob("*/trees")))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert tt.next_token(tt.load_model("hf:test/tiny"), "The") == whole
    next(hub.cache.glob("*/snapshots/*/model.safetensors")).unlink()
    with pytest.raises(tt.TextgenError, match="Check the network"):
        tt.load_model("hf:test/tiny")


@pytest.mark.parametrize("method", ["gptq", "awq"])
def test_quantized_weights_are_refused_before_they_are_downloaded(hub, method):
    config = json.loads(hub.files["config.json"]) | {
        "quantization_config": {"quant_method": method, "bits": 4}
    }
    hub.files["config.json"] = json.dumps(config).encode()
    with pytest.raises(tt.TextgenError, match="quantized"):
        tt.load_model("hf:test/tiny")
    assert "model.safetensors" not in hub.fetched


def test_a_revision(hub):
    tt.load_model("hf:test/tiny@v2")
    assert "v2" in hub.fetched and "main" not in hub.fetched
    with pytest.raises(tt.TextgenError, match="no revision test/tiny@v3"):
        tt.load_model("hf:test/tiny@v3")


def test_a_wrong_name_and_no_network(cli, hub):
    for name in ("test/nothing", "not a/name/at all", ""):
        assert "no model or folder named" in cli("generate", f"hf:{name}").err
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        hub.point_to(silent.getsockname()[1])
        assert "Check the network" in cli("generate", "hf:test/tiny").err

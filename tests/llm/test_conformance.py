"""Our distributions equal llama-server's and transformers', given what we export for them.

The runtime writes a text, and we follow its tokens and compare the distribution at every step.
TEXTGEN_COMBINATIONS sets how many random chains are tried.
"""

import json
import math
import os
import random
import shlex
import shutil
import urllib.request
from contextlib import suppress

import numpy as np
import pytest
from llama import CHATML, llama_server, write_gguf

import tui_textgen as tt
from tui_textgen.engine.export.reading import chain_of
from tui_textgen.engine.export.writing import export
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.sampling.runtimes import RUNTIMES
from tui_textgen.engine.sampling.sequence import PartialSequence
from tui_textgen.engine.settings import ChatOptions
from tui_textgen.engine.text.vocabulary import EOS

COMBINATIONS = int(os.environ.get("TEXTGEN_COMBINATIONS", "40"))
STEPS = 6
PROMPTS = [
    ("I have a pen. I buy a dog. I have a pen. I buy", False),
    ("The lamp is lit and the cat sat on the mat. " * 7 + "The lamp is", False),  # longer than the window
    ('the sea: fog came in\nit was "not" lit * the sea: fog came in\nit was', False),  # DRY's breakers
    ("[user]\nthe cat\n[assistant]\nsat on a mat\n[user]\nthe cat\n[assistant]\nsat on a", True),
]
VALUES = {
    "temperature": [0.6, 0, 0.3, 0.8, 1.5],
    "bias": [{"cat": 4, "dog": -2, "[EoS]": 1.5}, {"a": -math.inf, "[EoS]": -math.inf, "the": 3}],
    "repeat_penalty": [1.3, 0.7, 2],
    "presence_penalty": [0.8, -1.5],
    "frequency_penalty": [0.3, -0.2],
    "dry": [0.8, 0.1],
    "no_repeat_ngram": [3, 1, 2],
    "top_n_sigma": [1.5, 0.8, 2.5],
    "top_k": [7, 1, 40, 200],
    "top_p": [0.83, 0.41, 0],
    "min_p": [0.07, 0.3],
    "typical": [0.62, 0.9],
    "xtc": [1],
    "mirostat": [3, 1.5, 5],
    "dynatemp": [0.4, 1.2],
    "penalty_window": [5, 0, 1],
    "dry_base": [1.2, 1],
    "dry_allowed": [1, 4],
    "xtc_threshold": [0.03, 0.2],
}


def single_samplers(runtime):
    """Each value alone, or beside the sampler that it belongs to."""
    beside = {
        "penalty_window": "repeat_penalty",
        "dry_base": "dry",
        "dry_allowed": "dry",
        "xtc_threshold": "xtc",
    }
    cases = []
    for keyword in filter(RUNTIMES[runtime].has, VALUES):
        main = {beside[keyword]: VALUES[beside[keyword]][0]} if keyword in beside else {}
        cases.append(pytest.param([main | {keyword: value} for value in VALUES[keyword]], id=keyword))
    return cases


def random_exports(runtime, model, count, seed=0, values=VALUES):
    """Chains that can be exported. Some are in another order, or were tuned under other conventions."""
    rng, stages = random.Random(seed), RUNTIMES[runtime].order
    while count:
        keywords = [name for name in values if RUNTIMES[runtime].has(name) and rng.random() < 0.4]
        options = {name: rng.choice(values[name]) for name in keywords}
        if "dynatemp" in options and -math.inf in options.get("bias", {}).values():
            continue  # llama.cpp counts a banned token as still in, which shows only in a tiny vocabulary
        options["runtime"] = rng.choice([runtime, runtime, None, "vllm"])
        options["order"] = rng.sample(stages, rng.choice([0, 2, len(stages)]))
        with suppress(tt.TextgenError):
            text = export(chain := Chain.of(**options), runtime, model).text
            count -= 1
            yield chain, text


def prompt_of(model, number):
    text, chat = PROMPTS[number % len(PROMPTS)]
    return model.tokenizer.prompt(text, ChatOptions(chat))


def own_ids(model, prompt):
    return model.tokenizer.detokenizer.to_model_ids[list(prompt.history)].tolist()


def distributions(model, chain, prompt, steps):
    """Ours and theirs at each of their steps, which is a token and the probabilities by the model's ids."""
    subwords, text = model.tokenizer.detokenizer, PartialSequence(model, prompt, 0, 0)
    for token, probabilities in steps:
        ours, theirs = np.zeros((2, len(subwords.to_model_ids)))
        for option in text.options(chain, 0):
            ours[option.token] = math.exp(option.after)
        in_ours = subwords.from_model_ids[list(probabilities)]
        in_ours[np.isin(in_ours, subwords.our_ends)] = EOS
        np.add.at(theirs, in_ours, list(probabilities.values()))
        yield ours, theirs
        if (taken := subwords.from_model_ids[token]) in subwords.our_ends:
            return
        text = text.step(chain, taken)


def assert_equal(model, chain, prompt, steps):
    """The tolerance is relative, because a penalised token is often an unlikely one."""
    assert steps
    for step, (ours, theirs) in enumerate(distributions(model, chain, prompt, steps)):
        where = f"step {step} after {prompt.text!r}: {shlex.join(chain.arguments())}"
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-9, err_msg=where)


# llama.cpp

FIELDS = {
    "temp": "temperature",
    "typical": "typical_p",
    "top-nsigma": "top_n_sigma",
    "dynatemp-exp": "dynatemp_exponent",
    "mirostat-ent": "mirostat_tau",
    "mirostat-lr": "mirostat_eta",
}


@pytest.fixture(scope="module")
def gguf_file(tmp_path_factory):
    """The file has settings of its own, which an export must override."""
    gguf = pytest.importorskip("gguf")

    def own_settings(writer):
        writer.add_string("general.sampling.sequence", "temperature;top_k;min_p")
        for name, value in {"temp": 0.4, "min_p": 0.2, "penalty_repeat": 1.5, "xtc_probability": 1.0}.items():
            writer.add_float32(f"general.sampling.{name}", value)
        writer.add_int32("general.sampling.top_k", 9)

    path = write_gguf(tmp_path_factory.mktemp("gguf") / "tiny.gguf", extras=own_settings)
    reader = gguf.GGUFReader(path, "r+")
    # Attention rounds differently in each build, which would move a token across a cut now and then.
    next(each for each in reader.tensors if each.name == "blk.0.attn_output.weight").data[:] = 0
    # The server gives no probabilities with part of a character, so those tokens become ordinary ones.
    kinds = reader.fields["tokenizer.ggml.token_type"]
    for part in kinds.data[5 + 0x80 : 5 + 0x100]:
        kinds.parts[part][0] = gguf.TokenType.NORMAL
    reader.data.flush()
    return path


@pytest.fixture(scope="module")
def gguf_model(gguf_file):
    pytest.importorskip("llama_cpp", reason="the gguf extra is not installed")
    return tt.load_model(gguf_file)


@pytest.fixture(scope="module")
def server(gguf_file):
    with llama_server(gguf_file) as address:
        yield address


def request_of(flags):
    """Starting a server for each chain would be slow, so most tests send its flags as a request."""
    words, request = shlex.split(flags), {"logit_bias": []}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        if flag == "--samplers":
            request["samplers"] = value.split(";")
        elif flag == "--logit-bias":
            token = value.replace("-", "+").partition("+")[0]
            gain = float(value.removeprefix(token))
            request["logit_bias"].append([int(token), gain > -math.inf and gain])
        else:
            request[FIELDS.get(flag[2:], flag[2:].replace("-", "_"))] = json.loads(value)
    return request


def completion(address, model, prompt, settings, steps=STEPS, seed=1):
    body = {"prompt": own_ids(model, prompt), "n_predict": steps, "seed": seed, "post_sampling_probs": True}
    body |= {"n_probs": len(model.tokenizer.vocabulary)} | settings
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{address}/completion", json.dumps(body).encode(), timeout=120) as response:
        steps = json.load(response)["completion_probabilities"]
    return [(step["id"], {each["id"]: each["prob"] for each in step["top_probs"]}) for step in steps]


@pytest.mark.parametrize("settings", single_samplers("llama.cpp"))
def test_each_sampler_equals_llama_servers(gguf_model, server, settings):
    for options in settings:
        chain = Chain.of(runtime="llama.cpp", **options)
        request = request_of(export(chain, "llama.cpp", gguf_model).text)
        for number in range(len(PROMPTS)):
            prompt = prompt_of(gguf_model, number)
            assert_equal(gguf_model, chain, prompt, completion(server, gguf_model, prompt, request, 3))


def test_random_chains_equal_llama_servers(gguf_model, server):
    for number, (chain, flags) in enumerate(random_exports("llama.cpp", gguf_model, COMBINATIONS)):
        prompt = prompt_of(gguf_model, number)
        steps = completion(server, gguf_model, prompt, request_of(flags), seed=number)
        assert_equal(gguf_model, chain, prompt, steps)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mirostat": 2.5, "temperature": 1.2},
        {"bias": {"cat": 3.5, "a": -1, "dog": -math.inf}, "repeat_penalty": 1.2, "penalty_window": 90}
        | {"presence_penalty": -1, "frequency_penalty": 0.05, "dry": 0.1, "dry_base": 1.1, "dry_allowed": 3}
        | {"top_k": 60, "top_p": 0.97, "min_p": 0.002, "typical": 0.95, "top_n_sigma": 3}
        | {"xtc": 1, "xtc_threshold": 0.07, "temperature": 1.3},
        {"runtime": "llama.cpp", "dynatemp": 0.5, "top_n_sigma": 2, "min_p": 0.01},
    ],
    ids=["neutral", "mirostat", "our order", "its order"],
)
def test_a_server_started_with_the_flags_uses_them(gguf_file, gguf_model, options):
    chain, prompt = Chain.of(**options), prompt_of(gguf_model, 1)
    exported = export(chain, "llama.cpp", gguf_model)
    # Some servers take a bias only from a request, and the notice says what to send.
    fields = (notice[notice.index('"logit_bias"') : -1] for notice in exported.notices)
    request = json.loads(f"{{{''.join(fields)}}}")
    with llama_server(gguf_file, *shlex.split(exported.text)) as address:
        assert_equal(gguf_model, chain, prompt, completion(address, gguf_model, prompt, request, 20))


def test_a_models_own_settings_are_what_the_server_uses(gguf_model, server):
    (chain, notices), prompt = chain_of("llama.cpp", gguf_model.own_settings), prompt_of(gguf_model, 0)
    assert not notices
    assert_equal(gguf_model, chain, prompt, completion(server, gguf_model, prompt, {}))


def test_llama_cpps_defaults_are_the_servers(tmp_path):
    with llama_server(write_gguf(tmp_path / "plain.gguf")) as address:
        assert chain_of("llama.cpp", tt.load_model(address).own_settings) == chain_of("llama.cpp")


def test_xtc_acts_by_chance_in_both(gguf_model, server):
    options = {"runtime": "llama.cpp", "top_k": 5, "xtc_threshold": 0.01}
    chain, prompt = Chain.of(xtc=0.25, **options), prompt_of(gguf_model, 0)
    request, seeds = request_of(export(chain, "llama.cpp").text), range(100)
    theirs = [len(completion(server, gguf_model, prompt, request, 1, seed)[0][1]) for seed in seeds]
    texts = (PartialSequence(gguf_model, prompt, seed, 0) for seed in seeds)
    ours = [sum(each.after > -math.inf for each in text.options(chain, 5)) for text in texts]
    assert set(ours) == set(theirs) == {1, 5}
    assert 10 < ours.count(1) < 40 and 10 < theirs.count(1) < 40


# transformers


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A tiny chat model with two end tokens, and with settings of its own that an export must override."""
    torch = pytest.importorskip("torch", reason="the neural extra is not installed")
    transformers = pytest.importorskip("transformers", reason="the neural extra is not installed")
    from tokenizers import ByteLevelBPETokenizer

    pieces, special = ByteLevelBPETokenizer(), ["<|im_end|>", "<|im_start|>", "<|endoftext|>"]
    texts = [f" {text}" for text, _ in PROMPTS]
    pieces.train_from_iterator(texts, 400, min_frequency=1, show_progress=False, special_tokens=special)
    pieces.save(str((folder := tmp_path_factory.mktemp("transformers")) / "tokenizer.json"))
    transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), eos_token="<|im_end|>", chat_template=CHATML
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 256, "initializer_range": 0.3}
    network = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(vocab_size=pieces.get_vocab_size(), bos_token_id=1, eos_token_id=0, **sizes)
    )
    own = {"temperature": 0.7, "top_p": 0.8, "min_p": 0.1, "repetition_penalty": 1.1, "typical_p": 0.95}
    network.generation_config.update(do_sample=True, eos_token_id=[0, 2], no_repeat_ngram_size=2, **own)
    network.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def pair(folder):
    import transformers

    return tt.load_model(f"hf:{folder}"), transformers.AutoModelForCausalLM.from_pretrained(folder)


def generated(network, model, prompt, text=None, seed=1):
    import torch
    import transformers

    config = transformers.GenerationConfig(**json.loads(text or "{}"))
    if text:
        config.validate(strict=True)
    config.update(max_new_tokens=STEPS, output_scores=True, return_dict_in_generate=True)
    ids = torch.tensor([own_ids(model, prompt)])
    torch.manual_seed(seed)
    output = network.generate(ids, attention_mask=torch.ones_like(ids), generation_config=config)
    tokens = output.sequences[0, ids.shape[1] :].tolist()
    if config.do_sample is False:
        return [(token, {token: 1.0}) for token in tokens]
    rows = (dict(enumerate(scores[0].double().softmax(0).tolist())) for scores in output.scores)
    return list(zip(tokens, rows, strict=True))


@pytest.mark.parametrize("settings", single_samplers("transformers"))
def test_each_sampler_equals_transformers(pair, settings):
    model, network = pair
    for options in settings:
        chain = Chain.of(runtime="transformers", **options)
        text = export(chain, "transformers", model).text
        for number in range(len(PROMPTS)):
            prompt = prompt_of(model, number)
            assert_equal(model, chain, prompt, generated(network, model, prompt, text))


def test_random_chains_equal_transformers(pair):
    model, network = pair
    for number, (chain, text) in enumerate(random_exports("transformers", model, COMBINATIONS)):
        prompt = prompt_of(model, number)
        assert_equal(model, chain, prompt, generated(network, model, prompt, text, number))


def test_a_models_own_settings_are_what_transformers_uses(pair):
    model, network = pair
    (chain, notices), prompt = chain_of("transformers", model.own_settings), prompt_of(model, 0)
    assert not notices
    assert_equal(model, chain, prompt, generated(network, model, prompt))


def test_the_file_can_replace_the_models_own(cli, folder, tmp_path):
    import transformers

    copy = shutil.copytree(folder, tmp_path / "copy")
    result = cli("export", f"hf:{folder}", "--runtime", "transformers", "-o", copy / "generation_config.json")
    assert (result.status, result.err) == (0, "")
    config = transformers.AutoModelForCausalLM.from_pretrained(copy).generation_config
    assert (config.eos_token_id, config.bos_token_id, config.do_sample, config.top_k) == ([0, 2], 1, True, 0)

"""A translator or a captioner on disk: a folder with its weights in safetensors, and the rest in JSON."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch

from tui_textgen.engine.archive import expect
from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.neural.seq2seq.captioner import Captioner
from tui_textgen.engine.neural.seq2seq.model import Seq2Seq
from tui_textgen.engine.neural.seq2seq.network import Network, NetworkConfig
from tui_textgen.engine.neural.seq2seq.translator import Translator
from tui_textgen.engine.neural.seq2seq.words import Words
from tui_textgen.engine.output import atomic_write, check_output, user_path
from tui_textgen.engine.settings import ARCHITECTURES, ReadOptions
from tui_textgen.engine.text.balance import MARKS
from tui_textgen.engine.text.cleaning import printable
from tui_textgen.engine.text.detokenizer import Detokenizer
from tui_textgen.engine.text.detokenizer_rules import DetokenizerRules
from tui_textgen.engine.text.sources import NETWORK_DETAILS
from tui_textgen.engine.text.vocabulary import EOS, UNK, Vocabulary

WEIGHTS = "model.safetensors"
_VERSION = 1
_FLAGS = ("is_word", "hugs_left", "hugs_right", "stop_after")
_DAMAGE = (safetensors.SafetensorError, LookupError, ValueError, TypeError, AttributeError, RuntimeError)


def holds_model(folder: Path) -> bool:
    """Whether a folder has a model. Raises if none could be saved there, so call it before training."""
    if not os.path.lexists(folder):
        check_output(folder)
        return False
    if not folder.is_dir():
        raise TextgenError(f"{folder} is a file, and a model needs a folder. Choose another name.")
    if (folder / WEIGHTS).exists() and not (folder / NETWORK_DETAILS).exists():
        raise TextgenError(f"{folder} holds some other program's model. Choose another folder.")
    check_output(folder / WEIGHTS)
    return (folder / WEIGHTS).exists()


def save_network(model: Seq2Seq, name: str | os.PathLike[str]) -> None:
    holds_model(folder := user_path(name))
    kind = "captioner" if model.reads_images else "translator"
    details: dict[str, Any] = {"kind": kind, "version": _VERSION, "shape": asdict(model.network.config)}
    details["target"] = _words_to_json(model.target)
    if isinstance(model, Translator):
        details |= {"source": _words_to_json(model.source), "stretch": model.length_ratio}
    elif isinstance(model, Captioner):
        details |= {"image_model": model.image_model, "most_tokens": model.max_tokens}
    weights = safetensors.torch.save(model.network.state_dict(), {"details": _digest(details)})
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise TextgenError(f"Cannot write {folder}: {reason(error)}. Choose another place.") from error
    # Nested, so that neither takes its place until both are written.
    with atomic_write(folder / WEIGHTS) as first, atomic_write(folder / NETWORK_DETAILS) as second:
        first.write(weights)
        first.flush()
        second.write(json.dumps(details, ensure_ascii=False).encode())


def load_network(name: str | os.PathLike[str]) -> Translator | Captioner:
    folder = user_path(name)
    if not os.path.isfile(folder / NETWORK_DETAILS):  # noqa: PTH113
        raise TextgenError(
            f"{folder} is not a model: it has no {NETWORK_DETAILS}. "
            "First give the folder that train-translator or train-captioner wrote."
        )
    try:
        details = json.loads((folder / NETWORK_DETAILS).read_bytes())
        if details["version"] > _VERSION:
            raise TextgenError(f"{folder} was saved by a newer textgen-tui. Upgrade to open it.")
        network, target = _load_weights(folder, details), _words_from_json(details["target"])
        config = network.config
        expect(len(target) == config.targets and config.pictures == (details["kind"] == "captioner"))
        if config.pictures:
            expect(isinstance(details["image_model"], str) and 0 < details["most_tokens"] < 1000)
            return Captioner(network, target, details["image_model"], int(details["most_tokens"]))
        source = _words_from_json(details["source"])
        expect(len(source) == config.sources and 0 < details["stretch"] <= 200)
        return Translator(network, target, source, details["stretch"])
    except TextgenError:
        raise
    except _DAMAGE as error:
        raise TextgenError(f"The model in {folder} is truncated or damaged. Copy or retrain it.") from error
    except OSError as error:
        raise TextgenError(f"Cannot read the model in {folder}: {reason(error)}.") from error


def load_translator(name: str | os.PathLike[str]) -> Translator:
    if not isinstance(model := load_network(name), Translator):
        raise TextgenError(f"{name} holds a captioner. Use it with caption.")
    return model


def load_captioner(name: str | os.PathLike[str]) -> Captioner:
    if not isinstance(model := load_network(name), Captioner):
        raise TextgenError(f"{name} holds a translator. Use it with translate.")
    return model


def _digest(details: dict[str, Any]) -> str:
    """Ties the weights to their words, so that files from two runs are never taken for one model."""
    return hashlib.sha256(json.dumps(details, sort_keys=True).encode()).hexdigest()


def _load_weights(folder: Path, details: dict[str, Any]) -> Network:
    with safetensors.safe_open(folder / WEIGHTS, "pt") as file:
        expect(file.metadata()["details"] == _digest(details))
        weights = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
    expect(all(each.dtype == torch.float32 and bool(each.isfinite().all()) for each in weights.values()))
    config = NetworkConfig(**details["shape"])
    # So that the sizes that the file claims cost no more memory than the file itself.
    claimed = (config.sources + config.targets) * min(config.embedding, config.hidden) + config.hidden**2
    expect(config.architecture in ARCHITECTURES and min(config.sources, config.embedding, config.hidden) > 0)
    expect(max(claimed, config.embedding * config.targets) <= sum(each.numel() for each in weights.values()))
    with torch.random.fork_rng([]):  # its initial weights are random
        network = Network(config)
    network.load_state_dict(weights)
    return network.eval().requires_grad_(False)


def _words_to_json(words: Words) -> dict[str, Any]:
    rules, reading = words.detokenizer.rules, words.reading
    flags = words.detokenizer.vocabulary.is_word, rules.attaches_left, rules.attaches_right, rules.stop_after
    return {
        "words": words.words,
        "reading": {"tokens": reading.tokens, "lower": reading.lower, "language": reading.language},
        "quotes": rules.quotes,
        "marks": rules.marks.tolist(),
        **{name: table.astype(int).tolist() for name, table in zip(_FLAGS, flags, strict=True)},
    }


def _words_from_json(details: dict[str, Any]) -> Words:
    words, quotes = details["words"], dict(details["quotes"])
    text = "".join([*words, *quotes.values()])
    expect(printable(text) == text and "\n" not in text and all(words) and all(quotes.values()))
    expect(len(words) > EOS + 2 and words[-1] == UNK)
    expect(all(0 <= mark < len(MARKS) for mark in details["marks"]))
    marks = np.array(details["marks"], np.uint8).reshape(len(words) + 1)
    is_word, left, right, stops = (np.array(details[name], bool) for name in _FLAGS)
    expect(is_word.shape == (len(words),) and left.shape == right.shape == stops.shape == marks.shape)
    vocabulary = Vocabulary(words, np.zeros(len(words), int), is_word)
    rules = DetokenizerRules(quotes, marks, left, right, stops, np.zeros(0, np.int64))
    return Words(Detokenizer(vocabulary, rules), ReadOptions("lines", **details["reading"]))

"""Loading a causal language model from Hugging Face, and giving its predictions as rows."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from tui_textgen.engine.arrays import Floats, Ints
from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.neural.hub import SAFE_OPTIONS, Checkpoint, wrapped_errors
from tui_textgen.engine.neural.pretrained.limits import context_window
from tui_textgen.engine.neural.pretrained.packing import pack_linear_layers
from tui_textgen.engine.neural.pretrained.prefixes import Prefixes
from tui_textgen.engine.neural.pretrained.runner import Runner
from tui_textgen.engine.neural.pretrained.scoring import score_items
from tui_textgen.engine.neural.pretrained.subwords import Subwords, SubwordTokenizer
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Logits, Rows
from tui_textgen.engine.sampling.score import Score
from tui_textgen.engine.settings import PRETRAINED_TOKENS, ReadOptions
from tui_textgen.engine.text.body import read_body
from tui_textgen.engine.text.document import Document
from tui_textgen.engine.text.vocabulary import EOS, SOS

_MAX_BATCH, _CACHED_TOKENS = 32, 4096
_CACHED_ROWS = 256  # more than a screen shows


class PretrainedModel(LanguageModel):
    """A state is a node of a prefix tree. Rows are cached, so a new temperature costs no forward pass."""

    tokenizer: SubwordTokenizer
    is_slow, cuts_own_items = True, False
    default_max_tokens = PRETRAINED_TOKENS

    def __init__(self, name: str, network: Any, tokenizer: Any) -> None:
        config = network.config.get_text_config()
        settings, size = getattr(network, "generation_config", config), min(config.vocab_size, len(tokenizer))

        def valid_ids(*named: Any) -> list[int]:
            found = [int(token) for each in named if each is not None for token in np.atleast_1d(each)]
            return [token for token in dict.fromkeys(found) if 0 <= token < size]

        ends = valid_ids(settings.eos_token_id, tokenizer.eos_token_id, tokenizer.sep_token_id)
        if not ends:
            raise TextgenError(f"{name} has no token that ends a text. Choose another model.")
        start = next(iter(valid_ids(settings.bos_token_id)), None)
        subwords = Subwords(tokenizer, config.vocab_size, start, ends)
        self.name, self.parameters = name, int(network.num_parameters())
        self.tokenizer = SubwordTokenizer.of(subwords, context_window(network))
        pack_linear_layers(network)
        self._prefixes = Prefixes()
        self.runner = Runner(name, network, subwords, self._prefixes)
        self._row_cache: dict[int, tuple[Floats, Floats]] = {}
        self._lock = threading.Lock()  # never held while the network runs, so the interface never waits

    def __repr__(self) -> str:
        return f"<PretrainedModel {self.name}>"

    def start(self, prompt: Sequence[int]) -> int:
        return self._prefixes.root(tuple(prompt))

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        return np.array(list(map(self._prefixes.child, states.tolist(), tokens.tolist())), np.int64)

    def context_of(self, state: int) -> list[int]:
        return self._prefixes.path(state) or [SOS]

    def max_batch(self, tokens: int) -> int:
        return max(1, min(_MAX_BATCH, _CACHED_TOKENS // tokens))

    def is_ready(self, state: int) -> bool:
        return state in self._row_cache

    def rows(self, states: Ints) -> Rows:
        logp, ends = map(np.concatenate, zip(*map(self._row, states.tolist()), strict=True))
        return self._rows(logp, ends, int(states[0]))

    def batch_rows(self, states: Ints) -> Callable[[slice], Rows]:
        distinct, which = np.unique(states, return_inverse=True)
        logp, ends = self._predict(distinct.tolist())
        return lambda part: self._rows(logp[which[part]], ends[which[part]], int(states[0]))

    def score(self, text: Document, reading: ReadOptions, progress: Progress = silent) -> Score:
        body = read_body(text, reading, progress)
        return score_items(self.tokenizer, self.runner, self.log_probabilities, body, progress)

    def log_probabilities(self, logits: Tensor) -> Floats:
        """In our ids: (rows, vocabulary). [EoS] has the probability of all the tokens that end a text."""
        subwords = self.tokenizer.detokenizer
        ordered = logits.index_select(1, torch.from_numpy(subwords.to_model_ids))
        ordered[:, [SOS, *subwords.from_model_ids[subwords.ends].tolist()]] = -math.inf
        ordered[:, EOS] = logits[:, subwords.ends].logsumexp(1)
        logp: Floats = ordered.log_softmax(1).numpy()
        if np.isnan(logp[:, EOS]).any():
            raise TextgenError(f"{self.name} gives scores that are not numbers. Its weights may be damaged.")
        return logp

    def _predict(self, states: list[int]) -> tuple[Floats, Floats]:
        """The log-probabilities, and the logits of the tokens that end a text."""
        logits = self.runner.logits(states)
        return self.log_probabilities(logits), logits[:, self.tokenizer.detokenizer.ends].double().numpy()

    def _rows(self, logp: Floats, ends: Floats, state: int) -> Rows:
        """`_predict`'s result as rows, for states after the same prompt as `state`."""
        subwords, ending = self.tokenizer.detokenizer, np.logaddexp.reduce(ends, axis=1)
        opening = tuple(subwords.from_model_ids[self.runner.opening(state)].tolist())
        tokens = tuple(subwords.from_model_ids[subwords.ends].tolist())
        return Rows.dense(logp, logits=Logits(ending - logp[:, EOS], opening, tokens, ends - ending[:, None]))

    def _row(self, state: int) -> tuple[Floats, Floats]:
        row = self._row_cache.get(state) or self._predict([state])
        with self._lock:
            self._row_cache.pop(state, None)
            self._row_cache[state] = row
            if len(self._row_cache) > _CACHED_ROWS:
                del self._row_cache[next(iter(self._row_cache))]
        return row


def load_pretrained(name: str, progress: Progress = silent) -> PretrainedModel:
    checkpoint = Checkpoint(name, progress)
    config = checkpoint.config
    model_type = config.model_type
    # AutoModelForCausalLM would also open BERT, or half of BART, and give nonsense.
    masked = any(built.endswith("MaskedLM") for built in config.architectures or ())
    if model_type not in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES or config.is_encoder_decoder or masked:
        raise TextgenError(
            f"{name} is a {(config.architectures or [model_type])[0]}, not a causal language model, "
            "so it cannot continue a prompt. Try hf:distilbert/distilgpt2."
        )
    tokenizer = _load_tokenizer(checkpoint)
    network = checkpoint.load(transformers.AutoModelForCausalLM)
    progress("Loading the model", 0.7)
    with wrapped_errors(name):
        return PretrainedModel(name, network, tokenizer)


def _load_tokenizer(checkpoint: Checkpoint) -> Any:
    name = checkpoint.name
    with wrapped_errors(name, "read the tokenizer of"):
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, **SAFE_OPTIONS)
        except (ImportError, ValueError) as error:
            if "tiktoken" not in str(error):  # which transformers tries when SentencePiece has failed
                raise
            raise TextgenError(
                f"{name} has no tokenizer.json, and SentencePiece cannot read its tokenizer. Copy that file "
                "again, or check that sentencepiece and protobuf are installed."
            ) from error
        if not tokenizer.encode("a", add_special_tokens=False):
            raise TextgenError(f"{name} has no tokenizer. Save that in the same folder as the model.")
    return tokenizer

"""A causal language model from Hugging Face, as the sampler sees any model."""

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
from tui_textgen.engine.neural.hub import SAFELY, Checkpoint
from tui_textgen.engine.neural.pretrained.packing import pack_linear_layers
from tui_textgen.engine.neural.pretrained.prefixes import Prefixes
from tui_textgen.engine.neural.pretrained.runner import Runner
from tui_textgen.engine.neural.pretrained.subwords import SubwordCorpus, Subwords
from tui_textgen.engine.progress import Progress, silent
from tui_textgen.engine.sampling.model import LanguageModel
from tui_textgen.engine.sampling.rows import Rows
from tui_textgen.engine.settings import PRETRAINED_TOKENS
from tui_textgen.engine.text.vocabulary import EOS, SOS

_WIDEST_BATCH, _CACHED_TOKENS = 32, 4096
_KEPT_ROWS = 256  # more than a screen shows


class PretrainedModel(LanguageModel):
    """A state is a node in the tree of texts begun. Rows are kept, so a new temperature costs no new pass."""

    corpus: SubwordCorpus
    usual_max_tokens = PRETRAINED_TOKENS

    def __init__(self, name: str, network: Any, tokenizer: Any) -> None:
        config = network.config.get_text_config()
        named = (network.generation_config.eos_token_id, tokenizer.eos_token_id, tokenizer.sep_token_id)
        found = [int(token) for each in named if each is not None for token in np.atleast_1d(each)]
        ends = list(
            dict.fromkeys(token for token in found if 0 <= token < min(config.vocab_size, len(tokenizer)))
        )
        if not ends:
            raise TextgenError(f"{name} has no token that ends a text. Choose another model.")
        start = tokenizer.bos_token_id if tokenizer.bos_token_id in range(config.vocab_size) else ends[0]
        subwords = Subwords(tokenizer, config.vocab_size, start, ends)
        self.name, self.parameters = name, int(network.num_parameters())
        self.corpus = SubwordCorpus.of(subwords, getattr(config, "max_position_embeddings", None))
        pack_linear_layers(network)
        self._prefixes = Prefixes()
        self.runner = Runner(network, subwords, self._prefixes)
        self._kept: dict[int, Floats] = {}
        self._keeping = threading.Lock()  # never held while the network runs, so the interface never waits

    def __repr__(self) -> str:
        return f"<PretrainedModel {self.name}>"

    @property
    def state_count(self) -> int:
        return 0

    def start(self, prompt: Sequence[int]) -> int:
        return self._prefixes.root(tuple(prompt))

    def advance(self, states: Ints, tokens: Ints) -> Ints:
        return np.array(list(map(self._prefixes.child, states.tolist(), tokens.tolist())), np.int64)

    def context_of(self, state: int) -> list[int]:
        return self._prefixes.path(state) or [SOS]

    def row_lengths(self, states: Ints, listing_all: bool = False) -> Ints:
        return np.full(len(states), len(self.corpus.vocabulary) + 1)

    def most_at_once(self, tokens: int) -> int:
        return max(1, min(_WIDEST_BATCH, _CACHED_TOKENS // tokens))

    def is_ready(self, state: int) -> bool:
        return state in self._kept

    def rows(self, states: Ints) -> Rows:
        return Rows.dense(np.stack([self._row(state) for state in states.tolist()]))

    def rows_in_parts(self, states: Ints) -> Callable[[slice], Rows]:
        distinct, which = np.unique(states, return_inverse=True)
        logp = self.log_probabilities(self.runner.logits(distinct.tolist()))
        return lambda part: Rows.dense(logp[which[part]])

    def log_probabilities(self, logits: Tensor) -> Floats:
        """In our ids: (rows, vocabulary)."""
        subwords = self.corpus.writer
        ours = logits.index_select(1, torch.from_numpy(subwords.theirs))
        ours[:, SOS], ours[:, EOS] = -math.inf, logits[:, subwords.ends].logsumexp(1)
        logp: Floats = ours.log_softmax(1).numpy()
        if np.isnan(logp[:, EOS]).any():
            raise TextgenError(f"{self.name} gives scores that are not numbers. Its weights may be damaged.")
        return logp

    def _row(self, state: int) -> Floats:
        row = self._kept.get(state)
        if row is None:
            row = self.log_probabilities(self.runner.logits([state]))[0]
        with self._keeping:
            self._kept.pop(state, None)
            self._kept[state] = row
            if len(self._kept) > _KEPT_ROWS:
                del self._kept[next(iter(self._kept))]
        return row


def load_pretrained(name: str, progress: Progress = silent) -> PretrainedModel:
    checkpoint = Checkpoint(name, progress)
    config = checkpoint.config
    causal = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config.model_type)
    built_as = config.architectures or [causal]
    if not causal or not (causal in built_as or built_as[0].endswith(("CausalLM", "LMHeadModel"))):
        raise TextgenError(
            f"{name} is a {built_as[0] or config.model_type}, not a causal language model, so it cannot "
            "go on from a prompt. Try hf:distilbert/distilgpt2."
        )
    network = checkpoint.load(transformers.AutoModelForCausalLM)
    progress("Loading the model", 0.7)
    with checkpoint.explained():
        tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, **SAFELY)
        if not tokenizer.encode("a", add_special_tokens=False):
            raise TextgenError(f"{name} has no tokenizer. Save that in the same folder as the model.")
        model = PretrainedModel(name, network, tokenizer)
        model.rows(model.advance(np.array([model.start(())]), np.array([EOS + 1])))  # fail now, if at all
    return model

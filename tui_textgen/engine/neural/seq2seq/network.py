"""The encoder-decoder. Each architecture adds one idea to the one before:

    plain          an LSTM reads the source backwards, and its last state is all that the decoder gets
    bidirectional  one LSTM reads forwards and one backwards
    attention      for each word, the decoder takes a weighted sum of all the encoder's states
    stacked        more layers on both sides, each added to the one below (as in GNMT)

Shapes: B sources of one length S, T target tokens, embeddings of E, states of H.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tui_textgen.engine.settings import Architecture


@dataclass(frozen=True)
class NetworkConfig:
    architecture: Architecture
    pictures: bool  # whether the sources are images. Saved models hold these fields by name
    sources: int  # source words, or the features of one region of an image
    targets: int
    embedding: int
    hidden: int
    dropout: float

    @property
    def attends(self) -> bool:
        return self.architecture in ("attention", "stacked")

    @property
    def upper_layers(self) -> int:
        return int(self.architecture == "stacked")


class Memory(NamedTuple):
    """The encoder's output."""

    states: Tensor  # (B, S, H): one for each word or region
    summary: Tensor  # (B, H)
    cell: Tensor  # (B, H)

    def select(self, rows: Tensor) -> "Memory":
        return Memory(*(part.index_select(0, rows) for part in self))


class Dropout(nn.Dropout):
    """One mask for a whole sequence: sampling a new one at each position would cost as much as the LSTM."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * super().forward(input.new_ones(len(input), 1, input.shape[2]))


def attention(queries: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Scaled dot-product attention, for queries (B, T, H) over keys and values (B, S, H)."""
    scores = queries @ keys.mT / keys.shape[-1] ** 0.5  # (B, T, S): how well each query matches each key
    weights = scores.softmax(-1)  # (B, T, S): each query's weights sum to 1
    context = weights @ values  # (B, T, H): the values, mixed in those proportions
    return context, weights


def _embedding(words: int, size: int) -> nn.Embedding:
    table = nn.Embedding(words, size)
    nn.init.normal_(table.weight, std=size**-0.5)
    return table


class SentenceEncoder(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config, self.drop = config, Dropout(config.dropout)
        bidirectional, size = config.architecture != "plain", config.hidden
        self.embed = _embedding(config.sources, config.embedding)
        per_direction = size // 2 if bidirectional else size
        self.lstm = nn.LSTM(config.embedding, per_direction, batch_first=True, bidirectional=bidirectional)
        self.upper = nn.ModuleList(nn.LSTM(size, size, batch_first=True) for _ in range(config.upper_layers))
        if config.attends:
            self.word, self.norm = nn.Linear(config.embedding, size), nn.LayerNorm(size)

    def forward(self, tokens: Tensor) -> Memory:
        words = self.drop(self.embed(tokens) * self.config.embedding**0.5)
        states, (last, cell) = self.lstm(words if self.lstm.bidirectional else words.flip(1))
        for layer in self.upper:
            states = states + layer(self.drop(states))[0]
        if self.config.attends:
            # With the word itself in each state, attention learns to pick it, and not a neighbour.
            states = self.drop(self.norm(states + 0.5 * self.word(words)))
        return Memory(states, torch.cat(tuple(last), 1), torch.cat(tuple(cell), 1))


class RegionEncoder(nn.Module):
    """Encodes an image's regions, from a frozen network's features, as if they were a sentence's words."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.drop_features, self.drop = Dropout(config.dropout), Dropout(config.dropout)
        self.region, self.norm = nn.Linear(config.sources, config.hidden), nn.LayerNorm(config.hidden)
        self.start = nn.Linear(config.hidden, 2 * config.hidden)

    def forward(self, features: Tensor) -> Memory:
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        features = self.drop_features(features.to(dtype))
        states = self.drop(self.norm(functional.gelu(self.region(features))))
        summary, cell = self.start(states.mean(1)).chunk(2, 1)
        return Memory(states, summary.tanh(), cell)


class Decoder(nn.Module):
    """Attention comes after the first LSTM, not inside it, so a whole sentence runs in one call."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config, self.drop, size = config, Dropout(config.dropout), config.hidden
        self.embed = _embedding(config.targets, config.embedding)
        self.lstm = nn.LSTM(config.embedding, size, batch_first=True)
        self.upper = nn.ModuleList(nn.LSTM(size, size, batch_first=True) for _ in range(config.upper_layers))
        if config.attends:
            self.query = nn.Linear(size, size)
        self.mix, self.out = nn.Linear(2 * size, size), nn.Linear(size, config.embedding)
        self.norm = nn.LayerNorm(config.embedding)
        self.bias = nn.Parameter(torch.zeros(config.targets))

    def start(self, memory: Memory) -> Tensor:
        """Each layer's state and cell: (layers, 2, B, H)."""
        first = torch.stack([memory.summary, memory.cell])
        return torch.stack([first, *(torch.zeros_like(first) for _ in self.upper)])

    def forward(self, tokens: Tensor, memory: Memory, state: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        """The output for each token (B, T, E), its attention weights (B, T, S), and the final state.

        There may be several rows of tokens for each source, one after another, as in a beam.
        """
        words = self.drop(self.embed(tokens) * self.config.embedding**0.5)
        hidden_states, after = self.lstm(words, tuple(state[0, :, None]))
        states, weights = [torch.cat(after)], None
        by_source = hidden_states.reshape(len(memory.states), -1, self.config.hidden)
        if self.config.attends:
            context, weights = attention(self.query(by_source), memory.states, memory.states)
            weights = weights.view(*tokens.shape, -1)
        else:
            context = memory.summary[:, None].expand_as(by_source)
        mixed = self.mix(torch.cat([self.drop(hidden_states), context.reshape(hidden_states.shape)], 2))
        for layer, before in zip(self.upper, state[1:], strict=True):
            added, after = layer(self.drop(mixed), tuple(before[:, None]))
            mixed = mixed + added
            states.append(torch.cat(after))
        return self.norm(self.out(self.drop(functional.gelu(mixed)))), weights, torch.stack(states)

    def scores(self, outputs: Tensor, table: Tensor | None = None) -> Tensor:
        """The logits. Output weights are tied to the embeddings; `table` is a copy in another precision."""
        return functional.linear(outputs, self.embed.weight if table is None else table, self.bias)


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = RegionEncoder(config) if config.pictures else SentenceEncoder(config)
        self.decoder = Decoder(config)

    def forward(self, sources: Tensor, tokens: Tensor, source_of: Tensor) -> tuple[Tensor, Tensor | None]:
        """The decoder's outputs and attention for given tokens; `source_of` gives each one's source."""
        memory = self.encoder(sources).select(source_of)
        outputs, weights, _ = self.decoder(tokens, memory, self.decoder.start(memory))
        return outputs, weights

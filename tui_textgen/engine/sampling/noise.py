"""Random numbers that depend only on their keys.

Each is a hash of (seed, sentence, step), so sentence 7 is the same whether it is streamed a token at a
time or generated among a million others.
"""

import hashlib
import secrets

import numpy as np

from tui_textgen.engine.arrays import Floats, Ints, Keys, mix
from tui_textgen.engine.settings import check_count


def seed_or_fresh(seed: int | None) -> int:
    check_count("--seed", seed, 0)
    return secrets.randbelow(1_000_000_000) if seed is None else int(seed)


def seed_keys(seed: int, numbers: Ints) -> Keys:
    """One key for each sentence number."""
    digest = hashlib.blake2b(str(seed).encode(), digest_size=8).digest()
    return subkeys(np.frombuffer(digest, "<u8"), numbers)


def subkeys(keys: Keys, numbers: Ints | int) -> Keys:
    """Output number `numbers` of the SplitMix64 generator seeded with each key."""
    return mix(keys + (np.atleast_1d(numbers) + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))


def uniform(keys: Keys) -> Floats:
    """Strictly between 0 and 1."""
    return ((keys >> np.uint64(12)) + 0.5) * 2.0**-52


def gumbel(keys: Keys) -> Floats:
    noise: Floats = -np.log(-np.log(uniform(keys)))
    return noise

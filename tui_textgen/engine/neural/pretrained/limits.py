"""A network's limits on the length of a text. Architectures name them differently."""

from typing import Any

_WINDOW_KEYS = ("max_position_embeddings", "max_seq_len", "max_target_positions")


def context_window(network: Any) -> int | None:
    """How many tokens it can read, if there is a limit."""
    config = network.config.get_text_config()
    window: int | None = next(filter(None, (getattr(config, name, None) for name in _WINDOW_KEYS)), None)
    for name, table in network.named_modules():  # RoBERTa's kind counts positions from its padding token on
        is_offset = name.endswith(".position_embeddings") and getattr(table, "padding_idx", None) is not None
        if window and is_offset:
            return int(window - table.padding_idx - 1)
    return window


def longrope_threshold(config: Any) -> int | None:
    """The length past which LongRoPE encodes every position anew, the earlier ones too."""
    rope = getattr(config, "rope_parameters", None) or {}
    for each in (rope, *rope.values()):  # each kind of layer may have its own
        if isinstance(each, dict) and each.get("rope_type") == "longrope":
            return int(each["original_max_position_embeddings"])
    return None

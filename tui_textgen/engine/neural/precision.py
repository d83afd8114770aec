"""Where speed matters more than the last digits."""

import torch


def quick_precision() -> torch.autocast:
    """Products in bfloat16, on processors that have it. On others it would be far slower than float32."""
    abilities = torch.cpu.get_capabilities()
    native = bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=native)

"""Mixed precision, for work in which speed matters more than the last digits."""

import torch


def mixed_precision() -> torch.autocast:
    """Autocast to bfloat16, on processors that have it. On others it would be far slower than float32."""
    capabilities = torch.cpu.get_capabilities()
    native = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=native)

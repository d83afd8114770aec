"""The device that `--device` names."""

import torch

from tui_textgen.engine.errors import TextgenError


def find_device(name: str | None) -> torch.device:
    """One that this machine has. The default is the CPU."""
    accelerator = torch.accelerator.current_accelerator(check_available=True) if name else None
    names = ["cpu"]
    if accelerator:
        numbered = (f"{accelerator.type}:{number}" for number in range(torch.accelerator.device_count()))
        names += [accelerator.type, *numbered]
    if name is not None and name.lower() not in names:
        found = f"Choose one of: {', '.join(names)}."
        if not accelerator:
            found = "It finds only the CPU here. Leave out --device, or install torch for your GPU."
        raise TextgenError(f"torch has no device named {name or repr(name)}. {found}")
    return torch.device((name or "cpu").lower())

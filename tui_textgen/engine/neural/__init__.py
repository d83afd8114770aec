"""Neural models: the only part that imports torch. Without the `neural` extra, importing it says so."""

from importlib.util import find_spec

from tui_textgen.engine.errors import TextgenError

if not all(map(find_spec, ("torch", "transformers", "safetensors", "PIL", "sacrebleu"))):
    raise TextgenError(
        'This needs the neural extra. In textgen-tui\'s folder, run: pip install ".[neural]" '
        "(the extra is textgen-tui[neural])."
    )

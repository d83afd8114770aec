"""Neural models: the only part that imports torch. Without the `neural` extra, importing it says so."""

import os
from importlib.util import find_spec

from tui_textgen.engine.errors import TextgenError

if not all(map(find_spec, ("torch", "transformers", "safetensors", "PIL", "sacrebleu"))):
    raise TextgenError(
        'This needs the neural extra. In textgen-tui\'s folder, run: pip install ".[neural]" '
        "(the extra is textgen-tui[neural])."
    )

# By default a thread of torch's that waits for another keeps its core for milliseconds. Beside a busy
# program that is the core the other needs, and training all but stops. Torch reads this on import.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")

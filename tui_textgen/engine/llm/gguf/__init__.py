"""GGUF models, run in this process by llama.cpp. Without the `gguf` extra, importing this says so."""

from importlib.util import find_spec

from tui_textgen.engine.errors import TextgenError

if not all(map(find_spec, ("llama_cpp", "jinja2", "psutil"))):
    raise TextgenError(
        'This needs the gguf extra. In textgen-tui\'s folder, run: pip install ".[gguf]" '
        "(the extra is textgen-tui[gguf], and it compiles llama.cpp)."
    )

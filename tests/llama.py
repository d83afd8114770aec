"""A tiny GGUF model of random weights, and a real llama-server on loopback."""

import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

import numpy as np
import pytest

CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
WORDS = "I have a pen dog buy the The lamp is lit and cat sat on mat of sea fog came in it was not"
WIDTH, WINDOW = 32, 256


def write_gguf(path, template=CHATML, seed=0, extras=lambda writer: None, kind="llama", **options):
    """One layer, or two. Its tokens are five special ones, the bytes, and the starts of a few words.

    Of the other kinds, gemma2 has a sliding window, mamba is recurrent and lfm2 is a hybrid.
    """
    gguf = pytest.importorskip("gguf")
    kinds = gguf.TokenType
    special = ["<unk>", "<s>", "<|im_end|>", "<|im_start|>", "<|endoftext|>"]
    starts = {f"▁{word}"[:end] for word in WORDS.split() for end in range(1, len(word) + 2)}
    pieces = [*sorted(starts), ".", "!", ":"]
    tokens = [*special, *(f"<0x{byte:02X}>" for byte in range(256)), *pieces]
    writer = gguf.GGUFWriter(path, kind, **options)
    writer.add_context_length(WINDOW)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(2 if kind in ("gemma2", "lfm2") else 1)
    writer.add_feed_forward_length(2 * WIDTH)
    writer.add_head_count(1)
    writer.add_head_count_kv([0, 1] if kind == "lfm2" else 1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([float(len(token)) for token in tokens])
    writer.add_token_types(
        [kinds.UNKNOWN, *[kinds.CONTROL] * 4, *[kinds.BYTE] * 256, *[kinds.NORMAL] * len(pieces)]
    )
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    if template:
        writer.add_chat_template(template)
    shapes, norms = _layers(writer, kind)
    extras(writer)
    random = np.random.default_rng(seed)
    for name, shape in (shapes | {"token_embd.weight": (len(tokens), WIDTH)}).items():
        weights = random.normal(0, 0.2, shape).astype(np.float32)
        writer.add_tensor(name, -abs(weights) if name.endswith("ssm_a") else weights)
    if kind != "gemma2":
        writer.add_tensor("output.weight", random.normal(0, 0.4, (len(tokens), WIDTH)).astype(np.float32))
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _layers(writer, kind):
    """The shapes of the weights, and the names of the norms."""
    wide = 2 * WIDTH
    attention = {f"attn_{name}.weight": (WIDTH, WIDTH) for name in ("q", "k", "v", "output")}
    feed = {
        "ffn_gate.weight": (wide, WIDTH),
        "ffn_up.weight": (wide, WIDTH),
        "ffn_down.weight": (WIDTH, wide),
    }
    layers, norms = [attention | feed], ["attn_norm", "ffn_norm"]
    if kind == "gemma2":
        writer.add_sliding_window(8)
        layers, norms = layers * 2, [*norms, "post_attention_norm", "post_ffw_norm"]
    elif kind == "lfm2":
        writer.add_shortconv_l_cache(3)
        shapes = {"conv": (WIDTH, 3), "in_proj": (3 * WIDTH, WIDTH), "out_proj": (WIDTH, WIDTH)}
        convolution = {f"shortconv.{name}.weight": shape for name, shape in shapes.items()}
        layers = [convolution | feed, layers[0] | {f"attn_{name}_norm.weight": (WIDTH,) for name in "qk"}]
    elif kind == "mamba":
        for key, value in {
            "conv_kernel": 4,
            "inner_size": wide,
            "state_size": 8,
            "time_step_rank": 2,
        }.items():
            writer.add_uint32(f"mamba.ssm.{key}", value)
        shapes = {"in": (2 * wide, WIDTH), "conv1d": (wide, 4), "x": (18, wide), "dt": (wide, 2)}
        layer = {f"ssm_{name}.weight": shape for name, shape in (shapes | {"out": (WIDTH, wide)}).items()}
        layer |= dict.fromkeys(("ssm_conv1d.bias", "ssm_dt.bias", "ssm_d"), (wide,)) | {"ssm_a": (wide, 8)}
        layers, norms = [layer], ["attn_norm"]
    shapes = {f"blk.{at}.{name}": shape for at, layer in enumerate(layers) for name, shape in layer.items()}
    last = "token_embd_norm" if kind == "lfm2" else "output_norm"
    return shapes, [*(f"blk.{at}.{name}" for at in range(len(layers)) for name in norms), last]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def llama_server(model, *flags):
    """Gives its address. TEXTGEN_LLAMA_SERVER names the program, if it is not on the PATH."""
    program = os.environ.get("TEXTGEN_LLAMA_SERVER") or shutil.which("llama-server")
    if not program:
        pytest.skip("llama-server is not installed")
    port = str(free_port())
    command = [program, "-m", str(model), "--host", "127.0.0.1", "--port", port, "-t", "1", *flags]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 120
        while not _answers(f"{address}/health"):
            assert process.poll() is None and time.monotonic() < deadline, "llama-server did not start"
            time.sleep(0.05)
        yield address
    finally:
        process.kill()
        process.wait()


def _answers(url):
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5):
        return True
    return False

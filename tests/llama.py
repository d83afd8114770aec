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


def write_gguf(path, template=CHATML, seed=0, extras=lambda writer: None):
    """One Llama layer. Its tokens are five special ones, the bytes, and the starts of a few words."""
    gguf = pytest.importorskip("gguf")
    kinds = gguf.TokenType
    special = ["<unk>", "<s>", "<|im_end|>", "<|im_start|>", "<|endoftext|>"]
    starts = {f"▁{word}"[:end] for word in WORDS.split() for end in range(1, len(word) + 2)}
    pieces = [*sorted(starts), ".", "!", ":"]
    tokens = [*special, *(f"<0x{byte:02X}>" for byte in range(256)), *pieces]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(WINDOW)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(1)
    writer.add_feed_forward_length(2 * WIDTH)
    writer.add_head_count(1)
    writer.add_head_count_kv(1)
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
    extras(writer)
    shapes = {f"blk.0.attn_{name}": (WIDTH, WIDTH) for name in ("q", "k", "v", "output")}
    shapes |= {f"blk.0.ffn_{name}": (2 * WIDTH, WIDTH) for name in ("gate", "up")}
    shapes |= {"blk.0.ffn_down": (WIDTH, 2 * WIDTH), "token_embd": (len(tokens), WIDTH)}
    random = np.random.default_rng(seed)
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", random.normal(0, 0.2, shape).astype(np.float32))
    writer.add_tensor("output.weight", random.normal(0, 0.4, (len(tokens), WIDTH)).astype(np.float32))
    for name in ("blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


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

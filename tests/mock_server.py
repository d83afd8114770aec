"""Servers on loopback: one that answers as a test tells it to, and a stand-in for vLLM 0.36."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np

HANG_UP = object()  # as an answer: close the connection half-way through


@contextmanager
def serving(answer):
    """`answer(path, body)` gives a status, and bytes or what to send as JSON, and perhaps some headers."""
    state = SimpleNamespace(answer=answer, requests=[], ports=set())

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            state.requests.append(SimpleNamespace(path=self.path, body=body, headers=self.headers))
            state.ports.add(self.client_address[1])
            status, content, *headers = state.answer(self.path, body)
            self.close_connection = breaks = content is HANG_UP
            data = content if isinstance(content, bytes) else b"{" if breaks else json.dumps(content).encode()
            with suppress(OSError):
                self.send_response(status)
                for header in [("Content-Length", len(data) + breaks), *headers]:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()


class Vllm:
    """Its tokens are bytes, a few words and three special ones. The last two tokens seed its logits."""

    PIECES = (*(bytes([byte]) for byte in range(256)), b" have", b" a", b" pen", b" dog")
    PIECES += (b"<|start|>", b"<|endoftext|>", b"<|im_end|>")
    START, OTHER_END, END = range(len(PIECES) - 3, len(PIECES))
    WINDOW = 2100

    def __init__(self, limit=20, has_template=True, script=None):
        """`script` maps a token to the one that is by far the likeliest after it."""
        self.limit, self.has_template, self.script = limit, has_template, script or {}

    def logp(self, text):
        logits = np.random.default_rng(text[-2:]).normal(0, 2.5, len(self.PIECES))
        logits[[256, ord(".")]] = logits.max() - 0.5, logits.max() - 1
        if text[-1] in self.script:
            logits[self.script[text[-1]]] = 20
        return logits - np.logaddexp.reduce(logits)

    def encode(self, text):
        pieces = sorted(self.PIECES, key=len, reverse=True)
        found = re.findall(b"|".join(map(re.escape, pieces)), text.encode())
        return [self.PIECES.index(piece) for piece in found]

    def __call__(self, path, body):
        if path == "/v1/models":
            return 200, {"data": [{"id": "mock", "owned_by": "vllm", "max_model_len": self.WINDOW}]}
        if path == "/detokenize":
            pieces = (self.PIECES[token] for token in body["tokens"] if token < len(self.PIECES))
            return 200, {"prompt": b"".join(pieces).decode(errors="replace")}
        if path == "/tokenize" and "messages" in body:
            if not self.has_template:
                return refusal("You must provide a chat template")
            turns = "".join(f"<|start|>{each['content']}<|im_end|>" for each in body["messages"])
            return 200, {"tokens": self.encode(f"{turns}<|start|>")}
        if path == "/tokenize":
            return 200, {"tokens": [self.START] * body["add_special_tokens"] + self.encode(body["prompt"])}
        if path != "/v1/completions":
            return 404, {"detail": "Not Found"}
        if (count := body.get("logprobs", 0)) > self.limit:
            return refusal(f"Requested sample logprobs of {count}, more than max allowed: {self.limit}")
        choices = [{"index": index} | self._choice(text, body) for index, text in enumerate(body["prompt"])]
        return 200, {"choices": choices}

    def _choice(self, text, body):
        (sampled,) = body.get("allowed_token_ids", [0])
        choice = {"finish_reason": "stop" if sampled in (self.END, self.OTHER_END) else "length"}
        choice["stop_reason"] = sampled if sampled == self.OTHER_END else None
        if "logprobs" in body:
            logp = self.logp(text)
            tokens = [sampled, *np.argsort(-logp)[: body["logprobs"]]]
            choice["logprobs"] = {"top_logprobs": [{f"token_id:{token}": logp[token] for token in tokens}]}
        if "prompt_logprobs" in body:
            steps = ({token: {"logprob": self.logp(text[:at])[token]}} for at, token in enumerate(text) if at)
            choice["prompt_logprobs"] = [None, *steps]
        return choice


def refusal(message, status=400):
    return status, {"error": {"message": message, "code": status}}

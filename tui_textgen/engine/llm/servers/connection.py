"""Asking a server for JSON, with a plain message for each way in which that can fail."""

import json
import os
import re
import ssl
import time
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import httpx

from tui_textgen.engine.errors import TextgenError, reason
from tui_textgen.engine.llm.servers.address import KEY_VARIABLE, Address
from tui_textgen.engine.text.cleaning import printable_line

CONNECT_SECONDS, ANSWER_SECONDS = 5, 20
RUN_SECONDS = 300  # a large model may take minutes to read a long prompt
_MAX_BYTES = 1 << 26
_IDLE_SECONDS = 2  # both servers close a connection that has been idle for 5


class RejectedError(TextgenError):
    """The server is there, but does not know a path or does not accept a request."""


class Connection:
    """It stays open between requests, and may be used from any thread."""

    def __init__(self, address: Address) -> None:
        self.address, self._key = address, os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise TextgenError(f"{KEY_VARIABLE} holds a character that no key can have. Set it again.")
        self._headers = httpx.Headers({"User-Agent": "textgen-tui"})  # whose repr hides the key
        if self._key:
            self._headers["Authorization"] = f"Bearer {self._key}"
        # A bare transport knows no redirects, proxies or netrc, so the key goes to this address alone.
        self._transport = httpx.HTTPTransport(
            verify=ssl.create_default_context(),  # the system's certificates
            limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS),
        )
        weakref.finalize(self, self._transport.close)

    def ask(self, path: str, body: object = None, runs_model: bool = False) -> Any:
        """A POST if there is a body, and otherwise a GET."""
        seconds = RUN_SECONDS if runs_model else ANSWER_SECONDS
        try:
            status, content = self._exchange(path, body, seconds)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            why = re.sub(r"\[.*?\] |^_ssl\S* | \(_ssl.*", "", str(error)) or "timed out"
            remedy = "Check that it is running, and that the address is right."
            raise self.error(f"cannot be reached ({reason(OSError(why))}). {remedy}") from None
        except httpx.TimeoutException:
            raise self.error(f"gave no answer in {seconds:g} s. It may be busy, so try again.") from None
        except httpx.HTTPError:
            raise self.error("broke off before it had answered. Check that it is still running.") from None
        except (httpx.InvalidURL, UnicodeError):
            raise self.error("cannot be reached, because that is not a valid address.") from None
        if status != httpx.codes.OK:
            raise self._failure(status, content)
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            raise self.error(f"answered {path} with something other than JSON.", RejectedError) from None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that takes an answer apart, and trusts it to have the right shape."""
        try:
            yield
        except TextgenError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            raise self.error("sent an answer that makes no sense. Look at its log.") from None

    def error(self, what: str, kind: type[TextgenError] = TextgenError) -> TextgenError:
        return kind(f"The server at {self.address.url} {what}")

    def quoted(self, text: object) -> str:
        """The server's own words, fit to show. They may repeat the key."""
        words = str(text).replace(self._key, "…") if self._key else str(text)
        return printable_line(words[:300])

    def _exchange(self, path: str, body: object, seconds: float) -> tuple[int, bytearray]:
        method, url = "GET" if body is None else "POST", self.address.url + path
        content, deadline = bytearray(), time.monotonic() + seconds
        limits = {"timeout": httpx.Timeout(seconds, connect=CONNECT_SECONDS).as_dict()}
        request = httpx.Request(method, url, headers=self._headers, json=body, extensions=limits)
        with closing(self._transport.handle_request(request)) as response:
            for chunk in response.iter_raw():
                content += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The answer is trickling in.")
                if len(content) > _MAX_BYTES:
                    raise self.error(f"answered {path} with far more than a model server would.")
        return response.status_code, content

    def _failure(self, status: int, content: bytearray) -> TextgenError:
        said = ""
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            answer = json.loads(content)
            error = answer.get("error", answer)
            said = self.quoted(error if isinstance(error, str) else error["message"]).rstrip(".")
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            if self._key:
                return self.error(f"does not accept the key in {KEY_VARIABLE}. Set that to the right one.")
            return self.error(f"wants a key. Put it in the environment variable {KEY_VARIABLE}.")
        if httpx.codes.is_redirect(status):
            return self.error("redirects to another address, which is not followed. Give that one instead.")
        if status == httpx.codes.SERVICE_UNAVAILABLE and "loading" in said.lower():
            return self.error("is still loading its model. Try again in a moment.")
        why = f"(status {status}{': ' * bool(said)}{said})"
        if status == httpx.codes.TOO_MANY_REQUESTS or status > httpx.codes.NOT_IMPLEMENTED:
            return self.error(f"is busy or not ready {why}. Try again in a moment.")
        return self.error(f"could not do what was asked {why}.", RejectedError)

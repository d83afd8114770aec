"""Process-wide settings that are changed while transformers runs, and then restored."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import transformers

_lock = threading.Lock()
_undo = ExitStack()
_users = 0


@contextmanager
def restricted_transformers() -> Iterator[None]:
    """Inside, transformers prints nothing and fetches no kernel. The last thread to leave undoes that."""
    global _users
    with _lock:
        if not _users:
            _restrict()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _undo.close()


def _restrict() -> None:
    for logger in map(logging.getLogger, ("transformers", "huggingface_hub")):
        # Not `setLevel`, which visits every logger in the process: this runs for each token.
        _undo.callback(_route, logger, logger.handlers, logger.propagate)
        _route(logger, [logging.NullHandler()], False)
    set_hook = transformers.logging.set_tqdm_hook
    _undo.callback(set_hook, set_hook(lambda bar, given, options: bar(*given, **options | {"disable": True})))
    # Some architectures ask the hub for a kernel whatever they are told. Only this stops them.
    if (before := os.environ.get("USE_HUB_KERNELS")) is None:
        _undo.callback(os.environ.pop, "USE_HUB_KERNELS", None)
    else:
        _undo.callback(os.environ.update, USE_HUB_KERNELS=before)
    os.environ["USE_HUB_KERNELS"] = "NO"


def _route(logger: logging.Logger, handlers: list[logging.Handler], propagate: bool) -> None:
    logger.handlers, logger.propagate = handlers, propagate

"""A program in a real pseudo-terminal, timed by what it writes there."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import tempfile
import termios
import time
from pathlib import Path

_STYLES = re.compile(rb"\x1b\[[0-9;]*m")


class Terminal:
    def __init__(self, command: list[str], columns: int = 120, rows: int = 36) -> None:
        self._state = tempfile.TemporaryDirectory()
        settings = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "TEXTGEN_TUI_STATE": self._state.name}
        self.started = time.perf_counter()
        self.pid, self._descriptor = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
            os.execve(command[0], command, os.environ | settings)
        self._output = b""

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self._descriptor)

    def send(self, keys: str) -> float:
        self.idle(0)
        self._output = b""
        os.write(self._descriptor, keys.encode())
        return time.perf_counter()

    def wait_for(self, text: str, seconds: float = 60) -> float:
        """When this text was written, since the last `send`."""
        deadline = time.perf_counter() + seconds
        while text.encode() not in _STYLES.sub(b"", self._output[-200_000:]):
            if time.perf_counter() > deadline:
                raise TimeoutError(text)
            self._read(0.1)
        return time.perf_counter()

    def idle(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while self._read(max(0, deadline - time.perf_counter())) or time.perf_counter() < deadline:
            pass

    def exit_time(self) -> float:
        try:
            self.idle(10)
        except OSError:
            return time.perf_counter()
        raise TimeoutError("It did not exit.")

    def cpu_seconds(self) -> float:
        tasks = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def megabytes(self, measure: str) -> float:
        """VmRSS is the memory in use now, and VmHWM its peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition(f"{measure}:")[2].split()[0]) / 1024

    def _read(self, seconds: float) -> bool:
        got = False
        while select.select([self._descriptor], [], [], 0 if got else seconds)[0]:
            self._output += os.read(self._descriptor, 1 << 16)
            got = True
        return got

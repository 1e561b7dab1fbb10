"""Functions served by a child process, so that a crash or a hang there ends only the child.

Only the standard library is used here, since R's side may run under another Python.
"""

import os
import pickle
import queue
import signal
import subprocess
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

RUNNING, PAUSED, RETURNED, RAISED, DIED = range(5)

_replies: list[IO[bytes]] = []  # in a child, the pipe to its parent
_pauses = 0


class ChildError(Exception):
    """The child raised an error, died, or ran out of time. The message says which."""


class ChildDiedError(ChildError):
    """The child ended in the middle of a call."""


class TimeLimitError(ChildError):
    """The child ran out of time, and was ended."""

    @classmethod
    def after(cls, limit: float | None) -> "TimeLimitError":
        return cls(f"It passed the time limit of {limit:g} s.")


class Child:
    """A process that runs ``serve``. It starts when it is first called, and anew after it ends."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.command, self.environment = command, environment
        self.process: subprocess.Popen[bytes] | None = None

    def call(self, function: str, *arguments: Any, limit: float | None = None) -> Any:
        """What a served function returns. It gets ``limit`` seconds, besides those it pauses."""
        try:
            pipe: Any = self._started().stdin
            with suppress(OSError):  # the reader will find that it has died
                pickle.dump((function, arguments), pipe)
                pipe.flush()
            state, value = self._outcome(limit)
        except BaseException:  # its reply would be taken for that of the next call
            self.close()
            raise
        if state == RAISED:
            raise ChildError(value)
        return value

    def close(self) -> None:
        """End the process."""
        if self.process is not None:
            self._end()
            self.process = None

    def _started(self) -> subprocess.Popen[bytes]:
        if self.process is None:
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen(self.command, env=self.environment, **pipes)
            self._end = weakref.finalize(self, _kill, self.process, os.getpid())
            self._messages: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
            reading = self.process.stdout, self._messages
            threading.Thread(target=_relay, args=reading, daemon=True).start()
        return self.process

    def _outcome(self, limit: float | None) -> tuple[int, Any]:
        state, value, left = PAUSED, None, limit
        while state in (RUNNING, PAUSED):
            started, wait = time.monotonic(), left if state == RUNNING else None
            try:
                state, value = self._messages.get(timeout=wait)
            except queue.Empty:
                raise TimeLimitError.after(limit) from None
            if wait is not None:
                left = max(wait - (time.monotonic() - started), 0.0)
        if state == DIED:
            raise ChildDiedError("Its process died, from a crash or for lack of memory.")
        return state, value


def _relay(pipe: IO[bytes], messages: queue.SimpleQueue[tuple[int, Any]]) -> None:
    with pipe, suppress(Exception):
        while True:
            messages.put(pickle.load(pipe))
    messages.put((DIED, None))


def _kill(process: Any, owner: int) -> None:
    if os.getpid() == owner:  # not in a fork of the parent
        process.kill()
        process.wait()
        with suppress(OSError):
            process.stdin.close()


def serve(functions: Mapping[str, Callable[..., Any]]) -> None:
    """In the child: answer calls until the parent is gone. What is printed goes to stderr."""
    _exit_with(os.getppid())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    requests = os.fdopen(os.dup(0), "rb")
    _replies.append(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    while requests.peek(1):
        name, arguments = pickle.load(requests)
        _send(RUNNING)
        try:
            _send(RETURNED, functions[name](*arguments))
        except Exception as error:
            _send(RAISED, str(error).strip())


def _send(state: int, value: Any = None) -> None:
    for pipe in _replies:
        pipe.write(pickle.dumps((state, value), protocol=5))
        pipe.flush()


def pause(step: int) -> None:
    """Stop (+1) or restart (−1) the clock of the call that this process serves, if it does."""
    global _pauses
    _pauses += step
    if _pauses == max(step, 0):
        _send(PAUSED if _pauses else RUNNING)


@contextmanager
def paused() -> Iterator[None]:
    """Work that does not count against the time limit, such as loading a library."""
    pause(+1)
    try:
        yield
    finally:
        pause(-1)


def _exit_with(parent: int) -> None:
    """End this process when its parent ends, even by SIGKILL."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:  # not so behind a launcher, as in a Windows virtual environment
        threading.Thread(target=watch, daemon=True).start()

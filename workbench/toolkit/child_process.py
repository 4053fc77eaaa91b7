"""Work in a child process. Native code hears neither a deadline nor Ctrl-C, but a process can be killed.

A child is a plain subprocess that trades pickles with us over its standard streams. multiprocessing would run the
user's script again. After a call it waits a few seconds for the next, since starting one takes about 0.4 s.
"""

import atexit
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock, Thread, Timer
from time import monotonic
from typing import IO, Any, Literal

IDLE_SECONDS = 5
POLL_SECONDS = 0.1
"""On Windows, Ctrl-C does not end a wait, so no wait is longer than this."""

Task = Callable[..., None]
"""A function whose first argument is another, with which it sends what it finds."""
Message = tuple[Literal["found", "done", "raised", "died"], Any]

# A terminal sends Ctrl-C to every process. Ours decides what follows from it.
_MAIN = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from workbench.toolkit.child_process import serve
serve()
"""


class DiedError(Exception):
    """A child crashed, or could not start."""


def call(
    task: Task, *arguments: Any, deadline: float, label: str, max_bytes: int | None = None
) -> Generator[Any, None, None]:
    """Yield what a task sends from a child.

    At the deadline, kill the child and raise TimeoutError; past `max_bytes` of memory, MemoryError.
    """
    child = _idle.take() or _Child()
    is_done = False
    try:
        yield from child.call(task, arguments, deadline, max_bytes)
        is_done = True
    finally:
        if is_done:
            child.labels.add(label)
            _idle.keep(child)
        else:
            child.kill()


def start_ahead() -> None:
    """Let a child start now, while the caller prepares its task."""
    with suppress(DiedError):  # The call will say why.
        _idle.keep(_idle.take() or _Child())


def is_warm(label: str) -> bool:
    """Tell whether an idle child has made a call with this label, and so has loaded what it needs."""
    child = _idle.child
    return child is not None and label in child.labels


def dismiss() -> None:
    """End the idle child, if there is one."""
    if child := _idle.take():
        child.kill()


class _Child:
    def __init__(self) -> None:
        self.labels: set[str] = set()
        self.parent = os.getpid()
        self._exchange: Thread | None = None
        command = [sys.executable, "-P", "-c", _MAIN, *map(str, filter(None, sys.path))]
        # Some libraries answer in the order of their sets.
        same_hashes = {**os.environ, "PYTHONHASHSEED": "0"}
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=same_hashes
            )
        except OSError as error:
            raise DiedError(f"its process could not start ({error})") from error

    def call(
        self, task: Task, arguments: tuple[Any, ...], deadline: float, max_bytes: int | None
    ) -> Iterator[Any]:
        replies: SimpleQueue[Message] = SimpleQueue()
        request = pickle.dumps((task, arguments), pickle.HIGHEST_PROTOCOL)
        exchange = Thread(target=self._send_and_listen, args=(request, replies), daemon=True)
        exchange.start()
        self._exchange = exchange
        while (left := deadline - monotonic()) > 0 or not replies.empty():
            try:
                kind, value = replies.get(timeout=min(max(left, 0), POLL_SECONDS))
            except Empty:
                if max_bytes and memory_of(self.process.pid) > max_bytes:
                    raise MemoryError from None
                continue
            if kind == "done":
                return
            if kind == "raised":
                raise value
            if kind == "died":
                raise DiedError("its process crashed, or ran out of memory")
            yield value
        raise TimeoutError

    def _send_and_listen(self, request: bytes, replies: SimpleQueue[Message]) -> None:
        """Pipes block, so a thread of their own reads and writes them."""
        assert self.process.stdin
        assert self.process.stdout
        try:
            self.process.stdin.write(request)
            self.process.stdin.flush()
            kind = "found"
            while kind == "found":
                reply = pickle.load(self.process.stdout)
                replies.put(reply)
                kind = reply[0]
        except (EOFError, OSError, pickle.UnpicklingError):
            replies.put(("died", None))
        except Exception as error:  # What a plugin's task sends may not load here.
            replies.put(("raised", error))

    def kill(self) -> None:
        if self.process.poll() is None:
            kill_descendants(self.process.pid)
            self.process.kill()
        if self._exchange:
            self._exchange.join(POLL_SECONDS * 10)
        with suppress(OSError), self.process:  # Closes the pipes, and waits.
            pass


class _Idle:
    """The one child that waits for another call."""

    def __init__(self) -> None:
        self.child: _Child | None = None
        self._timer = Timer(IDLE_SECONDS, dismiss)
        self._lock = Lock()

    def take(self) -> _Child | None:
        with self._lock:
            child, self.child = self.child, None
            self._timer.cancel()
        if child is None or child.parent != os.getpid():  # After a fork it is still the parent's.
            return None
        if child.process.poll() is not None:
            child.kill()
            return None
        return child

    def keep(self, child: _Child) -> None:
        with self._lock:
            other, self.child = self.child, child
            self._timer.cancel()
            self._timer = Timer(IDLE_SECONDS, dismiss)
            self._timer.daemon = True
            self._timer.start()
        if other:
            other.kill()


_idle = _Idle()
atexit.register(dismiss)


def memory_of(pid: int) -> int:
    """Return the bytes that a process and its descendants hold."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    return 0


def kill_descendants(pid: int) -> None:
    """End the programs that a process has started."""
    import psutil

    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()


def serve() -> None:
    """Be a child: do the tasks that arrive, for as long as the process that started this one lives."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a task prints must not land among the replies.
    tasks: SimpleQueue[tuple[Task, tuple[Any, ...]]] = SimpleQueue()
    Thread(target=_receive, args=(requests, tasks), daemon=True).start()

    def reply(message: Message) -> None:
        replies.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        replies.flush()

    while True:
        task, arguments = tasks.get()
        try:
            task(lambda value: reply(("found", value)), *arguments)
        except Exception as error:
            error.add_note(f"In the child process:\n{traceback.format_exc()}")
            reply(("raised", error))
        else:
            reply(("done", None))


def _receive(requests: IO[bytes], tasks: SimpleQueue[Any]) -> None:
    """The pipe closes when the parent ends, however it does, and that ends even a busy child."""
    try:
        while True:
            tasks.put(pickle.load(requests))
    finally:
        kill_descendants(os.getpid())
        os._exit(0)

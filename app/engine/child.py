"""A child process with one pipe to the engine. No lock or queue is shared, so either side may be killed."""

import importlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from pulsebooth.app.fault_log import explain
from pulsebooth.app.interpreter import tune
from pulsebooth.app.pipe import Pipe
from pulsebooth.app.priority import lower_priority
from pulsebooth.pipeline.core.clock import host_ns, seconds_since

BEAT_S = 0.2
"""How often a child says that it is alive."""

_ORPHAN_GRACE_S = 8


@dataclass(frozen=True, slots=True)
class Failed:
    """From any child: it cannot do its job, and why."""

    problem: str


class Child:
    """The engine's hold on a child. `entry` is "module:function", so only the child imports it.

    The function is called with its pipe and `args`. A closed pipe tells it to finish.
    """

    def __init__(self, name: str, entry: str, *args: object, niceness: int = 0) -> None:
        context = multiprocessing.get_context("spawn")
        pipe, child_end = context.Pipe()
        self.pipe: Pipe = pipe
        self._process = context.Process(target=_run, args=(entry, niceness, child_end, args), name=name)
        self._process.start()
        child_end.close()
        self.name = name
        self.pid = self._process.pid
        self.started_ns = self._heard_ns = host_ns()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    @property
    def exit_code(self) -> int | None:
        return self._process.exitcode

    @property
    def quiet_s(self) -> float:
        return seconds_since(self._heard_ns)

    def send(self, message: object) -> None:
        with suppress(OSError):  # Supervision will find that it died.
            self.pipe.send(message)

    def receive(self) -> list[object]:
        """The messages that are waiting."""
        messages = []
        with suppress(EOFError, OSError):
            while self.pipe.poll():
                messages.append(self.pipe.recv())
                self._heard_ns = host_ns()
        return messages

    def kill(self) -> None:
        self._process.kill()

    def join(self, timeout_s: float) -> None:
        self._process.join(timeout_s)


def end_all(children: list[Child], grace_s: float = 2) -> None:
    """Ask the children to finish, and kill those that do not."""
    asked_ns = host_ns()
    for child in children:
        child.pipe.close()
    for child in children:
        child.join(max(0, grace_s - seconds_since(asked_ns)))
        child.kill()
    for child in children:
        child.join(1)


def _run(entry: str, niceness: int, pipe: Pipe, args: tuple[object, ...]) -> None:
    tune()
    # Ctrl-C is the engine's to handle, so that takes are finished.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_orphaned, daemon=True).start()
    if niceness:
        lower_priority(niceness)
    module, function = entry.split(":")
    try:
        getattr(importlib.import_module(module), function)(pipe, *args)
    except EOFError, ConnectionError:
        pass
    except Exception as error:
        with suppress(OSError):
            pipe.send(Failed(explain(error)))
        sys.exit(1)


def _exit_when_orphaned() -> None:
    """A child that hangs in a device call would never see its pipe close."""
    if parent := multiprocessing.parent_process():
        parent.join()
        time.sleep(_ORPHAN_GRACE_S)
        os._exit(1)

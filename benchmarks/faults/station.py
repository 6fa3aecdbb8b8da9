"""The engine in a process of its own, worked from outside so that any part of it can be killed."""

import _thread
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from pulsebooth.app.pipe import Pipe
from pulsebooth.app.station import StationState
from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.core.errors import PulseboothError

PATIENCE_S = 90
_EXIT_S = 30


class StationDiedError(Exception):
    """The engine's process is gone."""


class Station:
    """Leaving it as a context manager closes the engine as Ctrl-C would, and waits for its children."""

    def __init__(self, *, live: bool = False, window: bool = False) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_run, args=(far_end, live, window))
        self._process.start()
        far_end.close()
        self.engine = psutil.Process(self._process.pid)
        self.children: dict[str, psutil.Process] = {}
        self.marks: list[int] = []  # those that were acknowledged
        self.left_behind = 0
        self._ever: set[psutil.Process] = set()
        self._pipe.recv()

    def call(self, method: str, *args: object) -> Any:
        try:
            self._pipe.send((method, args))
            if not self._pipe.poll(PATIENCE_S):
                raise TimeoutError(f"The engine did not answer {method}.")
            answer, pids = self._pipe.recv()
        except EOFError, ConnectionError:
            raise StationDiedError from None
        for name, pid in pids.items():
            with suppress(psutil.NoSuchProcess):
                self.children[name] = psutil.Process(pid)
        self._ever.update(self.children.values())
        if isinstance(answer, PulseboothError):
            raise answer
        return answer

    def until(self, condition: Callable[[StationState], object]) -> StationState:
        start_ns = host_ns()
        while not condition(state := self.call("state")):
            if seconds_since(start_ns) > PATIENCE_S:
                raise TimeoutError(f"The engine is stuck, with alerts {state.alerts}.")
            time.sleep(0.05)
        return state

    def begin(self, streams: dict[str, Any], take: Path) -> None:
        self.call("load_rig", "faults", streams)
        self.until(lambda state: state.ready)
        self.call("start_rig_test", take)

    def keep_marking(self, seconds: float) -> None:
        start_ns = host_ns()
        while seconds_since(start_ns) < seconds:
            self.call("mark", {"type": "probe", "number": len(self.marks)})
            self.marks.append(len(self.marks))
            time.sleep(0.05)

    def finish(self) -> StationState:
        self.call("stop_take")
        return self.until(lambda state: not state.recording)

    def kill(self, name: str) -> None:
        """`name` is a child's, "engine" or "all". All are frozen first, so none sees another die."""
        victims = [self.children.get(name, self.engine)]
        with suppress(psutil.NoSuchProcess):
            if name in ("engine", "all"):
                self.engine.suspend()
                self._ever.update(family := self.engine.children(recursive=True))
                victims += family if name == "all" else []
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for victim in victims:
                with suppress(psutil.NoSuchProcess):
                    act(victim)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pipe.close()
        self._process.join(PATIENCE_S)
        start_ns = host_ns()
        while (alive := [*filter(_runs, {self.engine, *self._ever})]) and seconds_since(start_ns) < _EXIT_S:
            time.sleep(0.1)
        self.left_behind = len(alive)
        for process in alive:
            process.kill()


def _runs(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _run(pipe: Pipe, live: bool, window: bool) -> None:
    from pulsebooth.app.engine.engine import Engine
    from pulsebooth.app.engine.workstation import show_window

    def serve() -> None:
        with suppress(EOFError, OSError):
            while True:
                method, args = pipe.recv()
                try:
                    answer = getattr(engine, method)(*args)
                except PulseboothError as error:
                    answer = error
                pipe.send((answer, {child.name: child.pid for child in multiprocessing.active_children()}))
        if window:
            _thread.interrupt_main()

    os.umask(0o077)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts without it.
    pipe.send("imported")
    with Engine(live=live) as engine, suppress(KeyboardInterrupt):
        if window:
            threading.Thread(target=serve, daemon=True).start()
            show_window(engine)
        else:
            serve()

"""The engine with its window. The window is a child: if it freezes or dies, a new one takes its place."""

import threading
from contextlib import suppress

from pulsebooth.app.engine.child import Child, Failed, end_all
from pulsebooth.app.engine.engine import Engine
from pulsebooth.app.engine.window_child import start_window
from pulsebooth.app.fault_log import explain
from pulsebooth.app.station import StationLink
from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.core.errors import PulseboothError

_START_LIMIT_S = 120
_FREEZE_LIMIT_S = 15
_KILLED = -9


class _Window:
    """One window process, and the thread that answers it."""

    def __init__(self, engine: Engine, child: Child) -> None:
        self.child = child
        self.heard_ns: int | None = None
        self.problem: str | None = None
        self._server = threading.Thread(target=self._serve, args=(engine,), name="window", daemon=True)
        self._server.start()

    @property
    def frozen(self) -> bool:
        if self.heard_ns is None:
            return seconds_since(self.child.started_ns) > _START_LIMIT_S
        return seconds_since(self.heard_ns) > _FREEZE_LIMIT_S

    def end(self) -> None:
        self.child.kill()
        self._server.join()
        end_all([self.child])

    def _serve(self, engine: Engine) -> None:
        with suppress(EOFError, OSError):
            while not isinstance(request := self.child.pipe.recv(), Failed):
                method, args, keywords = request
                self.heard_ns = host_ns()
                try:
                    getattr(StationLink, method)  # Only the link's own methods can be called.
                    answer = getattr(engine, method)(*args, **keywords)
                except Exception as error:
                    answer = PulseboothError(explain(error))
                self.heard_ns = host_ns()
                self.child.pipe.send(answer)
            self.problem = request.problem


def show_window(engine: Engine, early: Child | None = None) -> None:
    """Keep a window open until the operator closes it. The first may have been started `early`."""
    while True:
        window, early = _Window(engine, early or start_window()), None
        try:
            while window.child.alive and not window.frozen:
                window.child.join(0.5)
            exit_code = window.child.exit_code
        finally:
            window.end()
        if exit_code == 0:
            return
        if exit_code == _KILLED:  # From outside, which says nothing of whether a window can open.
            continue
        cannot_start = window.heard_ns is None or (
            window.problem and seconds_since(window.child.started_ns) < 10
        )
        # That is no reason to end an interview, so keep trying while one runs. Ctrl-C still stops the take.
        if cannot_start and not engine.wait_for(lambda state: not state.recording, timeout_s=2).recording:
            raise PulseboothError(window.problem or "The window could not open. Run this on a desktop.")

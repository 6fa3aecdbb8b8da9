"""The engine: it owns the rig and the take, and answers viewers. Its methods are safe from any thread."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pulsebooth.app.engine.child import Child
from pulsebooth.app.engine.interview import Interviews
from pulsebooth.app.engine.lsl import Publisher
from pulsebooth.app.engine.memory import Memory
from pulsebooth.app.engine.recording import Recording
from pulsebooth.app.engine.running_rig import RunningRig
from pulsebooth.app.fault_log import explain
from pulsebooth.app.preflight.signals import is_muted
from pulsebooth.app.rig import load_rig, make_rig
from pulsebooth.app.station import LiveState, StationState
from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import home
from pulsebooth.pipeline.interview.progression import MarkKind
from pulsebooth.pipeline.recording.journal import Event
from pulsebooth.pipeline.recording.manifest import Purpose
from pulsebooth.pipeline.recording.space import seconds_left
from pulsebooth.pipeline.recording.unfinished import recover_unfinished

_TICK_S = 0.1
_DISK_WARNING_S = 300


class Engine:
    """Implements `StationLink`. Leaving it as a context manager finishes the take and ends every child."""

    def __init__(
        self, *, live: bool = True, demo: bool = False, memory: Memory | None = None, lsl: bool = False
    ) -> None:
        # Each child has a core's worth of work at most; thread pools in them would only spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        self._live = live
        self._demo = demo
        self._memory = memory
        self._test_folder = home() / ("demo/rig-tests" if demo else "rig-tests")
        self._lock = threading.RLock()
        self._rig: RunningRig | None = None
        self._take: Recording | None = None
        self._interviews = Interviews(self._start_take, demo=demo)
        self._publisher = Publisher() if lsl else None
        self._disk_left_s: float | None = None
        self._notices: list[str] = []
        self._fault: str | None = None
        self._closed = threading.Event()
        self._recovery = threading.Thread(target=self._recover, name="recovery")
        self._supervisor = threading.Thread(target=self._supervise, name="supervisor", daemon=True)
        self._recovery.start()
        self._supervisor.start()

    def state(self) -> StationState:
        with self._lock:
            rig = self._rig
            return StationState(
                rig=rig.name if rig else None,
                rig_settings=rig.rig.settings() if rig else {},
                streams={name: feed.state() for name, feed in rig.feeds.items()} if rig else {},
                live=rig.analysis.state() if rig and rig.analysis else LiveState(),
                ready=rig is not None and rig.ready,
                take=self._take.state() if self._take else None,
                folder=self._folder,
                disk_left_s=self._disk_left_s,
                buffer_share=rig.buffer_share if rig else 0,
                alerts=tuple(self._alerts()),
                notices=tuple(self._notices),
                demo=self._demo,
                rig_tests=self._test_folder,
                interview=self._interviews.state(),
            )

    def load_rig(self, name: str, streams: dict[str, dict[str, Any]] | None = None) -> None:
        rig = load_rig(name) if streams is None else make_rig(name, streams, Path.cwd())
        with self._lock:
            self._refuse_while_recording()
            self._close_rig()
            self._rig = RunningRig(rig, self._note, live=self._live)
            if self._memory and streams is None:
                self._memory.keep("rig", rig.name)

    def adjust(self, stream: str, settings: dict[str, Any]) -> None:
        with self._lock:
            self._refuse_while_recording()
            if not self._rig or stream not in self._rig.feeds:
                raise PulseboothError(f"The rig has no stream {stream}.")
            self._rig.feeds[stream].adjust(settings)

    def start_rig_test(self, path: Path | None = None, planned_s: float = 0) -> Path:
        path = path or self._test_folder / f"{datetime.now():%Y-%m-%d-%H%M%S}"
        self._start_take(path, "demo" if self._demo else "rig-test", None, planned_s)
        return path

    def open_study(self, folder: Path) -> None:
        with self._lock:
            self._refuse_while_recording()
            study = self._interviews.open_study(folder)
            if self._memory:
                self._memory.keep("study", str(study.folder))

    def start_interview(self, session: str, docked: bool, preflight: dict[str, Any] | None = None) -> Path:
        with self._lock:
            self._refuse_while_recording()
            return self._interviews.start(session, docked, preflight)

    def step_interview(
        self, kind: MarkKind, seen: int, pressed_host_ns: int, rating: int | None = None
    ) -> None:
        with self._lock:
            self._interviews.step(kind, seen, pressed_host_ns, rating)

    def note_interview(self, text: str, pressed_host_ns: int) -> None:
        with self._lock:
            self._interviews.note(text, pressed_host_ns)

    def mark(self, event: Event) -> None:
        with self._lock:
            if not self._take or self._take.phase != "recording":
                raise PulseboothError("Nothing is being recorded, so there is nothing to mark.")
            self._take.mark(event)

    def stop_take(self) -> None:
        with self._lock:
            if self._take:
                self._take.stop()

    def tell(self, notice: str) -> None:
        with self._lock:
            self._notices.append(notice)

    def children(self) -> list[Child]:
        with self._lock:
            return self._rig.children if self._rig else []

    def wait_for(self, condition: Callable[[StationState], object], timeout_s: float) -> StationState:
        """The first state that meets `condition`, or the latest one when the time is up."""
        start_ns = host_ns()
        while not condition(state := self.state()) and (left_s := timeout_s - seconds_since(start_ns)) > 0:
            time.sleep(min(left_s, _TICK_S))
        return state

    def close(self) -> None:
        self.stop_take()
        self.wait_for(lambda state: not state.recording, timeout_s=300)
        self._closed.set()
        self._supervisor.join()
        self._recovery.join()
        with self._lock:
            if self._take:
                self._take.close()
            self._close_rig()
            self._interviews.close()
            if self._publisher:
                self._publisher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _folder(self) -> Path:
        study = self._interviews.study
        if self._take and (self._take.active or not study):
            return self._take.path.parent
        return study.folder if study else self._test_folder

    def _start_take(self, path: Path, purpose: Purpose, session: str | None, planned_s: float) -> Recording:
        with self._lock:
            self._refuse_while_recording()
            if not self._rig or not self._rig.rings:
                raise PulseboothError("No device is running, so there is nothing to record. Check the rig.")
            take = Recording(self._rig, path.absolute(), purpose, session, planned_s)
            if self._take:
                self._take.close()
            self._take = take
            return take

    def _refuse_while_recording(self) -> None:
        if self._take and self._take.active:
            raise PulseboothError("A take is being recorded. Stop it first.")

    def _close_rig(self) -> None:
        if self._rig:
            self._rig.close()
            self._rig = None

    def _note(self, event: Event) -> None:
        if self._take and self._take.phase == "recording":
            self._take.note(event)

    def _alerts(self) -> list[str]:
        rig, take, left_s = self._rig, self._take, self._disk_left_s
        alerts = [self._fault, *((take.problem, take.sync_problem) if take else ())]
        if self._publisher:
            alerts.append(self._publisher.problem)
        if rig:
            alerts += [problem for feed in rig.feeds.values() for problem in (feed.problem, feed.refusal)]
            for name, ring in rig.rings.items():
                if ring.handle.spec.kind == "audio" and is_muted(ring.reader):
                    alerts.append(f"{name} is dead silent. Unmute the microphone, and check its power.")
            if rig.behind:
                alerts.append("The disk or the processor is not keeping up. Close other programs.")
        if take and take.phase == "recording" and left_s is not None and left_s < _DISK_WARNING_S:
            alerts.append(f"The disk has room for {left_s / 60:.1f} more minutes. Then recording will stop.")
        return [alert for alert in alerts if alert]

    def _recover(self) -> None:
        recovered, faults = recover_unfinished()
        for notice in [f"Recovered the interrupted take {path}." for path in recovered] + faults:
            self.tell(notice)

    def _supervise(self) -> None:
        while not self._closed.is_set():
            time.sleep(_TICK_S)  # On portable builds of Python, an Event's timeout follows the wall clock.
            with self._lock:
                try:
                    self._tick()
                    self._fault = None
                except Exception as error:  # Supervision must outlive any one fault, or a take would hang.
                    self._fault = explain(error)

    def _tick(self) -> None:
        take = self._take if self._take and self._take.active else None
        if self._rig:
            self._rig.tick(recording=take is not None)
            specs = [ring.handle.spec for ring in self._rig.rings.values()]
            self._disk_left_s = None
            with suppress(OSError):
                if specs:
                    self._disk_left_s = seconds_left(self._folder, specs, take.elapsed_s if take else 0)
        if self._take:
            self._take.tick(self._disk_left_s)
        if self._publisher:
            handles = {name: ring.handle for name, ring in self._rig.rings.items()} if self._rig else {}
            self._publisher.tick(handles, self._take.state() if self._take else None)
        live_rings = self._rig.analysis.rings if self._rig and self._rig.analysis else {}
        self._interviews.tick({name: ring.reader for name, ring in live_rings.items()})

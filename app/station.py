"""All that a viewer knows of the engine: the state it can poll and the commands it can send."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from pulsebooth.pipeline.core.ring import RingHandle
from pulsebooth.pipeline.derive.answers.vitals import Vitals
from pulsebooth.pipeline.interview.progression import Mark, MarkKind
from pulsebooth.pipeline.recording.journal import Event

StreamStatus = Literal["opening", "running", "down"]
TakePhase = Literal["recording", "finishing", "aligning", "done", "failed"]


@dataclass(frozen=True, slots=True)
class StreamState:
    status: StreamStatus
    problem: str | None  # why it is down, with the remedy
    ring: RingHandle | None  # None until the device has opened once; its spec has the latest settings
    rate_hz: float | None  # measured over the last seconds
    lost: int  # since the rig, or the latest take, started
    adjustable: bool


@dataclass(frozen=True, slots=True)
class LiveState:
    """Live analysis. Its rings are described in `pipeline.signals.live_streams`."""

    status: Literal["off", "starting", "running", "down"] = "off"
    problem: str | None = None
    camera: str | None = None
    rings: dict[str, RingHandle] = field(default_factory=dict)
    analysed_share: float | None = None  # of the camera's recent frames
    locks: dict[str, str] = field(default_factory=dict)  # to the beacon: searching, locked or lost


@dataclass(frozen=True, slots=True)
class TakeState:
    path: Path
    purpose: str
    session: str | None
    phase: TakePhase  # the take can be opened from "aligning" on
    start_host_ns: int
    elapsed_s: float
    marks: tuple[Event, ...]  # what `mark` journalled
    problem: str | None  # why it stopped by itself, or could not be finished

    @property
    def active(self) -> bool:
        return self.phase in ("recording", "finishing")


@dataclass(frozen=True, slots=True)
class InterviewState:
    study: Path | None = None  # the open study's folder
    session: str | None = None  # only while its take records, as are the rest
    docked: bool = False  # One person runs the interview from the live page.
    marks: tuple[Mark, ...] = ()  # of all the session's takes
    vitals: dict[str | None, Vitals] = field(default_factory=dict)  # by question; None is the baseline


@dataclass(frozen=True, slots=True)
class StationState:
    rig: str | None
    rig_settings: dict[str, dict[str, Any]]  # the rig file's `streams` table, with adjustments made since
    streams: dict[str, StreamState]
    live: LiveState
    ready: bool  # every stream runs, and its recorder is waiting
    take: TakeState | None  # the latest
    folder: Path  # whose disk counts: the running take's, else the open study's, else the rig tests'
    disk_left_s: float | None
    buffer_share: float  # how full the fullest ring is, 0 to 1
    alerts: tuple[str, ...]  # what is wrong now
    notices: tuple[str, ...]  # what the engine did by itself
    demo: bool
    rig_tests: Path  # the folder of those recorded from the window
    interview: InterviewState = field(default_factory=InterviewState)

    @property
    def recording(self) -> bool:
        return self.take is not None and self.take.active


class StationLink(Protocol):
    """The engine, or a pipe to it. Every call returns quickly, or raises PulseboothError with the reason."""

    def state(self) -> StationState: ...

    def load_rig(self, name: str, streams: dict[str, dict[str, Any]] | None = None) -> None:
        """Run a built-in rig or a rig file, or else `streams`, which need not be saved yet, under `name`."""

    def adjust(self, stream: str, settings: dict[str, Any]) -> None:
        """Change rig-file keys of an adjustable stream. What the device took shows in a later state."""

    def start_rig_test(self, path: Path | None = None, planned_s: float = 0) -> Path:
        """Start a take with no subject, by default in a new folder in the user's home folder."""

    def open_study(self, folder: Path) -> None:
        """Take a study for this instance, in place of the one that was open."""

    def start_interview(self, session: str, docked: bool, preflight: dict[str, Any] | None = None) -> Path:
        """Start or resume a session of the open study in a new take, if its consent allows that."""

    def step_interview(
        self, kind: MarkKind, seen: int, pressed_host_ns: int, rating: int | None = None
    ) -> None:
        """Journal a step. It is dropped unless `seen` counts the marks so far, notes aside."""

    def note_interview(self, text: str, pressed_host_ns: int) -> None:
        """Mark the moment in the take, and keep the text in the registry."""

    def mark(self, event: Event) -> None:
        """Put an event on the disk in the running take. It needs a `type`; `host_ns` defaults to now."""

    def stop_take(self) -> None:
        """Begin finishing the take; watch `TakeState.phase` for the end. Safe to repeat."""

"""What the engine and its children send each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pulsebooth.pipeline.core.ring import RingHandle
from pulsebooth.pipeline.core.stream import StreamSpec


@dataclass(frozen=True, slots=True)
class Opening:
    """Source: about to open the device, which may take long."""


@dataclass(frozen=True, slots=True)
class Opened:
    """Source: the device streams. The engine answers with a RingHandle, or with Failed."""

    spec: StreamSpec
    adjustable: bool


@dataclass(frozen=True, slots=True)
class Adjust:
    """To a source: new settings. It sends them back with `device` as read back, or with `problem`."""

    settings: dict[str, Any]
    device: dict[str, Any] | None = None
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Record:
    """To a recorder: store this ring in `folder`, numbering its sample `first_seq` as 0."""

    stream: str
    folder: Path
    ring: RingHandle
    first_seq: int


@dataclass(frozen=True, slots=True)
class Finish:
    """To a recorder: store each stream up to its end, then close. It sends this back when done."""

    end_seqs: dict[str, int]


@dataclass(frozen=True, slots=True)
class RecorderBeat:
    next_seqs: dict[str, int]  # the ring's `seq` that each stream has reached
    overruns: dict[str, int]  # samples that were overwritten unread since the last beat


@dataclass(frozen=True, slots=True)
class Watch:
    """To the analysis: the devices' rings, the camera to analyse, and the rings to publish to."""

    rings: dict[str, RingHandle]
    camera: str | None
    live_rings: dict[str, RingHandle]
    recording: bool = False
    paused: bool = False


@dataclass(frozen=True, slots=True)
class AnalysisBeat:
    analysed_share: float | None
    problem: str | None
    locks: dict[str, str]

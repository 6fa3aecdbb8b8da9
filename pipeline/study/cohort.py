"""What is to be analysed: recordings, and the labelled spans in them."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from pulsebooth.pipeline.study.dice import DiceTable


@dataclass(frozen=True, slots=True)
class Span:
    """An answer or a clip: one row of the feature table."""

    id: str
    subject: str | None
    label: str
    start_s: float = -math.inf
    stop_s: float = math.inf
    question_start_s: float | None = None
    called_a_lie: bool | None = None  # by the interviewer
    condition: str = ""  # Only spans of one subject and condition are ranked against each other.


@dataclass(frozen=True, slots=True)
class LabelledRecording:
    path: Path  # absolute: a take, a video, or an OpenFace or py-feat file
    spans: list[Span]
    baseline_s: tuple[float, float] | None = None
    cache: Path | None = None  # the folder for a file's features; a take keeps its own
    fps: float | None = None


@dataclass(frozen=True, slots=True)
class Cohort:
    title: str
    recordings: list[LabelledRecording]
    left_out: dict[str, int] = field(default_factory=dict)  # how many, by what they are
    dice: DiceTable | None = None
    faults: dict[str, str] = field(default_factory=dict)  # what could not be read, and why

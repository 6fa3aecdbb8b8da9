"""Aligning a take to its beacon. The raw stamps stay as they are; `open_take` applies the result."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import soundfile
from filelock import FileLock

from pulsebooth.pipeline.core.alignment import ALIGNMENT_FILE, Alignment, Box, read_alignment
from pulsebooth.pipeline.core.errors import PulseboothError, UsageError
from pulsebooth.pipeline.core.files import replace_text
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.recording.take import Stream, Take, open_take
from pulsebooth.pipeline.signals.sync.streams import align_streams
from pulsebooth.pipeline.signals.sync.timeline import Recorded

REPORT_HEADER = ["Stream", "Sync error", "Offset", "Drift", "Edges", "Note"]


def align_take(
    path: Path, progress: Progress = silent, boxes: Mapping[str, Box | None] | None = None
) -> Alignment:
    """Measure the take's alignment and store it. A take with no beacon gets "not measured".

    `boxes` correct where the beacon is in a camera, or with None have it searched for again. They are kept.
    """
    take = open_take(path)
    take.alignment = None  # Whatever is stored may be damaged, and plays no part.
    for name, box in (boxes or {}).items():
        _check_box(take, name, box)
    take.derived.mkdir(mode=0o700, exist_ok=True)
    with FileLock(take.derived / "alignment.lock"):
        corrected: dict[str, Box | None] = {}
        with suppress(PulseboothError):
            if earlier := read_alignment(path):
                corrected = {name: s.box for name, s in earlier.streams.items() if s.box_corrected}
        corrected.update(boxes or {})
        streams = {name: _recorded(stream) for name, stream in take.streams.items()}
        alignment = align_streams(streams, {name: box for name, box in corrected.items() if box}, progress)
        replace_text(path / ALIGNMENT_FILE, alignment.model_dump_json(indent=1))
    return alignment


def open_aligned(path: Path) -> Take:
    """The take, aligned first if it never was. Where that cannot be done, it keeps its arrival times."""
    if open_take(path).alignment is None:
        with suppress(PulseboothError, OSError):
            align_take(path)
    return open_take(path)


def report_rows(alignment: Alignment) -> list[list[str]]:
    """Each stream's result as text, under REPORT_HEADER."""
    return [
        [
            name,
            stream.summary,
            "" if stream.offset_ms is None else f"{stream.offset_ms:.2f} ms",
            "" if stream.drift_ppm is None else f"{stream.drift_ppm:+.1f} ppm",
            f"{stream.edges_used} of {stream.edges_expected}" if stream.edges_expected else "",
            stream.note,
        ]
        for name, stream in alignment.streams.items()
    ]


def _check_box(take: Take, name: str, box: Box | None) -> None:
    cameras = {video.name: video.spec.shape for video in take.videos}
    if name not in cameras:
        raise UsageError(f"{take.path} has no camera {name}. It has: {', '.join(cameras) or 'none'}.")
    height, width = cameras[name][:2]
    if box and not (0 <= box[0] < box[0] + box[2] <= width and 0 <= box[1] < box[1] + box[3] <= height):
        raise UsageError(
            f"The box does not lie inside {name}'s {width}x{height} frame. Give x,y,width,height."
        )


def _recorded(stream: Stream) -> Recorded:
    def sound(row: int, frames: int) -> Array:
        start = int(stream.paged("wav_frame").at(row))
        try:
            with stream.wav_path.open("rb") as file:
                heard: Array = soundfile.read(file, frames, start, dtype="int16", always_2d=True)[0]
        except OSError, soundfile.SoundFileError:
            raise PulseboothError(
                f"{stream.wav_path} is missing or damaged. Restore it from a backup."
            ) from None
        return heard

    return Recorded(stream.spec, stream.stamps, stream.arrival_s, stream.frame, sound)

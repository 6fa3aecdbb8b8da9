"""Checking a take: every file against its checksum, and every frame, decoded, against its hash."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import checksum
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.stream import UNKNOWN
from pulsebooth.pipeline.recording.manifest import MANIFEST, FileEntry, manifest_is_intact
from pulsebooth.pipeline.recording.tables import table_file
from pulsebooth.pipeline.recording.take import Stream, open_take

_FRAMES_PER_JOB = 128


@dataclass(frozen=True, slots=True)
class StreamCount:
    stored: int
    lost: int | None  # None when the stream's table cannot be read
    lost_by_cause: dict[str, int] = field(default_factory=dict)
    estimated: bool = False  # the device has no counter, or a gap was judged from arrival times


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    fault: str
    frames: list[tuple[int, int]] = field(default_factory=list)  # first and last row of each damaged run

    def __str__(self) -> str:
        runs = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in self.frames)
        return f"{self.file} {self.fault}" + (f"; unreadable frames: {runs}" if runs else "")


@dataclass(frozen=True, slots=True)
class Verification:
    ok: bool  # everything that was stored is intact; samples lost while recording are counted, not faults
    interrupted: bool
    streams: dict[str, StreamCount]
    problems: list[Problem]


def count_stream(stream: Stream) -> StreamCount:
    try:
        gaps = stream.gaps
    except PulseboothError, KeyError:
        return StreamCount(len(stream), None)
    by_cause: Counter[str] = Counter()
    for gap in gaps:
        by_cause[gap.cause] += gap.lost
    uncounted = any((stamps["device_count"] == UNKNOWN).any() for stamps in stream.paged_stamps.pages())
    return StreamCount(len(stream), stream.lost, dict(by_cause), uncounted or any(g.estimated for g in gaps))


def verify(path: Path, progress: Progress = silent) -> Verification:
    take = open_take(path)
    if not manifest_is_intact(path):  # Every other check would rest on it.
        unknown = {name: StreamCount(len(stream), None) for name, stream in take.streams.items()}
        return Verification(False, take.manifest.interrupted, unknown, [Problem(MANIFEST, "was changed")])
    # A damaged table may still be partly readable, but neither its counts nor its hashes can be trusted.
    counts = {
        name: StreamCount(len(stream), None)
        if _file_fault(path / table_file(name), take.manifest.files[table_file(name)])
        else count_stream(stream)
        for name, stream in take.streams.items()
    }
    videos = {
        file: (stream, rows)
        for stream in take.streams.values()
        for file, rows in stream.segment_rows().items()
        if counts[stream.name].lost is not None
    }
    problems = []
    done, total = 0, sum(len(rows) for _, rows in videos.values())
    pool = ThreadPoolExecutor(os.process_cpu_count())
    try:
        # One file's jobs are queued together, so that the disk reads it once.
        jobs = []
        for file, entry in take.manifest.files.items():
            fault = pool.submit(_file_fault, path / file, entry)
            stream, rows = videos.get(file, (None, range(0)))
            parts = [rows[i : i + _FRAMES_PER_JOB] for i in range(0, len(rows), _FRAMES_PER_JOB)]
            jobs.append((file, fault, [(len(p), pool.submit(_damaged, stream, p)) for p in parts if stream]))
        for file, fault, decodes in jobs:
            damaged: list[int] = []
            for frames, decode in decodes:
                damaged += decode.result()
                progress(done := done + frames, total)
            if fault.result() or damaged:
                problems.append(Problem(file, fault.result() or "does not decode", _runs(damaged)))
    finally:
        pool.shutdown(cancel_futures=True)
    return Verification(not problems, take.manifest.interrupted, counts, problems)


def _file_fault(path: Path, entry: FileEntry) -> str | None:
    if not path.is_file():
        return "is missing"
    if (size := path.stat().st_size) != entry.bytes:
        return f"has {size:,} bytes instead of {entry.bytes:,}"
    return None if checksum(path) == entry.xxh3 else "does not match its checksum"


def _damaged(stream: Stream, rows: range) -> list[int]:
    return sorted(set(rows) - {row for row, _ in stream.intact_frames(rows.start, rows.stop)})


def _runs(rows: list[int]) -> list[tuple[int, int]]:
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if rows else []
    return [(int(run[0]), int(run[-1])) for run in runs]

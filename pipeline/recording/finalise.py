"""Finishing a take. Stopping and recovering are this one function, and it can be repeated or interrupted."""

import operator
import os
import shutil
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import soundfile

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import checksum, replacing
from pulsebooth.pipeline.core.gaps import find_gaps_in_parts
from pulsebooth.pipeline.core.locks import LOCK, holding
from pulsebooth.pipeline.core.stream import Array, StreamSpec
from pulsebooth.pipeline.recording import index
from pulsebooth.pipeline.recording.journal import JOURNAL, append_event, read_events
from pulsebooth.pipeline.recording.manifest import (
    FileEntry,
    Manifest,
    Segment,
    StreamEntry,
    intact_manifest,
    read_manifest,
    write_manifest,
)
from pulsebooth.pipeline.recording.tables import (
    events_table,
    table_file,
    to_columns,
    write_parts,
    write_table,
)

RESERVE = "reserve.tmp"
"""Space held while recording, so that a take can be finished on a disk that something else filled."""

_RECORDER_EXIT_S = 15
_WAV_MAX_BYTES = 2**32 - 2**16


def wav_file(stream: str) -> str:
    return f"{stream}/{stream}.wav"


def recover(take: Path) -> Manifest:
    """Finish the take unless it is complete. Raises BusyError if it is being recorded."""
    manifest = read_manifest(take)
    if manifest.state == "complete" and not _working_files(take, manifest):
        return manifest
    with holding(take):
        return finalise(take)


def finalise(take: Path) -> Manifest:
    """Keep what both index and payload confirm, write the tables, and mark the manifest complete last.

    The caller holds the take's lock.
    """
    manifest = intact_manifest(take)
    if manifest.state != "complete":
        (take / RESERVE).unlink(missing_ok=True)
        with ExitStack() as locks:
            for name in manifest.streams:
                # Recorders that outlive the engine are still draining their rings.
                locks.enter_context(holding(take / name, _RECORDER_EXIT_S))
            _complete(take, manifest)
    for path in _working_files(take, manifest):
        path.unlink()
    for name in manifest.streams:
        with suppress(OSError):  # Only the folders of streams that are all table are empty.
            (take / name).rmdir()
    with suppress(OSError):  # Windows removes it when it is released.
        (take / LOCK).unlink()
    return manifest


def _working_files(take: Path, manifest: Manifest) -> list[Path]:
    return [
        path
        for name in manifest.streams
        for pattern in ("*.idx", LOCK)
        for path in (take / name).glob(pattern)
    ]


def _complete(take: Path, manifest: Manifest) -> None:
    events = read_events(take)
    stop = next((event for event in events if event["type"] == "stop"), None)
    end_ns = max([manifest.start_host_ns] + [event["host_ns"] for event in events])
    for name, entry in manifest.streams.items():
        end_ns = max(end_ns, _complete_stream(take, name, entry, manifest.files))
        with suppress(TypeError, KeyError):  # The count is missing after a crash, and may be damaged.
            if (published := operator.index((stop or {})["published"][name])) < 2**62:
                entry.published = max(entry.published, published)
    manifest.interrupted = stop is None
    manifest.end_host_ns = stop["host_ns"] if stop else end_ns
    if not stop and not any(event["type"] == "interrupted" for event in events):
        events.append({"type": "interrupted", "host_ns": end_ns})
        append_event(take, events[-1])
    write_table(take / table_file("events"), events_table(events))
    for file in (JOURNAL, table_file("events")):
        manifest.files[file] = _file_entry(take / file)
    manifest.state = "complete"
    write_manifest(take, manifest)


def _complete_stream(take: Path, name: str, entry: StreamEntry, files: dict[str, FileEntry]) -> int:
    """Write one stream's table, a part at a time so that memory stays flat. Returns its last `host_ns`."""
    spec, last_ns = entry.spec, 0
    entry.stored = 0

    def parts() -> Iterator[Array]:
        yield np.empty(0, index.record_dtype(spec))
        if spec.pixel_format:
            yield from _confirm_videos(take, name, entry, files)
        else:
            for path in index.index_files(take / name):
                yield from index.read_index(path, spec)

    def tables() -> Generator[pa.Table]:
        nonlocal last_ns
        if spec.kind == "audio":
            described = _write_wav(take / wav_file(name), parts, spec)
        else:
            described = ((part["stamp"], _payload_columns(part, spec)) for part in parts())
        for stamps, columns in described:
            entry.stored += len(stamps)
            entry.published = max(entry.published, int(stamps["seq"].max(initial=-1)) + 1)
            last_ns = int(stamps["host_ns"].max(initial=last_ns))
            yield pa.table(to_columns(stamps) | columns)

    with closing(tables()) as made:
        write_parts(take / table_file(name), made)
    for file in [wav_file(name)] * (spec.kind == "audio") + [table_file(name)]:
        files[file] = _file_entry(take / file)
    return last_ns


def _payload_columns(records: Array, spec: StreamSpec) -> dict[str, pa.Array]:
    return {"xxh3": pa.array(records["xxh3"].copy())} if spec.pixel_format else to_columns(records["value"])


def _confirm_videos(
    take: Path, name: str, entry: StreamEntry, files: dict[str, FileEntry]
) -> Iterator[Array]:
    """Cut each video file to its confirmed frames, enter it in the manifest, and yield its records."""
    spec = entry.spec
    for path in index.index_files(take / name):
        records = np.concatenate([np.empty(0, index.record_dtype(spec)), *index.read_index(path, spec)])
        entry.published = max(entry.published, int(records["stamp"]["seq"].max(initial=-1)) + 1)
        video, file = path.with_suffix(".nut"), f"{name}/{path.stem}.nut"
        records = index.confirmed(video, records)
        if len(frames := index.samples_only(records)):
            _cut(video, int(records["end"][-1]))
            entry.segments.append(Segment(file=file, frames=len(frames)))
            files[file] = FileEntry(bytes=records["end"][-1], xxh3=f"{records['file_xxh3'][-1]:016x}")
            yield frames
    for video in (take / name).glob("*.nut"):
        if f"{name}/{video.name}" not in files:
            _cut(video, 0)
            video.unlink()


def _cut(video: Path, length: int) -> None:
    """End a video file at its last confirmed frame, setting the rest aside: it may be the only copy."""
    if not video.exists() or video.stat().st_size <= length:
        return
    # A full disk must not stop the confirmed frames from being saved.
    with (
        suppress(OSError),
        replacing(video.with_suffix(".unconfirmed")) as partial,
        video.open("rb") as source,
        partial.open("wb") as tail,
    ):
        source.seek(length)
        shutil.copyfileobj(source, tail)
    with video.open("rb+") as file:
        file.truncate(length)
        os.fsync(file.fileno())


def _write_wav(
    path: Path, parts: Callable[[], Iterator[Array]], spec: StreamSpec
) -> Iterator[tuple[Array, dict[str, pa.Array]]]:
    """Write the sound with silence for lost blocks. Yields each part's stamps, and where its blocks start."""
    block, channels = spec.shape
    silent_before = Counter[int]()
    for gap in find_gaps_in_parts(((p["stamp"], p["stamp"]["host_ns"]) for p in parts()), spec.rate_hz):
        silent_before[gap.row] += gap.lost
    size = sum(file.stat().st_size for file in index.index_files(path.parent))  # a little over the sound's
    container = "WAV" if size + silent_before.total() * spec.sample_bytes < _WAV_MAX_BYTES else "RF64"
    try:
        with (
            replacing(path) as partial,
            soundfile.SoundFile(
                partial, "w", spec.audio_rate_hz, channels, "PCM_16", format=container
            ) as wav,
        ):
            rows, written = count(), 0
            for part in parts():
                places = np.empty(len(part), np.int64)
                for number, sound in enumerate(part["value"]):
                    for _ in range(silent := silent_before[next(rows)]):
                        wav.write(spec.new_sample())
                    wav.write(sound)
                    places[number], written = (written + silent) * block, written + silent + 1
                yield part["stamp"], {"wav_frame": pa.array(places)}
    except soundfile.SoundFileError, AssertionError:  # soundfile asserts that a write was whole
        raise PulseboothError(f"{path} could not be written. Free some space on its disk.") from None


def _file_entry(path: Path) -> FileEntry:
    return FileEntry(bytes=path.stat().st_size, xxh3=checksum(path))

"""A take as one XDF 1.0 file, the format of Lab Streaming Layer. Time stamps are `t_s`."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import soundfile

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.answers.asked import questions_in
from pulsebooth.pipeline.derive.voice.turns import known_turns
from pulsebooth.pipeline.export.outputs import Output, Tick
from pulsebooth.pipeline.export.tables import (
    all_streams,
    gap_rows,
    has_text,
    joined,
    row_numbers,
    value_columns,
)
from pulsebooth.pipeline.interview.progression import marks_in
from pulsebooth.pipeline.recording.take import Stream, Take

_FILE_HEADER, _STREAM_HEADER, _SAMPLES, _CLOCK_OFFSET, _STREAM_FOOTER = 1, 2, 3, 4, 6
_TYPES = {"camera": "VideoRaw", "thermal": "VideoRaw", "audio": "Audio", "oximeter": "PPG"}
_BLOCKS_A_CHUNK = 64

_Chunk = tuple[int, bytes]
"""A count of samples, and their bytes."""


@dataclass(frozen=True, slots=True)
class _Track:
    name: str
    type: str
    channels: Sequence[str]
    rate_hz: float
    format: str
    span_s: Sequence[float]  # the first and the last time stamp, if there are samples
    chunks: Iterable[_Chunk]


def xdf(take: Take) -> Output:
    def write(path: Path, tick: Tick) -> None:
        tracks = [*(_track(stream) for stream in all_streams(take)), *_annotations(take)]
        with path.open("wb") as file:

            def put(tag: int, *parts: bytes) -> None:
                file.writelines([_length(2 + sum(map(len, parts))), struct.pack("<H", tag), *parts])

            file.write(b"XDF:")
            put(_FILE_HEADER, _info(version="1.0"))
            numbered = [(struct.pack("<I", number), track) for number, track in enumerate(tracks, 1)]
            for number, track in numbered:
                put(_STREAM_HEADER, number, _header(track))
            for number, track in numbered:
                total = 0
                for count, samples in track.chunks:
                    put(_SAMPLES, number, _length(count), samples)
                    total += count
                    tick(min(1, file.tell() / size))
                first_s, last_s = track.span_s or (0, 0)
                # The streams already share a clock, but readers look for offsets.
                for t_s in (first_s, last_s + 1):
                    put(_CLOCK_OFFSET, number, struct.pack("<dd", t_s, 0))
                footer = _info(first_timestamp=first_s, last_timestamp=last_s, sample_count=total)
                put(_STREAM_FOOTER, number, footer)

    size = 1 + sum(len(s) * s.spec.sample_bytes for s in take.streams.values() if not s.spec.pixel_format)
    return Output(write, size)


def _track(stream: Stream) -> _Track:
    spec, channels, t_s = stream.spec, value_columns(stream), stream.paged_t_s
    kind = str(spec.device.get("type") or _TYPES.get(spec.kind, spec.kind))
    rate_hz = spec.rate_hz if spec.rate_hz and spec.kind != "live" else 0
    if spec.kind == "audio":
        channels = [f"channel_{number + 1}" for number in range(spec.shape[1])]
        rate_hz, form, chunks = spec.audio_rate_hz, "int16", _sound(stream)
    elif has_text(stream):
        tables = filter(len, joined(stream, channels, t_s=t_s.pages()))
        form, chunks = "string", (_texts([list(row.values()) for row in t.to_pylist()]) for t in tables)
    else:
        frames = {"frame": row_numbers(stream)} if spec.pixel_format else {}
        tables = filter(len, joined(stream, channels, t_s=t_s.pages(), **frames))
        channels = [*frames, *channels]
        form, chunks = "double64", (_numbers([column.to_numpy() for column in t.columns]) for t in tables)
    span_s = [t_s.at(0), t_s.at(-1)] if len(stream) else []
    return _Track(stream.name, kind, channels, rate_hz, form, span_s, chunks)


def _annotations(take: Take) -> Iterator[_Track]:
    questions, turns = questions_in(take), known_turns(take) or []
    texts: dict[str, list[tuple[float, str]]] = {
        "events": [
            (mark.t_s, f"{mark.kind} {mark.question or ''}".strip()) for mark in marks_in(take.events)
        ],
        "answers": [(t_s, f"{key[:-2]} {q.id}") for q in questions for key, t_s in q.times_s.items()],
        "turns": [
            (t_s, f"{edge} {turn.speaker}")
            for turn in turns
            for edge, t_s in (("turn_start", turn.start_s), ("turn_end", turn.end_s))
        ],
        "gaps": [
            (start_s, f"{name} lost {lost} ({cause}) until {end_s:.6f}")
            for name, start_s, end_s, lost, cause, _ in gap_rows(take)
        ],
    }
    for name, rows in texts.items():
        if rows := sorted(rows, key=lambda row: row[0]):
            yield _Track(name, "Markers", [name], 0, "string", (rows[0][0], rows[-1][0]), [_texts(rows)])


def _numbers(columns: Sequence[Array]) -> _Chunk:
    """From the times, followed by each channel."""
    samples = np.empty(len(columns[0]), [("stamped", "u1"), ("values", "<f8", (len(columns),))])
    samples["stamped"], samples["values"] = 8, np.column_stack(columns)
    return len(samples), samples.tobytes()


def _texts(rows: Sequence[Sequence[object]]) -> _Chunk:
    parts = []
    for t_s, *values in rows:
        parts.append(struct.pack("<Bd", 8, t_s))
        parts += [_length(len(text)) + text for text in (str(value).encode() for value in values)]
    return len(rows), b"".join(parts)


def _sound(stream: Stream) -> Iterator[_Chunk]:
    """The first sample of each block has a time stamp, and readers count on from it."""
    block, channels = stream.spec.shape
    sample = [("stamped", "u1"), ("values", "<i2", (channels,))]
    layout = np.dtype(
        [("stamped", "u1"), ("t_s", "<f8"), ("first", "<i2", (channels,)), ("rest", sample, (block - 1,))]
    )
    with stream.wav_path.open("rb") as file, soundfile.SoundFile(file) as wav:
        for places, t_s in zip(stream.paged("wav_frame").pages(), stream.paged_t_s.pages(), strict=True):
            jumps = np.flatnonzero(np.diff(places) != block) + 1
            for start, stop in pairwise(sorted({*jumps, *range(0, len(t_s), _BLOCKS_A_CHUNK), len(t_s)})):
                wav.seek(places[start])
                sound = wav.read((stop - start) * block, "int16").reshape(stop - start, block, channels)
                blocks = np.zeros(len(sound), layout)
                blocks["stamped"], blocks["t_s"] = 8, t_s[start:stop]
                blocks["first"], blocks["rest"]["values"] = sound[:, 0], sound[:, 1:]
                yield len(blocks) * block, blocks.tobytes()


def _length(value: int) -> bytes:
    return struct.pack("<BI", 4, value)


def _header(track: _Track) -> bytes:
    return _info(
        name=track.name,
        type=track.type,
        channel_count=len(track.channels),
        nominal_srate=track.rate_hz,
        channel_format=track.format,
        source_id=f"pulsebooth-{track.name}",
        desc={
            "channels": {"channel": [{"label": label} for label in track.channels]},
            # Without this, readers space the time stamps evenly, which smears a gap over the whole take.
            "synchronization": {"can_drop_samples": "true"},
        },
    )


def _info(**fields: object) -> bytes:
    def element(tag: str, value: object) -> ElementTree.Element:
        node = ElementTree.Element(tag)
        if isinstance(value, dict):
            for key, inner in value.items():
                node.extend(element(key, item) for item in (inner if isinstance(inner, list) else [inner]))
        else:
            node.text = str(value)
        return node

    return bytes(ElementTree.tostring(element("info", fields), "utf-8", xml_declaration=True))

"""The files of one take in a release. Their times count from the start of its media."""

import gzip
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow.csv

from pulsebooth.pipeline.export.formats import sync_of, turns_or_note
from pulsebooth.pipeline.export.lossless import cameras, matroska, media_start_s
from pulsebooth.pipeline.export.outputs import Output, Outputs, Tick, json_file, table
from pulsebooth.pipeline.export.release import dictionary as columns
from pulsebooth.pipeline.export.sound import aligned_wav, microphones
from pulsebooth.pipeline.export.tables import (
    gap_rows,
    has_text,
    joined,
    lost_before,
    seconds_from,
    value_columns,
)
from pulsebooth.pipeline.recording.take import Stream, Take

_SETTINGS = ("exposure_us", "gain_db", "row_time_us", "kelvin_per_count")
"""All that is told of a device: its other details may hold a serial number, a path or a computer's name."""


def tsv(header: Iterable[str], rows: Iterable[Sequence[object]]) -> Output:
    return table(list(header), rows, separator="\t", missing="n/a")


def run_files(take: Take, answers: Sequence[Mapping[str, Any]], notes: list[str]) -> Outputs:
    """By the part of the name that follows the subject, task and run."""
    start_s = media_start_s(take)

    def spans(rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[object]]:
        return ([round(first - start_s, 4), round(last - first, 4), *rest] for first, last, *rest in rows)

    def turns() -> Iterator[Sequence[object]]:
        yield from ((t.start_s, t.end_s, t.speaker, t.basis) for t in turns_or_note(take, notes))

    gaps = [(first_s, last_s, name, *rest) for name, first_s, last_s, *rest in gap_rows(take)]
    files = {
        "events.tsv": tsv(columns.EVENTS, spans(sorted(_events(take, answers), key=lambda row: row[0]))),
        "turns.tsv": tsv(columns.TURNS, spans(turns())),
        "gaps.tsv": tsv(columns.GAPS, spans(gaps)),
    }
    # A stream of text, such as another program's markers, is free text and stays out.
    physiology = [
        s for s in (*take.of_kind("oximeter"), *take.of_kind("series")) if len(s) and not has_text(s)
    ]
    for stream, label in _labels([*cameras(take), *microphones(take), *physiology]).items():
        spec = stream.spec
        about = {
            "SamplingFrequency": spec.rate_hz,
            "StartTime": next(seconds_from(start_s, stream))[0],
            "Sync": sync_of(take, stream.name),
        }
        about["Settings"] = {key: spec.device[key] for key in _SETTINGS if key in spec.device}
        if spec.pixel_format:
            suffix, extension, data = "video", "mkv", matroska(stream, start_s)
            about["SensorFormat"] = spec.pixel_format
            pages = seconds_from(start_s, stream), lost_before(stream)
            frames = zip(*map(chain.from_iterable, pages), strict=True)
            files[f"recording-{label}_frames.tsv"] = tsv(columns.FRAMES, frames)
        elif spec.kind == "audio":
            suffix, extension, data = "audio", "wav", aligned_wav(stream, start_s, take.duration_s)
            about |= {"SamplingFrequency": spec.audio_rate_hz, "StartTime": 0}
        else:
            suffix, extension, data = "physio", "tsv.gz", _physio(stream, start_s)
            about["Columns"] = [*columns.PHYSIO, *value_columns(stream)]
        files[f"recording-{label}_{suffix}.{extension}"] = data
        files[f"recording-{label}_{suffix}.json"] = json_file(about)
    return files


def _labels(streams: Sequence[Stream]) -> dict[Stream, str]:
    """BIDS allows only letters and digits, which can make two names one."""
    labels: dict[Stream, str] = {}
    for stream in streams:
        label = re.sub("[_-]", "", stream.name)
        while label in labels.values():
            label += "2"
        labels[stream] = label
    return labels


def _events(take: Take, answers: Sequence[Mapping[str, Any]]) -> Iterator[list[Any]]:
    if answers and (rest := answers[0])["baseline_take"] == take.path.name:
        values = {name: rest.get(f"baseline_{name}") for name in columns.FROM_ANSWERS}
        yield [rest["baseline_start_s"], rest["baseline_end_s"], "baseline", *values.values()]
    for row in answers:
        if row["take"] == take.path.name and (asked_s := row["question_start_s"]) is not None:
            about = [row[name] for name in columns.FROM_ANSWERS]
            start_s, end_s = row["answer_start_s"], row["answer_end_s"]
            yield [asked_s, asked_s if start_s is None else start_s, "question", *about]
            if end_s is not None:
                yield [start_s, end_s, "answer", *about]


def _physio(stream: Stream, start_s: float) -> Output:
    def write(path: Path, tick: Tick) -> None:
        added = dict(zip(columns.PHYSIO, [seconds_from(start_s, stream), lost_before(stream)], strict=True))
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", null_string="n/a")
        with gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) as file:
            for page in joined(stream, value_columns(stream), **added):
                pyarrow.csv.write_csv(page, file, options)
                tick(0)

    return Output(write, len(stream) * stream.spec.sample_bytes)

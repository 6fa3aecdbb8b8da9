"""A stream's samples and gaps as flat tables, read a page at a time."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pulsebooth.pipeline.core.sheets import write_csv
from pulsebooth.pipeline.core.stream import STAMP, Array
from pulsebooth.pipeline.export.outputs import Output, Tick
from pulsebooth.pipeline.recording.take import Stream, Take

GAP_COLUMNS = ("stream", "start_s", "end_s", "lost", "cause", "estimated")


def all_streams(take: Take) -> list[Stream]:
    """The devices, and then the results of live analysis."""
    return [*take.streams.values(), *take.of_kind("live")]


def value_columns(stream: Stream) -> list[str]:
    """The fields that hold one value each. Outlines and the like are only in the take's own table."""
    return [name for name in stream.spec.dtype.names or () if not stream.spec.dtype[name].shape]


def has_text(stream: Stream) -> bool:
    return any(stream.spec.dtype[name].kind == "U" for name in value_columns(stream))


def seconds_from(start_s: float, stream: Stream) -> Iterator[Array]:
    """Each row's time, to the microsecond."""
    return ((t_s - start_s).round(6) for t_s in stream.paged_t_s.pages())


def row_numbers(stream: Stream) -> Iterator[Array]:
    return (np.arange(*rows) for rows in pairwise(stream.paged_t_s.bounds))


def lost_before(stream: Stream) -> Iterator[Array]:
    """For each row, how many samples are missing between it and the one before."""
    rows, lost = np.array([(gap.row, gap.lost) for gap in stream.gaps], np.int64).reshape(-1, 2).T
    for start, stop in pairwise(stream.paged_t_s.bounds):
        inside = slice(*np.searchsorted(rows, (start, stop)))
        yield np.bincount(rows[inside] - start, lost[inside], stop - start).astype(np.int64)


def gap_rows(take: Take) -> list[tuple[str, float, float, int, str, bool]]:
    """Under GAP_COLUMNS, in order of time."""
    gaps = ((name, gap) for name, stream in take.streams.items() for gap in stream.gaps)
    return [
        (name, gap.start_s, gap.end_s, gap.lost, gap.cause, gap.estimated)
        for name, gap in sorted(gaps, key=lambda found: found[1].start_s)
    ]


def joined(stream: Stream, stored: list[str], **added: Iterable[Array]) -> Iterator[pa.Table]:
    """Each page of the `added` columns, beside that of the `stored` ones."""
    for page, *columns in zip(stream.pages(stored), *added.values(), strict=True):
        yield pa.table(dict(zip(added, columns, strict=True)) | {name: page[name] for name in stored})


def stream_csv(stream: Stream, **added: Iterable[Array]) -> Output:
    """One row for each sample: its time, what was lost before it, its values and its raw stamp."""
    added = {"t_s": seconds_from(0, stream), **added}
    stored = [*value_columns(stream), *(["wav_frame"] if stream.spec.kind == "audio" else [])]
    if stream.spec.kind != "live":  # Live analysis skips frames by design, which is no loss.
        added["lost_before"] = lost_before(stream)
        stored += STAMP.names or ()

    def write(path: Path, tick: Tick) -> None:
        header, tables = [*added, *stored], joined(stream, stored, **added)
        if has_text(stream):
            write_csv(path, header, (list(row.values()) for table in tables for row in table.to_pylist()))
            return
        with path.open("wb") as file:
            file.write(f"{','.join(header)}\n".encode())
            done = 0
            for table in filter(len, tables):
                pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
                tick((done := done + len(table)) / len(stream))

    return Output(write, len(stream) * 8 * (len(added) + len(stored)))

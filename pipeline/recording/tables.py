"""Between NumPy records and the Parquet tables of a take, where unknown values are null."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import replacing
from pulsebooth.pipeline.core.stream import UNKNOWN, Array
from pulsebooth.pipeline.recording.journal import Event

PAGE_ROWS = 8192
"""The most rows in a row group, which is the least that can be read."""


def table_file(name: str) -> str:
    return f"tables/{name}.parquet"


def to_columns(records: Array) -> dict[str, pa.Array]:
    """A column for each field. A field that is an array becomes a list of its flattened values."""
    columns = {}
    for name in records.dtype.names or ():
        values = np.ascontiguousarray(records[name]).reshape(-1)
        unknown = np.isnan(values) if values.dtype.kind == "f" else values == UNKNOWN
        column = pa.array(values, mask=unknown)
        if shape := records.dtype[name].shape:
            column = pa.FixedSizeListArray.from_arrays(column, int(np.prod(shape)))
        columns[name] = column
    return columns


def to_array(column: pa.ChunkedArray, unknown: float = np.nan) -> Array:
    """Text, or numbers with `unknown` for null. Lists of numbers are flattened.

    Arrow's own `to_numpy` imports pandas if that is installed, which doubles the time to open a take.
    """
    if pa.types.is_string(column.type):
        return np.asarray(column)
    numbers = column.combine_chunks()
    numbers = numbers.flatten() if pa.types.is_fixed_size_list(numbers.type) else numbers
    known = np.from_dlpack(numbers.drop_null())
    if not numbers.null_count:
        return known
    values = np.full(len(numbers), unknown, np.result_type(known, unknown))
    values[np.from_dlpack(numbers.is_valid().cast("uint8")).view(bool)] = known
    return values


def to_records(table: pa.Table, dtype: np.dtype[np.void]) -> Array:
    """The table's columns that `dtype` names, as records, with NaN or UNKNOWN for null."""
    records = np.empty(len(table), dtype)
    for name in dtype.names or ():
        unknown = UNKNOWN if dtype[name].base.kind == "i" else np.nan
        records[name] = to_array(table[name], unknown).reshape(records[name].shape)
    return records


def events_table(events: list[Event]) -> pa.Table:
    details = [{key: value for key, value in e.items() if key not in ("type", "host_ns")} for e in events]
    return pa.table(
        {
            "seq": pa.array(range(len(events)), pa.int64()),
            "host_ns": pa.array([event["host_ns"] for event in events], pa.int64()),
            "type": pa.array([event["type"] for event in events], pa.string()),
            "detail": pa.array(map(json.dumps, details), pa.string()),
        }
    )


def write_table(path: Path, table: pa.Table) -> None:
    write_parts(path, [table])


def write_parts(path: Path, parts: Iterable[pa.Table]) -> None:
    """Write tables of one schema, at least one, as one file."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    parts = iter(parts)
    first = next(parts)
    with (
        replacing(path) as partial,
        pq.ParquetWriter(partial, first.schema, use_dictionary=False, write_page_checksum=True) as file,
    ):
        for part in filter(len, chain([first], parts)):
            file.write_table(part, PAGE_ROWS)


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with _opened(path) as file:
        return file.read(columns)


class TableFile:
    """A table that is read a page, which is a row group, at a time. An empty table has one empty page."""

    def __init__(self, path: Path) -> None:
        self.path = path
        metadata = _metadata(self)
        sizes = [metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)]
        self.bounds = [0, *accumulate(sizes or [0])]

    def page(self, number: int, columns: Sequence[str] | None = None) -> pa.Table:
        with _opened(self.path, _metadata(self)) as file:
            return file.read_row_groups([number] if file.num_row_groups else [], columns, use_threads=False)


@lru_cache(16)  # A release has the tables of a whole study open.
def _metadata(table: TableFile) -> pq.FileMetaData:
    with _opened(table.path) as file:
        return file.metadata


@contextmanager
def _opened(path: Path, metadata: pq.FileMetaData | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(
            path, metadata=metadata, buffer_size=2**16, pre_buffer=False, page_checksum_verification=True
        ) as file:
            yield file
    except OSError, ValueError, pa.ArrowException:
        raise PulseboothError(f"{path} is missing or damaged. Restore it from a backup.") from None

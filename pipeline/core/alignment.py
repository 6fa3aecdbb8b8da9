"""The stored result of aligning a take: for each stream, how its stamps map to the take's clock."""

from bisect import bisect_right
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.stream import Array

ALIGNMENT_FILE = Path("derived", "alignment.json")

Box = tuple[int, int, int, int]
"""x, y, width and height, in the frame's pixels."""
Column = Literal["device_ns", "device_count", "host_ns", "seq"]


class Piece(BaseModel):
    """From row `first_row` on: `t_s = t0_s + slope * (row[column] - origin)`."""

    first_row: int
    column: Column
    origin: int
    t0_s: float
    slope: float


class Residual(BaseModel):
    """How much later than the fit a stream showed the edge at `t_s`."""

    t_s: float
    residual_ms: float
    width_ms: float  # half the time between two frames, if the edge fell between their exposures; else 0
    used: bool


class StreamAlignment(BaseModel):
    pieces: list[Piece]
    status: Literal["measured", "assumed", "not measured", "reference"] = "not measured"
    error_ms: float | None = None  # a bound on the error against the beacon, anywhere in the take
    offset_ms: float | None = None  # from a sample's moment to its earliest arrival
    drift_ppm: float | None = None  # how fast the device's clock runs against the take's
    edges_used: int = 0
    edges_expected: int = 0  # all that the beacon played; a camera's fit needs only some
    box: Box | None = None
    box_corrected: bool = False  # set by the operator, and kept when the take is aligned again
    note: str = ""
    residuals: list[Residual] = []

    @property
    def summary(self) -> str:
        return self.status if self.error_ms is None else f"±{self.error_ms:g} ms"

    def times_s(self, table: Any, first_row: int = 0) -> Array:
        """The aligned time of each of the stream's stamps, or of those from `first_row` on."""
        t_s = np.full(len(table), np.nan)
        first, last = (
            bisect_right(self.pieces, row, key=lambda piece: piece.first_row)
            for row in (first_row, first_row + len(table))
        )
        pieces = self.pieces[max(0, first - 1) : last]
        starts = [max(0, piece.first_row - first_row) for piece in pieces]
        for piece, start, stop in zip(pieces, starts, [*starts[1:], len(table)], strict=False):
            values = np.asarray(table[piece.column][start:stop])
            t_s[start:stop] = piece.t0_s + piece.slope * (values - piece.origin)
        return t_s


class Alignment(BaseModel):
    format_version: Literal[1] = 1
    streams: dict[str, StreamAlignment]

    @property
    def error_ms(self) -> float | None:
        """The bound of the worst measured stream, or None if none was measured."""
        return max((s.error_ms for s in self.streams.values() if s.error_ms is not None), default=None)


def read_alignment(take_path: Path) -> Alignment | None:
    path = take_path / ALIGNMENT_FILE
    try:
        return Alignment.model_validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError:
        raise PulseboothError(
            f"{path} is damaged, or from a newer Pulsebooth. Make it again with: pulsebooth sync {take_path}"
        ) from None

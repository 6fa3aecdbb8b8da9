"""Lost samples, read off the stamps of those that arrived."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pulsebooth.pipeline.core.stream import RESUMED, STAMP, UNKNOWN, Array

Cause = Literal["device", "overrun", "restart", "interrupted"]
"""The device skipped them; the recorder fell behind; a source or recorder was down; the take was cut off."""

SILENT_S = 1.5
"""A regular stream that delivers nothing for this long (and for three periods) has stopped."""

_AHEAD_ROWS = 8192  # to see whether late samples catch up; over a minute of a camera


@dataclass(frozen=True, slots=True)
class Gap:
    row: int  # of the first sample after the gap
    lost: int
    cause: Cause
    estimated: bool  # judged from arrival times, because no counter spans the gap
    start_s: float
    end_s: float


def silence_limit_s(rate_hz: float) -> float:
    return max(SILENT_S, 3 / rate_hz)


def find_gaps(stamps: Array, rate_hz: float | None, t_s: Array) -> list[Gap]:
    """The gaps between consecutive STAMP records, whose times are `t_s`."""
    if len(stamps) < 2:
        return []
    steps = np.diff(stamps["seq"])
    elapsed_s = np.diff(stamps["host_ns"]) / 1e9
    has_count = stamps["device_count"] != UNKNOWN
    counts = np.diff(stamps["device_count"])
    reopened = np.diff(stamps["epoch"]) != 0
    counted = has_count[1:] & has_count[:-1]
    unpublished = np.zeros_like(steps)
    if rate_hz:
        # A counter that runs on through a restart is believed only if it agrees with the time that passed.
        counted &= ~reopened | ((counts > 0) & (np.abs(counts / rate_hz - elapsed_s) < 0.5))
        late = ~counted & (elapsed_s * rate_hz - steps > np.where(reopened, 0.5, 1.5))
        for step in map(int, np.flatnonzero(late)):
            unpublished[step] = _missing_by_time(stamps, step, rate_hz, bool(reopened[step]))
    else:
        counted &= ~reopened
    unpublished = np.where(counted, counts - steps, unpublished)

    gaps = []
    for step in map(int, np.flatnonzero((steps > 1) | (unpublished > 0))):
        span_s = float(t_s[step]), float(t_s[step + 1])
        if steps[step] > 1:
            cause: Cause = "restart" if stamps["flags"][step + 1] & RESUMED else "overrun"
            gaps.append(Gap(step + 1, int(steps[step]) - 1, cause, False, *span_s))
        if unpublished[step] > 0:
            cause = "restart" if reopened[step] else "device"
            gaps.append(Gap(step + 1, int(unpublished[step]), cause, not counted[step], *span_s))
    return gaps


def find_gaps_in_parts(parts: Iterable[tuple[Array, Array]], rate_hz: float | None) -> list[Gap]:
    """The gaps in a long stream, whose stamps and their times come a part at a time."""
    gaps: list[Gap] = []
    first_row, stamps, t_s = 0, np.empty(0, STAMP), np.empty(0)

    def settle(last_row: int) -> None:
        found = find_gaps(stamps, rate_hz, t_s)
        gaps.extend(replace(gap, row=first_row + gap.row) for gap in found if gap.row <= last_row)

    for more_stamps, more_t_s in parts:
        stamps, t_s = np.concatenate([stamps, more_stamps]), np.concatenate([t_s, more_t_s])
        if (done := len(stamps) - _AHEAD_ROWS) > 2 * _AHEAD_ROWS:
            settle(done)
            first_row, stamps, t_s = first_row + done, stamps[done:], t_s[done:]
    settle(len(stamps))
    return gaps


def _missing_by_time(stamps: Array, row: int, rate_hz: float, reopened: bool) -> int:
    """How many samples never came after `row`. Late ones are no loss: they catch up in a burst."""
    silent_s = (stamps["host_ns"][row + 1] - stamps["host_ns"][row]) / 1e9
    after = stamps[row + 1 : row + 2 + (0 if reopened else round((silent_s + 1) * rate_hz))]
    late = (after["host_ns"] - stamps["host_ns"][row]) / 1e9 * rate_hz - (after["seq"] - stamps["seq"][row])
    missing = round(float(late.min()))
    return missing if reopened or missing > 1 else 0

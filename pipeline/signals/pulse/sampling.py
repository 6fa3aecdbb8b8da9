"""Samples at their real times, put on an even grid."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pulsebooth.pipeline.core.stream import Array

Floats = NDArray[np.float64]

MAX_BRIDGE_S = 0.25
"""Lost samples are bridged up to this long, which is most of the fastest heartbeat."""
_AT_ONCE = 200_000  # values


def resample(t_s: Floats, values: Array, grid_s: Floats, rate_hz: float) -> Floats:
    """The mean of `values` (samples, ...) over the 1 / `rate_hz` around each time of the even `grid_s`.

    Every sample counts, so a fast camera's noise averages out. NaN in gaps. `t_s` must rise.
    """
    columns = values.reshape(len(t_s), -1)
    means = np.full((len(grid_s), columns.shape[1]), np.nan)
    edges_s = np.append(grid_s, grid_s[-1] + 1 / rate_hz) - 0.5 / rate_hz
    known = np.isfinite(columns)
    for rows, which in _columns_by_gaps(known):
        if rows.sum() > 1:
            means[:, which] = _interval_means(t_s[rows], columns[:, which][rows].astype(float), edges_s)
    return means.reshape(len(grid_s), *values.shape[1:])


def interpolate(at: Array, places: Array, columns: Array) -> Floats:
    """`np.interp` for each of `columns`, which has a row for each of `places`. It bridges any gap."""
    return np.column_stack([np.interp(at, places, column) for column in columns.T])


def rising(t_s: Floats, values: Array) -> tuple[Floats, Array]:
    """The samples in order of time, without those whose time is unknown or repeats an earlier one."""
    timed = np.flatnonzero(np.isfinite(t_s))
    times, first = np.unique(t_s[timed], return_index=True)
    return times, values[timed[first]]


def is_mono(skin: Floats, axis: int = -1) -> bool:
    """Whether the colours along `axis` are one channel, or three equal ones."""
    channels = np.moveaxis(skin, axis, 0)
    return np.array_equal(channels[1:], channels[:-1], equal_nan=True)


def even_grid(t_s: Floats, rate_hz: float) -> Floats:
    return np.asarray(t_s[0] + np.arange(round((t_s[-1] - t_s[0]) * rate_hz) + 1) / rate_hz)


def _columns_by_gaps(known: NDArray[np.bool_]) -> Iterator[tuple[NDArray[np.bool_], list[int]]]:
    """Columns with the same gaps, a few at a time if they are long, with the rows that they have."""
    groups: dict[bytes, list[int]] = {}
    for column, rows in enumerate(known.T):
        groups.setdefault(rows.tobytes(), []).append(column)
    most = 1 + _AT_ONCE // len(known)
    for which in groups.values():
        for start in range(0, len(which), most):
            yield known[:, which[0]], which[start : start + most]


def _interval_means(t_s: Floats, columns: Floats, edges_s: Floats) -> Floats:
    """Integrate the straight lines between samples, except across gaps."""
    bridged = (np.diff(t_s) <= MAX_BRIDGE_S)[:, None]
    # A column of ones measures how much of each interval is covered.
    heights = np.column_stack([np.ones(len(t_s)), columns - columns[0]])
    steps_s = np.diff(t_s)[:, None]
    areas = bridged * steps_s * (heights[1:] + heights[:-1]) / 2
    before = np.clip(np.searchsorted(t_s, edges_s) - 1, 0, len(t_s) - 2)
    into_s = np.clip((edges_s - t_s[before])[:, None], 0, steps_s[before])
    rise = (heights[before + 1] - heights[before]) * into_s / steps_s[before]
    partial = bridged[before] * into_s * (heights[before] + rise / 2)
    sums = np.diff((np.cumsum(areas, axis=0) - areas)[before] + partial, axis=0)
    covered_s = np.where(sums[:, :1] > 0.01 * (edges_s[1] - edges_s[0]), sums[:, :1], np.nan)
    return np.asarray(columns[0] + sums[:, 1:] / covered_s)

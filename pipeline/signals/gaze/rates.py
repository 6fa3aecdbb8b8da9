"""Rates that count only the time in which events could have been seen."""

import math

import numpy as np

from pulsebooth.pipeline.core.stream import Array

_BRIDGED_INTERVALS = 2.5  # One lost frame hides nothing.
_BRIDGED_S = (0.04, 0.15)
_ENOUGH_S = 1.0


def valid_steps(t_s: Array, values: Array) -> Array:
    """For each pair of neighbouring samples: both are known, and no gap lies between them."""
    intervals_s = np.diff(t_s)
    known = np.isfinite(values)
    steps = known[:-1] & known[1:] & (intervals_s > 0)
    if not steps.any():
        return np.asarray(steps)
    longest_s = np.clip(_BRIDGED_INTERVALS * np.median(intervals_s[steps]), *_BRIDGED_S)
    return np.asarray(steps & (intervals_s <= longest_s))


def valid_time_s(t_s: Array, values: Array, start_s: float = -math.inf, stop_s: float = math.inf) -> float:
    """How long `values` was known without a break, within the span."""
    return float(np.diff(np.clip(t_s, start_s, stop_s))[valid_steps(t_s, values)].sum())


def rate_per_s(
    onsets_s: Array, t_s: Array, values: Array, start_s: float = -math.inf, stop_s: float = math.inf
) -> float:
    """The events that begin in the span, over its valid time. NaN if it has too little."""
    count = np.count_nonzero((onsets_s >= start_s) & (onsets_s < stop_s))
    return rate_over(int(count), valid_time_s(t_s, values, start_s, stop_s), stop_s - start_s)


def rate_over(events: int, valid_s: float, span_s: float) -> float:
    """NaN if the valid time is under a second and under half the span: one event would be a huge rate."""
    return events / valid_s if valid_s and valid_s >= min(_ENOUGH_S, span_s / 2) else math.nan


def runs(flags: Array) -> tuple[Array, Array]:
    """Where each run of True starts, and the index just after it."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]

"""Blinks in a trace of eye openness."""

import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.gaze.rates import runs
from pulsebooth.pipeline.signals.gaze.records import BLINK

SHUT_BELOW, OPEN_ABOVE = 0.55, 0.7
MAX_BLINK_S = 0.7
"""Eyes that stay shut for longer are resting or looking down."""
_HALF_BLINK_S, _HALF_BLINK_DEPTH = 0.15, 0.2
"""Lids that fall this far in this time, and rise as fast, are blinking and not following the gaze."""


def find_blinks(t_s: Array, eye_open: Array) -> Array:
    """BLINK records, each from the last sample with open eyes to the next one."""
    firsts, stops = runs(~(eye_open > OPEN_ABOVE))
    blinks = [
        (t_s[first - 1], t_s[stop])
        for first, stop in zip(firsts, stops, strict=True)
        if first > 0
        and stop < len(t_s)
        and t_s[stop] - t_s[first - 1] <= MAX_BLINK_S
        and (eye_open[first:stop] < SHUT_BELOW).any()
    ]
    return np.array(blinks, BLINK)


def lids_down(t_s: Array, eye_open: Array) -> Array:
    """Where the lids spoil the measured gaze: in shut eyes, and in half blinks."""
    down = eye_open < SHUT_BELOW
    for first, stop in zip(*runs(eye_open < OPEN_ABOVE), strict=True):
        lowest = first + eye_open[first:stop].argmin()
        start, end = np.searchsorted(t_s, t_s[lowest] + np.array([-_HALF_BLINK_S, _HALF_BLINK_S]))
        recovered = eye_open[lowest] + _HALF_BLINK_DEPTH
        if (eye_open[start:first] > recovered).any() and (eye_open[stop:end] > recovered).any():
            down[first:stop] = True
    return down

"""Saccades as they happen, from the same detector that reads files."""

import math
from collections import deque

import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.gaze.rates import valid_time_s
from pulsebooth.pipeline.signals.gaze.records import SACCADE
from pulsebooth.pipeline.signals.gaze.saccades import find_saccades
from pulsebooth.pipeline.signals.gaze.steps import CAMERA, Limits

_HISTORY = 4096  # samples: over _RATE_S at 120 fps
_CONTEXT_S = 3.0
_RATE_S, _MIN_RATE_S = 30.0, 3.0
_WAIT_S = 0.05  # after a saccade, to see that no blink follows and that the eye has come to rest
_STALE_S = 0.2
_PERIOD_S = 0.06  # between searches, unless a saccade falls due sooner


class LiveSaccades:
    """Reports each saccade once, as soon as it is clear that no blink follows it."""

    def __init__(self, limits: Limits = CAMERA) -> None:
        self._limits = limits
        self._samples = np.full((3, _HISTORY), np.nan)
        self._samples[0] = -math.inf
        self._onsets_s: deque[float] = deque(maxlen=_HISTORY)
        self._next_search_s = self._reported_s = -math.inf

    def push(self, t_s: float, yaw_deg: float, pitch_deg: float) -> Array:
        """Add a frame's gaze, NaN if unknown. Returns the SACCADE records that it completes."""
        self._samples[:, :-1] = self._samples[:, 1:]
        self._samples[:, -1] = t_s, yaw_deg, pitch_deg
        if t_s < self._next_search_s or not self._has_moved(t_s):
            return np.empty(0, SACCADE)
        times_s, yaws_deg, pitches_deg = self._last(_CONTEXT_S)
        found = find_saccades(times_s, yaws_deg, pitches_deg, limits=self._limits)
        found = found[(found["onset_s"] > self._reported_s) & (found["offset_s"] > t_s - _STALE_S)]
        due_s = found["offset_s"] + _WAIT_S
        self._next_search_s = due_s[due_s > t_s].min(initial=t_s + _PERIOD_S)
        new = found[due_s <= t_s]
        if len(new):
            self._reported_s = new["offset_s"][-1]
            self._onsets_s.extend(new["onset_s"])
        return np.asarray(new)

    @property
    def rate_per_min(self) -> float | None:
        """Over the valid time of the last 30 seconds; None until there is enough of it."""
        t_s, yaw_deg, _ = self._last(_RATE_S)
        if (valid_s := valid_time_s(t_s, yaw_deg)) < _MIN_RATE_S:
            return None
        return 60 * int(np.count_nonzero(np.array(self._onsets_s) >= t_s[0])) / valid_s

    def _has_moved(self, t_s: float) -> bool:
        """Whether a saccade could be due. A search costs far more than this look."""
        recent = self._last(_STALE_S)
        due = recent[1:, (recent[0] >= self._reported_s) & (recent[0] <= t_s - _WAIT_S)]
        spread = np.fmax.reduce(due, axis=1, initial=np.nan) - np.fmin.reduce(due, axis=1, initial=np.nan)
        return math.hypot(*spread) >= self._limits.least_deg

    def _last(self, seconds: float) -> Array:
        t_s = self._samples[0]
        return self._samples[:, np.searchsorted(t_s, t_s[-1] - seconds, "right") :]

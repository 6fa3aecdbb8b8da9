"""The heart rate as it happens, from past frames only."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pulsebooth.pipeline.signals.pulse.sampling import Floats, resample
from pulsebooth.pipeline.signals.pulse.segments import analyse, join
from pulsebooth.pipeline.signals.pulse.spectra import GRID_HZ, HOP, SEGMENT
from pulsebooth.pipeline.signals.pulse.tracking import Course, RateTracker

LIVE_WINDOW_S = 12
"""Longer is steadier, but a change shows only once it fills half of the window."""
WAVE_HZ = GRID_HZ
WAVE_SAMPLES = 10 * WAVE_HZ

_BLOCK = HOP // 2
_BLOCK_S = _BLOCK / GRID_HZ
_ABSENT = 2 * GRID_HZ
"""The rate goes after this many samples without a face, although the window still holds a pulse."""


@dataclass(frozen=True, slots=True)
class Reading:
    t_s: float
    hr_bpm: float  # NaN when not trusted
    quality: float  # 0 to 1
    wave: NDArray[np.float32]  # WAVE_SAMPLES up to `t_s`, of about unit size; NaN without a face


class LivePulse:
    """Give it every analysed frame, with or without a face. Memory and cost do not grow with time."""

    def __init__(self, window_s: float = LIVE_WINDOW_S) -> None:
        self._window = round(window_s * GRID_HZ)
        self._frames: list[tuple[float, *tuple[Floats, ...]]] = []

    def add(
        self, t_s: float, skin: ArrayLike, box: ArrayLike = (np.nan,) * 4, room: ArrayLike = (np.nan,)
    ) -> Reading | None:
        """Take one frame's values, as `methods.heart_rate` describes them. Gives four readings a second."""
        values = [np.array(part, float) for part in (skin, box, room)]
        if not self._frames or abs(t_s - self._frames[-1][0]) > SEGMENT / GRID_HZ:
            self._restart(t_s, values)
        elif t_s <= self._frames[-1][0]:
            return None
        self._frames.append((t_s, *values))
        reading = None
        while t_s >= self._start_s + (self._blocks + 1) * _BLOCK_S:
            reading = self._advance()
        return reading

    def _restart(self, t_s: float, values: list[Floats]) -> None:
        self._frames = []
        self._start_s, self._blocks = t_s, 0
        self._segments = [np.full((1, *part.shape, SEGMENT), np.nan) for part in values]
        self._waves: deque[Floats] = deque(maxlen=max(self._window, WAVE_SAMPLES) // _BLOCK)
        self._tracker = RateTracker()
        self._rate = np.nan, 0.0

    def _advance(self) -> Reading:
        grid_s = self._start_s + self._blocks * _BLOCK_S + (np.arange(_BLOCK) + 0.5) / GRID_HZ
        self._blocks += 1
        end_s = self._start_s + self._blocks * _BLOCK_S
        times, *traces = map(np.array, zip(*self._frames, strict=True))
        del self._frames[: np.searchsorted(times, end_s, "right") - 1]
        for segment, values in zip(self._segments, traces, strict=True):
            segment[..., :-_BLOCK] = segment[..., _BLOCK:]
            segment[..., -_BLOCK:] = np.moveaxis(resample(times, values, grid_s, GRID_HZ), 0, -1)
        waves, evidence = analyse(*self._segments)
        self._waves.append(waves[0])
        wave = join(np.array(self._waves), _BLOCK)[-self._blocks * _BLOCK :]
        if self._blocks * _BLOCK % HOP == 0 and self._blocks * _BLOCK >= SEGMENT // 2:
            now = Course.of(self._tracker.add(evidence[0])[None], evidence)
            self._rate = now.read(wave[-self._window :])
        if np.isnan(wave[-_ABSENT:]).all():
            self._rate = np.nan, 0.0
        shown = np.concatenate([np.full(WAVE_SAMPLES, np.nan), wave], dtype=np.float32)[-WAVE_SAMPLES:]
        return Reading(end_s, *self._rate, shown)

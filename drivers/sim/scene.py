"""The truth: everything in the booth as a function of scene time, the seconds since the rig started."""

import math
import random

import numpy as np
from numpy.typing import ArrayLike

from pulsebooth.drivers.sim.options import SceneOptions
from pulsebooth.drivers.sim.script import ACT_S, BLINK_S, SYLLABLE_S, Act, Blink, Gaze, Saccade, Turn, act
from pulsebooth.pipeline.core import beacon
from pulsebooth.pipeline.core.stream import Array

BREATH_S = 4.3
FINGER_DELAY_S = 0.06
"""The pulse reaches the finger this long after the face."""
MICROPHONE_DISTANCE_M = 0.6
"""From the beacon's buzzer."""

_RATE_SWINGS = ((2.5, 95.0), (1.0, BREATH_S))  # bpm, period
_PULSE_HARMONICS = ((0.43, 0.0), (0.17, -0.45), (0.06, -1.1))  # size, phase


class Scene:
    """Methods take one scene time and give one value; `numpy.vectorize` turns them into series."""

    def __init__(self, options: SceneOptions | None = None) -> None:
        self.options = options or SceneOptions()
        dice = random.Random(f"scene {self.options.seed}")
        self._phases = [dice.uniform(0, math.tau) for _ in range(6)]
        self.beacon_phase_s = dice.uniform(1, beacon.CYCLE_S)
        self.beacon_rate = 1 + self.options.beacon_drift_ppm / 1e6

    def beats(self, t_s: float) -> float:
        """The heart's running count of beats."""
        swings = sum(
            bpm * period_s / math.tau * math.sin(math.tau * t_s / period_s + phase)
            for (bpm, period_s), phase in zip(_RATE_SWINGS, self._phases, strict=False)
        )
        return (self.options.heart_rate_bpm * t_s + swings) / 60

    def heart_rate_bpm(self, t_s: float, window_s: float = 0.01) -> float:
        """The mean rate over the window whose centre is `t_s`."""
        return 60 * (self.beats(t_s + window_s / 2) - self.beats(t_s - window_s / 2)) / window_s

    def pulse(self, t_s: float) -> float:
        """Blood volume in the face, with zero mean and about 1 from trough to peak."""
        angle = math.tau * self.beats(t_s)
        return sum(size * math.sin(n * angle + phase) for n, (size, phase) in enumerate(_PULSE_HARMONICS, 1))

    def spo2_pct(self, t_s: float) -> float:
        return 97.6 + 0.8 * math.sin(t_s / 21 + self._phases[0])

    def breath(self, t_s: float) -> float:
        """From -1 breathing in to 1 breathing out."""
        return -math.cos(math.tau * t_s / BREATH_S + self._phases[1])

    def head_mm(self, t_s: float) -> tuple[float, float]:
        """How far the head is to the picture's right, and down. Neither exceeds `head_motion_mm`."""
        a, b, c, d = self._phases[2:]
        right = 0.7 * math.sin(0.57 * t_s + a) + 0.3 * math.sin(1.71 * t_s + b)
        down = 0.3 * math.sin(0.43 * t_s + c) + 0.1 * math.sin(2.3 * t_s + d) + 0.2 * self.breath(t_s)
        return self.options.head_motion_mm * right, self.options.head_motion_mm * down

    def gaze_deg(self, t_s: float) -> Gaze:
        begun = (s for s in reversed(self._act(t_s).saccades) if s.onset_s <= t_s)
        return saccade.gaze_deg(t_s) if (saccade := next(begun, None)) else (0.0, 0.0)

    def eyes_open(self, t_s: float) -> float:
        """From 0, shut, to 1. Lids fall faster than they rise."""
        for blink in self._act(t_s).blinks:
            if 0 <= (u := (t_s - blink.onset_s) / BLINK_S) < 1:
                return max(0.0, 1 - 1.15 * math.sin(math.pi * u**0.7) ** 2)
        return 1.0

    def mouth_open(self, t_s: float) -> float:
        """From 0, shut, to 1."""
        for turn in self._act(t_s).turns:
            number, u = divmod((t_s - turn.onset_s) / SYLLABLE_S, 1)
            if turn.speaker == "subject" and 0 <= number < len(turn.syllables):
                return (0.5 + turn.syllables[int(number)] % 3 / 4) * math.sin(math.pi * u) ** 2
        return 0.0

    def saccades(self, start_s: float, stop_s: float) -> list[Saccade]:
        return _overlapping([e for a in self._acts(start_s, stop_s) for e in a.saccades], start_s, stop_s)

    def blinks(self, start_s: float, stop_s: float) -> list[Blink]:
        return _overlapping([e for a in self._acts(start_s, stop_s) for e in a.blinks], start_s, stop_s)

    def turns(self, start_s: float, stop_s: float) -> list[Turn]:
        return _overlapping([e for a in self._acts(start_s, stop_s) for e in a.turns], start_s, stop_s)

    def pattern_s(self, t_s: ArrayLike) -> Array:
        """The beacon's pattern time, without wrapping."""
        return np.asarray(self.beacon_phase_s + self.beacon_rate * np.asarray(t_s))

    def edge_s(self, edge: int) -> float:
        """The scene time of a beacon edge."""
        return (float(beacon.edge_time_s(edge)) - self.beacon_phase_s) / self.beacon_rate

    def last_edge(self, t_s: float) -> int:
        return int(beacon.last_edge(self.pattern_s(t_s)))

    def _act(self, t_s: float) -> Act:
        return act(self.options.seed, int(t_s // ACT_S))

    def _acts(self, start_s: float, stop_s: float) -> list[Act]:
        return [act(self.options.seed, n) for n in range(int(start_s // ACT_S), int(stop_s // ACT_S) + 1)]


def _overlapping[Event: (Saccade, Blink, Turn)](
    events: list[Event], start_s: float, stop_s: float
) -> list[Event]:
    return [event for event in events if event.offset_s > start_s and event.onset_s < stop_s]

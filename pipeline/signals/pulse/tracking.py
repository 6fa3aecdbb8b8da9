"""The most likely course of the heart rate (Viterbi), and whether there is a pulse at all."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pulsebooth.pipeline.signals.pulse.rates import spectrum
from pulsebooth.pipeline.signals.pulse.sampling import Floats
from pulsebooth.pipeline.signals.pulse.segments import BPM
from pulsebooth.pipeline.signals.pulse.spectra import GRID_HZ, HOP

_CHANGE_BPM = np.abs(BPM[:, None] - BPM)
_GLIDE_COST = 0.3 * _CHANGE_BPM**2
_JUMP_COST = 12 + 0.1 * _CHANGE_BPM
"""From one segment to the next the course glides, or, if it went astray, jumps."""
_MOVE_COST = np.minimum(_GLIDE_COST, _JUMP_COST)
_STATES = np.arange(len(BPM))
_NEUTRAL = 0.82
"""Support that speaks neither way. The best course through a minute of pure noise has 0.62 +- 0.07."""
_MOST = 2.5
"""The most that one segment says for a pulse, so that even the clearest must last over two seconds."""
_SWITCH = 11.0
"""The cost of a pulse appearing or vanishing."""
_RARITY = (120, 160), (0, 4)
"""Between these rates a further cost sets in, because the heart of a seated person seldom races."""
_RECENT = 4 * GRID_HZ // HOP
_FADED = 0.75
"""Support that pure noise seldom keeps up."""
_NEAR_BPM = 2.0
_SHARPNESS = 20


@dataclass(frozen=True, slots=True)
class Stretch:
    """A part of the course without a jump, with one value for each segment."""

    bpm: Floats
    support: Floats  # the evidence for `bpm`, less the cost of gliding there
    presence: Floats  # from 0 to 1, how surely there is a pulse

    def read(self, wave: Floats, near: slice, presence: float) -> tuple[float, float]:
        """The rate (NaN if not trusted) and quality of one window, which has the segments `near`.

        The rate is the highest peak of the window's own spectrum among the rates that the course visits.
        Two peaks of much the same height give a rate between them, or one lost frame could flip it.
        """
        if np.isfinite(wave).mean() < 0.5:
            return np.nan, 0.0
        quality = presence * float(1 - np.exp(-max(self.support[near].mean(), 0) / _NEUTRAL))
        if presence < 0.5:
            return np.nan, quality
        bpm, power = spectrum(wave, GRID_HZ)
        visited = (bpm >= self.bpm[near].min() - _NEAR_BPM) & (bpm <= self.bpm[near].max() + _NEAR_BPM)
        likely = (power[visited] / power[visited].max()) ** _SHARPNESS
        return float(np.average(bpm[visited], weights=likely)), quality

    def read_end(self, wave: Floats) -> tuple[float, float]:
        """As `read`, of the latest window. No later segment can vouch for it, so the pulse must show now."""
        recent = slice(-_RECENT, None)
        return self.read(wave, recent, self.presence[-1] * (self.support[recent].mean() > _FADED))


class RateTracker:
    """Follows the evidence of one segment after another, remembering the last `memory` of them."""

    def __init__(self, memory: int | None = None) -> None:
        self._totals = np.zeros(len(BPM))
        self._steps: deque[tuple[Floats, NDArray[np.intp]]] = deque(maxlen=memory)

    def add(self, evidence: Floats) -> None:
        arrivals = self._totals - _MOVE_COST
        origins = arrivals.argmax(axis=1)
        self._totals = arrivals[_STATES, origins] + evidence
        self._totals -= self._totals.max()
        self._steps.append((evidence, origins))

    def course(self) -> list[Stretch]:
        """The best course through the remembered segments. Each stretch has to earn its own trust."""
        states = [self._totals.argmax()]
        for _, origins in reversed(self._steps):
            states.append(origins[states[-1]])
        path = np.array(states[::-1])
        moves = path[1:], path[:-1]
        jumped = _GLIDE_COST[moves] > _JUMP_COST[moves]
        found = np.array(
            [evidence[state] for (evidence, _), state in zip(self._steps, path[1:], strict=True)]
        )
        columns = np.array([BPM[path[1:]], found - _GLIDE_COST[moves] * ~jumped])
        parts = np.split(columns, np.flatnonzero(jumped[1:]) + 1, axis=1)
        return [Stretch(bpm, support, _presence(bpm, support)) for bpm, support in parts]


def _presence(bpm: Floats, support: Floats) -> Floats:
    """A weak pulse is believed once it has lasted long; a strong one within seconds."""
    votes = np.minimum(support - _NEUTRAL, _MOST)
    odds = _carried(votes) + votes + _carried(votes[::-1])[::-1] - np.interp(bpm, *_RARITY)
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 4))


def _carried(votes: Floats) -> Floats:
    """What the votes before each one say about it."""
    odds = [-_SWITCH / 2]
    for vote in votes[:-1].tolist():
        odds.append(min(max(odds[-1] + vote, -_SWITCH), _SWITCH))
    return np.array(odds)

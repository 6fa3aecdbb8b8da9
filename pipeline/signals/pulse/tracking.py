"""The course of the heart rate, and whether there is a pulse at all, by a hidden Markov model.

In each segment the pulse is absent, or is faint or clear at one rate. Summing over every course, rather than
taking the best, is what tells a faint pulse from noise: noise has one good course too, but few beside it.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pulsebooth.pipeline.signals.pulse.rates import spectrum
from pulsebooth.pipeline.signals.pulse.sampling import Floats
from pulsebooth.pipeline.signals.pulse.segments import BPM
from pulsebooth.pipeline.signals.pulse.spectra import GRID_HZ


class _Strength(NamedTuple):
    gain: float  # of the log odds for each unit of evidence; under 1, because segments overlap
    neutral: float  # evidence that speaks neither way; pure noise averages 0.4
    glide: float  # the variance of the rate from one segment to the next, in bpm squared


_STRENGTHS = _FAINT, _CLEAR = _Strength(0.25, 0.5, 0.2), _Strength(0.7, 0.85, 1.5)
_AT_FIRST, _APPEARS = (0.01, 0.2), (5e-5, 5e-5)  # the chances of each strength
_VANISHES, _CHANGES_STRENGTH, _JUMPS = 2e-3, 3e-3, 1e-2  # chances in one segment
_USUAL_JUMP_BPM = 20
_LIKELY_RATES = np.exp(np.interp(BPM, (120, 160), (0, -3)))  # The heart of a seated person seldom races.
_LIKELY_RATES /= _LIKELY_RATES.sum()
_MOST = 3.3
"""Evidence beyond this counts no further against absence, so that a brief artefact cannot pass."""
_APART_BPM = np.abs(BPM[:, None] - BPM)
_RIGHT = (_APART_BPM <= 5).astype(float)
_TRUSTED = 0.6
"""A rate is given if there is at least this chance of a pulse within 5 bpm of it."""
_LEAST_JUMP_BPM = 8
_NEAR_BPM = 3.0
_SHARPNESS = 20


def _spread(strengths: tuple[float, float]) -> Floats:
    """The chance of each state: every rate of each strength, and then absence."""
    return np.append(np.outer(strengths, _LIKELY_RATES), 1 - sum(strengths))


def _moves(strength: _Strength) -> Floats:
    """From one rate to the next: a two-sided geometric step, or a jump, which is seldom far."""
    glides = (strength.glide / (1 + strength.glide + np.sqrt(1 + 2 * strength.glide))) ** _APART_BPM
    jumps = _JUMPS * _LIKELY_RATES[:, None] * np.exp(-_APART_BPM / _USUAL_JUMP_BPM)
    return np.asarray(glides / glides.sum(axis=0).max() + jumps)


def _transitions() -> Floats:
    """The chance of each state (row) after each other (column)."""
    faint, clear = map(_moves, _STRENGTHS)
    stays, changes = 1 - _CHANGES_STRENGTH, _CHANGES_STRENGTH
    goes_on = (1 - _VANISHES) * np.block([[stays * faint, changes * clear], [changes * faint, stays * clear]])
    return np.column_stack([np.vstack([goes_on, np.full(len(goes_on), _VANISHES)]), _spread(_APPEARS)])


_TRANSITIONS = _transitions()


def _likelihood(evidence: Floats) -> Floats:
    present = [strength.gain * (evidence - strength.neutral) for strength in _STRENGTHS]
    return np.asarray(np.exp(np.append(present, _CLEAR.gain * max(evidence.max() - _MOST, 0))))


@dataclass(frozen=True, slots=True)
class Course:
    """One value for each segment."""

    bpm: Floats  # the likeliest rate
    evidence: Floats  # for that rate
    trust: Floats  # the chance that it is right
    stretch: NDArray[np.intp]  # goes up where the rate jumps

    @classmethod
    def of(cls, chances: Floats, evidence: Floats) -> Self:
        by_rate = chances[:, :-1].reshape(len(chances), len(_STRENGTHS), -1).sum(axis=1)
        best = np.arange(len(by_rate)), by_rate.argmax(axis=1)
        bpm = BPM[best[1]]
        stretch = np.cumsum(np.abs(np.diff(bpm, prepend=bpm[0])) > _LEAST_JUMP_BPM)
        return cls(bpm, evidence[best], np.minimum((by_rate @ _RIGHT)[best], 1), stretch)

    def read(self, wave: Floats, middle: int = 0, reach: int = 0) -> tuple[float, float]:
        """The rate (NaN if not trusted) and quality of a window with the segments within `reach` of `middle`.

        The rate is the highest peak of the window's own spectrum among the rates that the course visits.
        Two peaks of much the same height give a rate between them, or one lost frame could flip it.
        """
        if np.isfinite(wave).mean() < 0.5:
            return np.nan, 0.0
        near = slice(max(middle - reach, 0), middle + reach + 1)
        same = self.stretch[near] == self.stretch[middle]  # Those beyond a jump speak for another rate.
        trust = float((self.trust[near] * same).mean())
        quality = trust * float(1 - np.exp(-self.evidence[near][same].mean() / _CLEAR.neutral))
        if trust < _TRUSTED:
            return np.nan, quality
        bpm, power = spectrum(wave, GRID_HZ)
        visited = (bpm >= self.bpm[near][same].min() - _NEAR_BPM) & (
            bpm <= self.bpm[near][same].max() + _NEAR_BPM
        )
        likely = (power[visited] / power[visited].max()) ** _SHARPNESS
        return float(np.average(bpm[visited], weights=likely)), quality


class RateTracker:
    """Follows the evidence of one segment after another."""

    def __init__(self) -> None:
        self._chances = _spread(_AT_FIRST)

    def add(self, evidence: Floats) -> Floats:
        """The chance of each state now."""
        chances = _TRANSITIONS @ self._chances * _likelihood(evidence)
        self._chances = np.asarray(chances / chances.sum())
        return self._chances


def whole_course(evidence: Floats) -> Course:
    """Each segment as judged from all the others, earlier and later."""
    tracker, later = RateTracker(), np.ones(len(_TRANSITIONS))
    chances = np.fromiter(map(tracker.add, evidence), (float, len(later)), len(evidence))
    for row in reversed(range(len(evidence))):
        chances[row] *= later / (chances[row] @ later)
        later = later * _likelihood(evidence[row]) @ _TRANSITIONS
        later /= later.sum()
    return Course.of(chances, evidence)

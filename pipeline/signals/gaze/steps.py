"""The adaptive detector: steps that stand out from a trace's own noise, and are as abrupt as a saccade."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.gaze.artefacts import SHORTEST_FIXATION_S
from pulsebooth.pipeline.signals.gaze.rates import valid_steps


@dataclass(frozen=True, slots=True)
class Limits:
    """What the adaptive method asks of the faintest saccade."""

    least_deg: float  # however clean the trace is
    sigmas: float  # of the trace's noise


EYE_TRACKER = Limits(0.4, 3.6)
CAMERA = Limits(1.0, 5.5)
"""For our face tracker, whose noise has longer tails: a twitch of the lids or the skin moves it too."""

BEFORE_LOSS_S, AFTER_LOSS_S = 0.04, 0.06
"""Lids drag the measured gaze as they close and open, so a saccade must keep clear of lost samples."""
_SHORTEST_BLINK_S = 0.075  # A few skipped frames hide no blink, so a saccade may lie beside them.

_STEP_DECAY_S = 0.02  # About the length of the smallest saccade; over longer, the eye drifts.
_SEPARATION_S = 0.05
_SMOOTH_S, _DRIFT_DEG_S = 0.5, 2.5
_NOISE_S = 6.0

_CLEAR_SIGMAS = 5.0  # Gaussian noise passes this about once in 300,000 samples.
_REFRACTORY_S, _REFRACTORY = 0.18, 2.4  # An eye needs about this long to prepare its next saccade.
_ACTIVE_S = 3.0  # Farther from any clear saccade, the eye is idle and a faint step is likely noise.
_UNSTEADY_DEG_S = 20.0  # The unevenness of pursuit grows with its speed, and here equals the noise.

_SPEED_SMOOTHING_S = 0.008
_EDGE_SHARE = 0.2
_FLANK_S, _FLANK_SHARE = 0.03, 0.45
_OVERSHOOT_DEG = 2.0
_WOBBLE = 1.5  # times a saccade's usual duration, until the pupil has come to rest


class StepSearch:
    """Takes the clear saccades out of a trace, then looks for fainter ones in what is left.

    `gaze` is yaw + i pitch. Move `n` leads from sample `n` to the next.
    """

    def __init__(self, t_s: Array, gaze: Array, interval_s: float, limits: Limits) -> None:
        self._t_s, self._gaze, self._interval_s, self._limits = t_s, gaze, interval_s, limits
        self._clear = max(_CLEAR_SIGMAS / limits.sigmas, 1)
        self._intervals_s = np.maximum(np.diff(t_s), 1e-9)
        self._unexplained = valid = valid_steps(t_s, gaze)
        self._velocities = np.where(valid, np.diff(gaze), 0) / self._intervals_s
        self.speeds = np.abs(self._smoothed(self._velocities))
        lost = np.flatnonzero(~valid & (np.isnan(np.diff(gaze)) | (self._intervals_s > _SHORTEST_BLINK_S)))
        self._lost_from_s, self._lost_until_s = np.append(t_s[lost], np.inf), t_s[lost + 1]
        # The matched filter for a step in a wandering trace: gaze just after, less gaze just before.
        reach = self._samples(3 * _STEP_DECAY_S, 0)
        self._kernel = np.exp(-np.abs(np.arange(-reach, reach + 1)) * interval_s / _STEP_DECAY_S)

    def spans(self) -> list[tuple[int, int]]:
        """The first and last sample of each saccade, in order."""
        found: list[tuple[int, int]] = []
        for faint in (False, True):
            if not self._unexplained.any():
                break
            pursuit = self._pursuit()
            abrupt = (self._velocities - pursuit) * self._unexplained
            steps = ndimage.convolve1d(abrupt * self._intervals_s, self._kernel, mode="constant")
            doubt = self._doubt(found, pursuit) if faint else self._clear
            sizes = np.abs(steps)
            peaks = sizes >= ndimage.maximum_filter1d(sizes, 2 * self._samples(_SEPARATION_S) + 1)
            peaks &= self._strengths(steps, faint) > doubt
            abrupt = self._smoothed(abrupt)
            for peak in np.flatnonzero(peaks).tolist():
                if span := self._claim(peak, steps, abrupt):
                    found.append(span)
        return sorted(found)

    def _samples(self, seconds: float, least: int = 1) -> int:
        return max(round(seconds / self._interval_s), least)

    def _smoothed(self, velocities: Array) -> Array:
        return ndimage.uniform_filter1d(velocities, self._samples(_SPEED_SMOOTHING_S) | 1)

    def _pursuit(self) -> Array:
        """The velocity of smooth movement; zero where it is no faster than a fixation's drift."""
        weights = self._kernel / self._kernel.sum()
        velocities = ndimage.convolve1d(self._velocities[self._unexplained], weights)
        smooth = _running_median(velocities, self._samples(_SMOOTH_S))
        smooth *= np.maximum(1 - _DRIFT_DEG_S / np.maximum(np.abs(smooth), 1e-9), 0)
        return _spread(smooth, self._unexplained)

    def _strengths(self, steps: Array, exact: bool) -> Array:
        """Each step as a multiple of the limits, given the noise that each axis shows around it."""
        axes = np.abs(steps.real) + 1j * np.abs(steps.imag)

        def over(noise: Array, known: Array) -> Array:
            limit, least = _spread(noise, known) * self._limits.sigmas, self._limits.least_deg
            return np.asarray(
                np.hypot(axes.real / np.maximum(limit.real, least), axes.imag / np.maximum(limit.imag, least))
            )

        length = self._samples(_NOISE_S)
        rough = over(_running_median(axes[self._unexplained], length) / 0.6745, self._unexplained)
        if not exact:
            return rough
        # A mean is steadier than a median, but must leave out what may be saccades.
        calm = self._unexplained & ~ndimage.maximum_filter1d(rough > 1, len(self._kernel) // 2 | 1)
        if not calm.any():
            return rough
        return over(ndimage.uniform_filter1d(axes[calm], length) * np.sqrt(np.pi / 2), calm)

    def _doubt(self, clear: list[tuple[int, int]], pursuit: Array) -> Array:
        """The strength that a step needs: more beside a saccade, in fast pursuit, and in an idle eye."""
        t_s = self._t_s[:-1]
        onsets_s, offsets_s = self._t_s[np.array(clear, int).reshape(-1, 2).T]
        number = np.searchsorted(onsets_s, t_s, "right")
        next_s, previous_s = np.append(onsets_s, np.inf)[number], np.append(-np.inf, offsets_s)[number]
        apart_s = np.minimum(next_s - t_s, t_s - previous_s)
        idle = (apart_s > _ACTIVE_S) & (pursuit == 0)
        doubt = np.where(idle, self._clear, np.interp(apart_s, (0, _REFRACTORY_S), (_REFRACTORY, 1)))
        return np.asarray(doubt * np.hypot(1, np.abs(pursuit) / _UNSTEADY_DEG_S))

    def _claim(self, peak: int, steps: Array, velocities: Array) -> tuple[int, int] | None:
        """The span of the step at `peak`, if it is a saccade. It and its wobble are then explained."""
        t_s = self._t_s
        towards = steps[peak].conjugate() / abs(steps[peak])
        first, last = _extent(velocities, towards, peak, self._samples(0.2))
        amplitude_deg = abs(self._gaze[last] - self._gaze[first])
        next_loss_s = self._lost_from_s[np.searchsorted(self._lost_until_s, t_s[first] - AFTER_LOSS_S)]
        near_loss = next_loss_s <= t_s[last] + BEFORE_LOSS_S
        if near_loss or amplitude_deg < self._limits.least_deg or not self._unexplained[first:last].all():
            return None
        # A saccade of this size would be over by then (the "main sequence"); a head turn would go on.
        usual_s = 0.021 + 0.0022 * amplitude_deg
        away = self._samples(usual_s / 2 + _FLANK_S, 2)
        flanks = (steps.take([peak - away, peak + away], mode="clip") / steps[peak]).real
        alone = flanks.clip(-_FLANK_SHARE, 1.5 * _FLANK_SHARE).mean() < _FLANK_SHARE
        if not alone or t_s[last] - t_s[first] >= 2 * (usual_s + self._interval_s):
            return None
        # The eye rests before and after a saccade. What is undone at once is a lid or a glitch.
        rest = self._samples(SHORTEST_FIXATION_S)
        sides = velocities[max(first - rest, 0) : first], velocities[last : last + rest]
        undone_deg = -min((side.sum() * towards).real for side in sides) * self._interval_s
        if undone_deg > max(amplitude_deg / 2, _OVERSHOOT_DEG):
            return None
        lead, wobble = self._samples(_SPEED_SMOOTHING_S), min(self._samples(_WOBBLE * usual_s), rest)
        self._unexplained[max(first - lead, 0) : last + wobble] = False
        return first, last


def _spread(values: Array, known: Array) -> Array:
    """`values` at the places where `known` is true, and the latest of them in between."""
    return np.asarray(values[np.maximum(np.cumsum(known) - 1, 0)])


def _running_median(values: Array, length: int) -> Array:
    """The window stops at the ends. Mirrored there, the latest saccades would count twice."""
    half = (min(length, len(values)) - 1) // 2
    real, imag = (ndimage.median_filter(part, 2 * half + 1) for part in (values.real, values.imag))
    return np.asarray((real + 1j * imag)[np.arange(len(values)).clip(half, len(values) - 1 - half)])


def _extent(velocities: Array, towards: complex, peak: int, reach: int) -> tuple[int, int]:
    """The samples on which the fast movement around step `peak` starts and ends."""
    start = max(peak - reach, 0)
    along = (velocities[start : peak + reach + 1] * towards).real.tolist()
    nearby = range(max(peak - start - 1, 0), min(peak - start + 2, len(along)))
    first = last = max(nearby, key=along.__getitem__)
    edge = _EDGE_SHARE * along[first]
    while first > 0 and along[first - 1] > edge:
        first -= 1
    while last + 1 < len(along) and along[last + 1] > edge:
        last += 1
    return start + first, start + last + 1

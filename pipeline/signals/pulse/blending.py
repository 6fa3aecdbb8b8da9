"""Many patches of one segment made into one signal, in which each counts as far as it keeps calm."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pulsebooth.pipeline.signals.pulse.sampling import Floats
from pulsebooth.pipeline.signals.pulse.spectra import (
    GRID_HZ,
    INDEX,
    PULSE_BAND,
    SEGMENT,
    TAPER,
    WIDE_BAND,
    Spectra,
    amplitudes,
    noise_floor,
    through,
)

Known = NDArray[np.bool_]

TINY = 1e-6
_LOCAL_MEAN = np.exp(-0.5 * ((INDEX[:, None] - INDEX) / (0.4 * GRID_HZ)) ** 2)
_LOCAL_MEAN /= _LOCAL_MEAN.sum(axis=0)
_JUMP = 3.0
"""A change from one sample to the next is a jump at this many times the segment's 90th percentile."""
_BURST = 2.0
"""Motion is a burst above this many times the segment's median power."""
_FAINTEST = 2e-5
"""The least noise, as a share of the light. In a noiseless picture, rounding would otherwise stand out."""


@dataclass(frozen=True, slots=True)
class Blend:
    wave: Floats  # (segments, SEGMENT), in the band of the pulse
    spectrum: Spectra  # as shares of the light
    parts: Floats  # (segments, patches, SEGMENT), whose sum has that spectrum
    shares: Floats  # (segments, patches, 1): how much each patch counts

    def noise(self) -> Floats:
        return noise_floor(np.abs(self.spectrum) ** 2, _FAINTEST)

    def discord(self) -> Floats:
        """The power that the spectrum would have if the patches' differences added up by chance."""
        apart = amplitudes(self.parts - self.shares * self.parts.sum(axis=1, keepdims=True))
        return np.asarray((apart.real**2 + apart.imag**2).sum(axis=1))


def steadied(levels: Floats) -> tuple[Floats, Known]:
    """The logarithm of `levels` (segments, patches, channels, SEGMENT), and where each patch is known.

    It is joined up across gaps and sudden jumps, such as those of a light that switches.
    """
    logs = np.log(np.where(levels > 0, levels, np.nan))
    change = np.diff(logs, prepend=logs[..., :1])
    change[~np.isfinite(change)] = 0
    size = np.abs(change)
    usual = np.partition(size, SEGMENT * 9 // 10)[..., SEGMENT * 9 // 10, None]
    jump = (size > _JUMP * usual).any(axis=2, keepdims=True)
    return np.cumsum(change * ~jump, axis=-1), np.asarray(np.isfinite(logs).all(axis=2, keepdims=True))


def blend(signals: Floats, known: Known) -> Blend:
    """Each patch counts, moment by moment, in inverse proportion to its power. Two channels mix as in POS."""
    narrow = through(signals, PULSE_BAND)
    if signals.shape[2] > 1:
        weight = _weights(narrow, known)
        mix = 1 / (size(narrow * weight / (weight.max(axis=-1, keepdims=True) + TINY), known) + TINY)
        mix /= mix.sum(axis=2, keepdims=True)
        narrow, signals = ((mix * x).sum(axis=2, keepdims=True) for x in (narrow, signals))
    weight = _weights(narrow, known)[:, :, 0]
    shares = weight @ TAPER[:, None] / TAPER.sum()
    total = shares.sum(axis=1, keepdims=True) + TINY
    weight /= total
    parts = weight * through(signals[:, :, 0], WIDE_BAND)
    return Blend((weight * narrow[:, :, 0]).sum(axis=1), amplitudes(parts.sum(axis=1)), parts, shares / total)


def size(x: Floats, known: Known) -> Floats:
    """The root mean square of the known samples."""
    count = np.maximum(known.sum(axis=-1, keepdims=True), 1)
    return np.asarray(np.sqrt((x**2).sum(axis=-1, keepdims=True) / count))


def _weights(narrow: Floats, known: Known) -> Floats:
    """One over each patch's usual power, and less in bursts of motion."""
    power = through((narrow**2).sum(axis=2, keepdims=True), _LOCAL_MEAN)
    middle = known.sum(axis=-1, keepdims=True) // 2
    usual = np.take_along_axis(np.sort(np.where(known, power, np.inf)), middle, axis=-1)
    return np.asarray(known / (np.maximum(power / _BURST, usual) + _FAINTEST**2))

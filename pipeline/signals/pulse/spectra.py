"""The grid that skin colour is judged on, and the filters and spectra of one segment of it."""

import numpy as np
from numpy.typing import NDArray

from pulsebooth.pipeline.signals.pulse.rates import MAX_BPM
from pulsebooth.pipeline.signals.pulse.sampling import Floats

Spectra = NDArray[np.complex128]

GRID_HZ = 20
SEGMENT = 8 * GRID_HZ
HOP = GRID_HZ // 2
INDEX = np.arange(SEGMENT)
TAPER = np.sin(np.pi * (INDEX + 0.5) / SEGMENT)
SPECTRUM_BPM = np.arange(20.0, 2 * MAX_BPM + 1)

_WAVES = np.exp(-2j * np.pi * np.outer(INDEX / GRID_HZ, SPECTRUM_BPM / 60))
_FOURIER = (_WAVES * 2 * TAPER[:, None] / TAPER.sum()).view(float)
_BASIS = np.vander(np.log(SPECTRUM_BPM / 100), 3)
_FIT = np.linalg.pinv(_BASIS)


def _band_pass(low_bpm: float, high_bpm: float) -> Floats:
    """A matrix that filters a segment with no delay, mirroring it at its ends."""
    cosines = np.cos(np.pi * np.outer(INDEX + 0.5, INDEX[1:]) / SEGMENT)
    bpm = INDEX[1:] * 30 * GRID_HZ / SEGMENT
    gain = 1 / (1 + (low_bpm / bpm) ** 8) / (1 + (bpm / high_bpm) ** 8)
    return np.asarray(cosines * gain @ cosines.T * 2 / SEGMENT)


PULSE_BAND = _band_pass(36, 220)
WIDE_BAND = _band_pass(15, 500)


def through(segments: Floats, matrix: Floats) -> Floats:
    """`segments @ matrix` as one product, which is many times faster than a stack of small ones."""
    return (segments.reshape(-1, SEGMENT) @ matrix).reshape(*segments.shape[:-1], -1)


def amplitudes(segments: Floats) -> Spectra:
    """The size and phase of a sine wave at each of `SPECTRUM_BPM`."""
    return through(segments, _FOURIER).view(complex)


def noise_floor(power: Floats, least_amplitude: float) -> Floats:
    """The power of the noise: a smooth curve, fitted with little regard to peaks."""
    leakage = 1e-4 * power.max(axis=1, keepdims=True)  # The taper's side lobes are no noise to fit.
    log_power = np.log(np.maximum(power, least_amplitude**2 + leakage))
    floor = log_power @ _FIT.T @ _BASIS.T
    for _ in range(3):
        floor = np.clip(log_power, floor - 1.5, floor + 1.5) @ _FIT.T @ _BASIS.T
    return np.asarray(np.exp(floor))


def rows_of(bpm: Floats) -> NDArray[np.intp]:
    """Where those rates lie in a spectrum, or its nearer end."""
    return np.asarray(np.clip(bpm - SPECTRUM_BPM[0], 0, len(SPECTRUM_BPM) - 1), np.intp)

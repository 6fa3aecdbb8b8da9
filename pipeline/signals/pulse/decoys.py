"""Rhythms that pass for a pulse: a rocking head and a wavering light, each by its size at every rate."""

import numpy as np

from pulsebooth.pipeline.signals.pulse.blending import blend, steadied
from pulsebooth.pipeline.signals.pulse.rates import MIN_BPM
from pulsebooth.pipeline.signals.pulse.sampling import Floats
from pulsebooth.pipeline.signals.pulse.spectra import (
    SPECTRUM_BPM,
    WIDE_BAND,
    amplitudes,
    noise_floor,
    rows_of,
    through,
)

_PEAK_ROWS = rows_of(SPECTRUM_BPM[:, None] + np.arange(-6, 7, 2))
_STILL = 5e-4
"""In face widths: movement this small is no rocking. The heartbeat itself moves the head about as much."""
_MOST_ROCKING = 5e-4
"""The change of colour, as a share of the light, allowed for a swing of 1 % of the face's width or more."""


def rocking(box: Floats) -> Floats:
    """The change of colour that a rhythmic movement of the face box (segments, 4, SEGMENT) could explain."""
    step = np.nan_to_num(np.diff(box[:, :2] + box[:, 2:] / 2, prepend=np.nan) / box[:, 2:3])
    power = (np.abs(amplitudes(through(step.cumsum(axis=-1), WIDE_BAND))) ** 2).sum(axis=1)
    rhythm = np.sqrt(np.maximum(power - 10 * noise_floor(power, _STILL), 0))
    # Blur and compression follow the head's speed, which peaks twice in each swing.
    rhythm = np.maximum(rhythm, rhythm[:, rows_of(SPECTRUM_BPM // 2)] * (SPECTRUM_BPM >= MIN_BPM))
    return np.asarray(_MOST_ROCKING * np.minimum(rhythm / 0.01, 1))


def wavering(room: Floats) -> tuple[Floats, Floats]:
    """The rhythmic change of the light on patches (segments, patches, SEGMENT) of the room, and the most
    that could hide in their noise, which is infinite if they are unseen.
    """
    seen = np.isfinite(room).any(axis=1).mean(axis=1, keepdims=True) >= 0.5
    if not seen.any():
        return np.zeros((len(room), 1)), np.full((len(room), 1), np.inf)
    light = blend(*steadied(room[:, :, None]))
    power = np.abs(light.spectrum) ** 2
    rhythm = np.sqrt(np.maximum(power - 5 * light.noise(), 0)) * seen
    # The flanks of a peak may drown in the room's noise, and still stand out on the face.
    return rhythm[:, _PEAK_ROWS].max(axis=2), np.where(seen, np.sqrt(power), np.inf)

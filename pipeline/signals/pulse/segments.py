"""From a few seconds of skin colour to a pulse wave, and to the evidence for each heart rate.

Segments are judged on their own, so the live and the offline estimate treat them alike.
"""

import numpy as np

from pulsebooth.pipeline.signals.pulse.blending import TINY, blend, size, steadied
from pulsebooth.pipeline.signals.pulse.decoys import rocking, wavering
from pulsebooth.pipeline.signals.pulse.rates import MAX_BPM, MIN_BPM
from pulsebooth.pipeline.signals.pulse.sampling import Floats, is_mono
from pulsebooth.pipeline.signals.pulse.spectra import INDEX, SPECTRUM_BPM, TAPER, rows_of

BPM = np.arange(MIN_BPM, MAX_BPM + 1.0)
POS_PLANE = np.array([[0.0, 1.0, -1.0], [-2.0, 1.0, 1.0]])
"""Two mixtures of red, green and blue that brightness leaves alone and that the pulse moves the same way."""

_BRIGHTNESS_GAIN = 3.0
"""How many times the power that the colour confirms is believed of the brightness."""
_SECOND_LOOK = 1.5
"""Brightness alone must stand this much clearer: the larger of two noise powers is so much above one."""
_SHADING = 5.0
"""How much more a movement changes brightness than colour."""
_NEARER = 2.0
"""How much more a lamp may change the face than the room behind it."""
_TINT = 0.05
"""The share of a change of white light that compression turns into a change of colour."""


def analyse(skin: Floats, box: Floats, room: Floats) -> tuple[Floats, Floats]:
    """Returns the waves (segments, SEGMENT), of about unit size, and the evidence (segments, BPM).

    `skin` is (segments, patches, channels, SEGMENT). The face `box` and the brightness of patches of the
    `room` are (segments, values, SEGMENT). All are NaN where unknown.
    """
    steady, known = steadied(skin)
    seen = np.asarray(known.any(axis=(1, 2)))
    moved, (lamp, most_lamp) = rocking(box), wavering(room)
    bright = blend(steady[:, :, [steady.shape[2] // 2]], known)
    noise = bright.noise()
    # A pulse darkens all the skin at once, where chewing or a nod lights one patch and shades another.
    noise += 2 * np.maximum(bright.discord() - noise, 0) + (_SHADING * moved) ** 2
    power = np.abs(bright.spectrum) ** 2
    ratio, wave = power / (noise + (_NEARER * lamp) ** 2), bright.wave / (size(bright.wave, seen) + TINY)
    if not is_mono(skin, axis=2):
        colour = blend(POS_PLANE @ steady, known)
        tint = colour.spectrum / np.sqrt(colour.noise() + moved**2 + (_TINT * lamp) ** 2)
        # Compression spares the pulse in brightness far more than in colour, but brightness also follows
        # lamps. Unless the room rules those out, it counts only as far as the colour moves in step with it.
        in_step = np.maximum((tint * bright.spectrum.conj()).real, 0) ** 2 / (power + TINY**4)
        alone = power / (_SECOND_LOOK * noise + (_NEARER * most_lamp) ** 2)
        ratio = np.maximum(alone, np.minimum(ratio, _BRIGHTNESS_GAIN * in_step))
        by_colour = np.abs(tint) ** 2
        lead = np.clip(_evidence(ratio.max(axis=1)) - _evidence(by_colour.max(axis=1)), 0, 1)[:, None]
        wave = lead * wave + (1 - lead) * colour.wave / (size(colour.wave, seen) + TINY)
        ratio = np.maximum(ratio, by_colour)
    # Blood absorbs light, so the skin is darkest at systole.
    wave = np.where(seen, -wave / (size(wave, seen) + TINY), np.nan)
    return wave, _with_harmonics(_evidence(ratio)) * (seen.mean(axis=1, keepdims=True) >= 0.5)


def _evidence(ratio: Floats) -> Floats:
    """In proportion to the ratio of power to noise near the floor, and to its logarithm well above."""
    return np.asarray(1.7 * np.log1p(ratio / 7.4))


def _with_harmonics(evidence: Floats) -> Floats:
    """A pulse's second or third harmonic can stand clearer than its first. They count for a clear first."""
    first, second, third = (evidence[:, rows_of(order * BPM)] for order in (1, 2, 3))
    above = np.maximum(second, third * (SPECTRUM_BPM[-1] >= 3 * BPM))
    return np.asarray(first + np.clip(first - 1, 0, 1) * np.maximum(above - 1, 0))


def join(waves: Floats, hop: int) -> Floats:
    """One wave from those of segments that start `hop` samples apart, each trusted most in its middle."""
    places = (hop * np.arange(len(waves))[:, None] + INDEX).ravel()
    weight = np.bincount(places, (np.isfinite(waves) * TAPER**2).ravel())
    total = np.bincount(places, (np.nan_to_num(waves) * TAPER**2).ravel())
    return np.asarray(total / np.where(weight > 0, weight, np.nan))

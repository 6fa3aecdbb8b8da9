"""How loud 16-bit sound is."""

import numpy as np
from numpy.typing import ArrayLike

from pulsebooth.pipeline.core.stream import Array

FULL_SCALE = 2**15
_SILENCE = 0.5  # under the smallest step, so that silence has a finite level


def dbfs(magnitude: ArrayLike) -> Array:
    """The level of peaks or RMS values, in decibels below full scale."""
    return np.asarray(20 * np.log10(np.maximum(magnitude, _SILENCE) / FULL_SCALE))


def peaks(blocks: Array, axis: tuple[int, ...]) -> Array:
    """The largest magnitude along `axis`. That of -32768 does not fit the samples' own type."""
    return np.asarray(np.maximum(blocks.max(axis), -blocks.min(axis).astype(np.int32)))

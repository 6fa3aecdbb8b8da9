"""What a tracker adds to gaze and no eye does: dropouts, glitches, stalls and the drag of the lids."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.gaze.rates import runs

SHORTEST_FIXATION_S = 0.09

_DROPOUT_S = 0.025  # No lid covers the pupil so briefly.
_SPIKE_DEG = 2.0
_DIP_S, _DIP_DEG = 0.3, 8.0
_REST_DEG = 1.0
_STALL_S = 0.04  # No eye stops between two saccades so briefly.
_FLIGHT_DEG, _STALL_SHARE = 0.4, 0.15


def without_artefacts(t_s: Array, gaze: Array, interval_s: float) -> Array:
    """`gaze` is yaw + i pitch. Dropouts, glitches and stalls are mended. Unmarked blinks become NaN."""
    known = np.isfinite(gaze)
    known_s = t_s[known]
    unseen_s = np.diff(known_s, prepend=-np.inf, append=np.inf)[np.cumsum(known)]
    gaze = _without_stalls(t_s, _without_spikes(np.interp(t_s, known_s, gaze[known])), interval_s)
    lost = ~known & (unseen_s > _DROPOUT_S)
    gaze[lost | _lid_dips(gaze, interval_s)] = np.nan
    return gaze


def _lid_dips(gaze: Array, interval_s: float) -> Array:
    """A blink sends the measured gaze far down and soon back. Unlike a glance, it does not rest there."""
    width = round(_DIP_S / interval_s) | 1
    depths_deg = ndimage.grey_closing(gaze.imag, (width,), mode="constant", cval=-np.inf) - gaze.imag
    dips = depths_deg > _DIP_DEG / 2
    rest = max(round(SHORTEST_FIXATION_S / interval_s), 1) + 1
    for dip in map(slice, *runs(dips), strict=True):
        dips[dip] = depths_deg[dip].max() > _DIP_DEG and not _rests(gaze[dip], rest)
    return np.asarray(dips)


def _rests(gaze: Array, length: int) -> bool:
    if len(gaze) < length:
        return False
    windows = sliding_window_view(gaze, length)
    return bool((np.abs(windows - windows[:, :1]) < _REST_DEG).all(axis=1).any())


def _without_stalls(t_s: Array, gaze: Array, interval_s: float) -> Array:
    """A repeated frame or sample halts a saccade in mid-flight, which would cut it in two."""
    moves = np.diff(gaze)
    sizes_deg = np.abs(moves)
    path_deg, fast = np.cumsum(sizes_deg), sizes_deg > _FLIGHT_DEG
    before, stale = np.flatnonzero(fast), np.zeros(len(gaze), bool)
    for length in range(1, int(_STALL_S / interval_s) + 1):
        before = before[before + length + 1 < len(moves)]
        before = before[path_deg[before + length] - path_deg[before] < _STALL_SHARE * sizes_deg[before]]
        after = before + length + 1
        longer_deg = np.maximum(sizes_deg[before], sizes_deg[after])
        onward_deg = (moves[after] * moves[before].conj()).real / longer_deg
        stalls = fast[after] & (path_deg[after - 1] - path_deg[before] < _STALL_SHARE * onward_deg)
        stale[after[stalls, None] - np.arange(length + 1)] = True
    return np.asarray(np.interp(t_s, t_s[~stale], gaze[~stale]))


def _without_spikes(gaze: Array) -> Array:
    """No eye goes far and comes back within one sample; a tracker's glitch does."""
    into, out_of = gaze[1:-1] - gaze[:-2], gaze[1:-1] - gaze[2:]
    spikes = np.minimum(abs(into), abs(out_of)) > _SPIKE_DEG + 2 * abs(into - out_of)
    return np.concatenate([gaze[:1], gaze[1:-1] - np.where(spikes, (into + out_of) / 2, 0), gaze[-1:]])

"""Taking out the beat of a compressed video's keyframes, which often come 60 or 150 times a minute."""

from itertools import pairwise

import numpy as np

from pulsebooth.pipeline.signals.pulse.rates import MAX_BPM
from pulsebooth.pipeline.signals.pulse.sampling import Floats
from pulsebooth.pipeline.signals.pulse.segments import POS_PLANE
from pulsebooth.pipeline.signals.pulse.spectra import Spectra

_LONGEST_S = 4.0
"""Rarer keyframes are single jumps, which do not look like a pulse."""
_FEWEST = 5
_HIGHEST_HZ = 15
_AXES = np.vstack([(0, 1, 0), POS_PLANE])
"""Brightness and colour, as the pulse is sought. Motion can drown a beat in one that is plain in another."""


def without_keyframe_beat(t_s: Floats, skin: Floats, keyframes_s: Floats, *, live: bool = False) -> Floats:
    """`skin` (frames, regions, channels) less the pattern that repeats from one keyframe to the next.

    A keyframe is a jump, so its harmonics stay strong far above any heart rate. A harmonic that is much
    stronger than those is left in: it is a pulse that happens to keep the keyframes' pace. If `live`, the
    pattern after each keyframe is learned only from the frames before it.
    """
    if (
        len(keyframes_s) < _FEWEST
        or len(t_s) < 2
        or (period_s := np.median(np.diff(keyframes_s))) > _LONGEST_S
    ):
        return skin
    orders = np.arange(1, int(period_s * min(0.5 / np.median(np.diff(t_s)), _HIGHEST_HZ) - 0.25) + 1)
    high = (orders >= 3) & (orders / period_s > 1.3 * MAX_BPM / 60)
    if not high.any():
        return skin
    marks_s = np.append(keyframes_s, keyframes_s[-1] + period_s)
    turns = np.interp(t_s, marks_s, np.arange(len(marks_s)))
    logs = np.log(np.where(skin > 0, skin, np.nan))
    axes = _AXES if skin.shape[-1] == len(_AXES) else np.eye(skin.shape[-1])
    change = np.diff(logs, axis=0, prepend=logs[:1]) @ axes.T
    seen = np.isfinite(change)
    change[~seen] = 0
    # Half-way between the harmonics there is only noise, which shows how much of their power is noise too.
    probes = np.concatenate([orders, orders[high] - 0.5])
    groups = [
        slice(*ends) for ends in pairwise(np.unique([0, *np.searchsorted(t_s, marks_s, "right"), len(t_s)]))
    ]

    def waves(group: slice) -> Spectra:
        return np.exp(2j * np.pi * np.outer(turns[group], probes))

    def pattern(sums: Spectra, count: Floats) -> Spectra:
        lines = 2 * sums / np.maximum(count, 1)
        # The regions share the beat, and their motion largely cancels.
        power = np.abs(2 * sums.sum(axis=1) / np.maximum(count.sum(axis=0), 1)) ** 2
        own, between = np.split(power, [len(orders)])
        ours = (probes % 1 == 0)[:, None] & (power < 4 * np.mean(own[high] - between, axis=0))
        return np.asarray(lines * ours[:, None])

    sums, count = np.zeros((len(probes), *skin.shape[1:]), complex), np.zeros(skin.shape[1:])
    beat = np.empty_like(change)
    for group in groups:
        if live:
            beat[group] = np.tensordot(waves(group), pattern(sums, count), 1).real
        sums += np.tensordot(waves(group).conj().T, change[group], 1)
        count += seen[group].sum(axis=0)
    if not live:
        whole = pattern(sums, count)
        for group in groups:
            beat[group] = np.tensordot(waves(group), whole, 1).real
    return np.asarray(skin * np.exp(-np.cumsum(beat, axis=0) @ np.linalg.inv(axes).T))

"""The default heart rate of a whole recording, in which later frames help to judge earlier ones."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pulsebooth.pipeline.core.read_ahead import read_in_parallel
from pulsebooth.pipeline.signals.pulse.rates import MIN_WINDOW_S, Rates, moving_mean, window_centres, windows
from pulsebooth.pipeline.signals.pulse.sampling import Floats, even_grid, resample
from pulsebooth.pipeline.signals.pulse.segments import analyse, join
from pulsebooth.pipeline.signals.pulse.spectra import GRID_HZ, HOP, SEGMENT
from pulsebooth.pipeline.signals.pulse.tracking import whole_course


def _segments(t_s: Floats, values: Floats) -> Floats:
    """Segments with time as the last axis. The first is centred on the first frame."""
    even = resample(t_s, values, even_grid(t_s, GRID_HZ), GRID_HZ)
    margin = np.full((SEGMENT // 2, *even.shape[1:]), np.nan)
    return sliding_window_view(np.concatenate([margin, even, margin]), SEGMENT, axis=0)[::HOP]


def tracked_rates(t_s: Floats, skin: Floats, box: Floats, room: Floats, window_s: float) -> Rates:
    """Each of `skin`, `box` and `room` has a row for each frame, as `methods.heart_rate` describes."""
    traces = [_segments(t_s, values) for values in (skin, box, room)]

    def analysed(start: int, stop: int) -> Iterable[tuple[Floats, Floats]]:
        return zip(*analyse(*(trace[start:stop] for trace in traces)), strict=True)

    waves, evidence = map(np.array, zip(*read_in_parallel(analysed, len(traces[0]), span=32), strict=True))
    wave = join(waves, HOP)[SEGMENT // 2 :][: len(even_grid(t_s, GRID_HZ))]
    course = whole_course(evidence)

    centres_s, window_s = window_centres(t_s, window_s)
    hr_bpm, quality = np.full(len(centres_s), np.nan), np.zeros(len(centres_s))
    if window_s < MIN_WINDOW_S:
        return Rates(centres_s, hr_bpm, quality)
    middles = np.round((centres_s - t_s[0]) * GRID_HZ / HOP).astype(int)
    reach = round(window_s / 3 * GRID_HZ / HOP)  # The taper leaves little of a window's outer sixths.
    for row, part in enumerate(windows(wave, GRID_HZ, centres_s - t_s[0], window_s)):
        hr_bpm[row], quality[row] = course.read(part, middles[row], reach)
    # A mean across a jump would be a rate that nothing showed.
    by_stretch = np.split(hr_bpm, np.flatnonzero(np.diff(course.stretch[middles])) + 1)
    return Rates(centres_s, np.concatenate([moving_mean(rows) for rows in by_stretch]), quality)

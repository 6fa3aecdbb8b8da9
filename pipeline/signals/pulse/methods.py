"""Heart rate from skin colour, by any method, offline or as the dashboard would have shown it."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pulsebooth.pipeline.core.errors import PulseboothError, UsageError
from pulsebooth.pipeline.signals.pulse.live import LIVE_WINDOW_S, LivePulse
from pulsebooth.pipeline.signals.pulse.offline import tracked_rates
from pulsebooth.pipeline.signals.pulse.rates import MIN_WINDOW_S, WINDOW_S, Rates, peak_rates
from pulsebooth.pipeline.signals.pulse.sampling import (
    Floats,
    even_grid,
    interpolate,
    is_mono,
    resample,
    rising,
)

METHODS = ("default", "pos", "chrom", "poh10", "poh11")
MIN_FRAME_HZ = 7
MAX_FRAME_HZ = 1000
MAX_HOURS = 12


def heart_rate(
    t_s: ArrayLike,
    skin: ArrayLike,
    method: str = "default",
    window_s: float = WINDOW_S,
    *,
    live: bool = False,
    box: ArrayLike | None = None,
    room: ArrayLike | None = None,
) -> Rates:
    """One row a second. A recording shorter than `window_s` is one window; one under 6 s has no rate.

    `skin` holds mean colours as (frames, regions, channels) or (frames, channels), with three channels or
    one, and NaN where there is no face. With `live`, no row uses a frame later than its `shown_s`.
    `box` is the face's x, y, width and height in each frame, so that a rocking head passes for no pulse.
    `room` is the brightness of patches away from the subject, so that a wavering lamp passes for none.
    """
    check_choice(method, window_s)
    times, rows = rising(np.asarray(t_s, float), np.arange(np.size(t_s)))
    if len(times) < 2:
        return Rates.empty()
    colours = np.asarray(skin)[rows]
    colours = colours.reshape(len(times), -1, colours.shape[-1] if colours.ndim > 1 else 1)
    frame_hz = frame_rate(times)
    if method != "default":
        return _baseline(times, colours.astype(float), frame_hz, method, window_s, live)
    unknown = np.full((len(times), 4), np.nan)
    boxes, rooms = (unknown if part is None else np.asarray(part, float)[rows] for part in (box, room))
    if live:
        return _replay(times, colours, boxes, rooms, min(window_s, LIVE_WINDOW_S))
    return tracked_rates(times, colours, boxes, rooms, window_s)


def check_choice(method: str, window_s: float) -> None:
    if method not in METHODS:
        raise UsageError(f"There is no pulse method {method!r}. Choose from {', '.join(METHODS)}, cnn.")
    if window_s < MIN_WINDOW_S:
        raise UsageError(f"A window of {window_s:g} s holds too few beats. Use {MIN_WINDOW_S:g} s or more.")


def frame_rate(t_s: Floats) -> float:
    steps_s = np.diff(t_s)
    frame_hz = float(1 / steps_s[steps_s <= 1.5 * np.median(steps_s)].mean())
    if not MIN_FRAME_HZ <= frame_hz <= MAX_FRAME_HZ:
        raise PulseboothError(
            f"The frames come {frame_hz:.3g} times a second, and a heart rate needs {MIN_FRAME_HZ} to "
            f"{MAX_FRAME_HZ}. Check that the times are in seconds."
        )
    if t_s[-1] - t_s[0] > MAX_HOURS * 3600:
        raise PulseboothError(f"The frames span over {MAX_HOURS} hours. Check the times, or split the input.")
    return frame_hz


def _replay(t_s: Floats, skin: Floats, boxes: Floats, rooms: Floats, window_s: float) -> Rates:
    """What the dashboard shows at each whole second. The first windows begin before the first frame."""
    pulse, rows = LivePulse(window_s), list[tuple[float, float, float, float]]()
    second, reading = math.ceil(window_s / 2), None
    for now_s, *values in zip(t_s.tolist(), skin, boxes, rooms, strict=True):
        reading = pulse.add(now_s, *values) or reading
        while now_s >= (due_s := t_s[0] + second):
            rate = (reading.hr_bpm, reading.quality) if reading and now_s - due_s < 0.5 else (np.nan, 0.0)
            rows.append((due_s - window_s / 2, *rate, due_s))
            second += 1
    return Rates(*np.reshape(rows, (-1, 4)).T)


def _evenly_timed(t_s: Floats, rgb: Floats, rate_hz: float) -> Floats:
    """Evenly timed frames stay as they are, where `resample` would smooth them. NaN in gaps."""
    grid_s, known = even_grid(t_s, rate_hz), np.isfinite(rgb).all(axis=1)
    even = resample(t_s, rgb, grid_s, rate_hz)
    if known.any():
        even = np.where(np.isnan(even), np.nan, interpolate(grid_s, t_s[known], rgb[known]))
    return even


def _baseline(t_s: Floats, skin: Floats, rate_hz: float, method: str, window_s: float, live: bool) -> Rates:
    from pulsebooth.pipeline.signals.pulse import baselines  # SciPy's filters are slow to import.

    if np.isfinite(skin).any() and is_mono(skin):
        raise PulseboothError(
            f"The {method} method needs colour, and this picture has none. Use the default."
        )
    # Regions differ in colour, so one that comes and goes would put steps in a plain mean.
    seen = np.isfinite(skin).all(axis=2)
    rgb = skin[:, seen.sum(axis=0) >= 0.9 * seen.sum(axis=0).max()].mean(axis=1)
    even = _evenly_timed(t_s, np.where(rgb > 0, rgb, np.nan), rate_hz)
    extract: Callable[[Floats, float], Floats] = getattr(baselines, method)

    def to_wave(part: Floats) -> Floats:
        known = np.flatnonzero(np.isfinite(part).all(axis=1))
        wave = np.full(len(part), np.nan)
        if len(known) >= MIN_WINDOW_S / 2 * rate_hz:
            filled = interpolate(np.arange(len(part)), known, part[known])
            wave[known] = extract(filled, rate_hz)[known]
        return wave

    if live or method.startswith("poh"):
        return peak_rates(t_s, even, rate_hz, window_s, to_wave, live=live)
    return peak_rates(t_s, to_wave(even), rate_hz, window_s)

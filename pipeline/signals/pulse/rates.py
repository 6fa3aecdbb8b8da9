"""Heart rates through time, and the paper's way of reading them from a pulse wave."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pulsebooth.pipeline.signals.pulse.sampling import Floats

MIN_BPM = 40
MAX_BPM = 180
WINDOW_S = 30.0
MIN_WINDOW_S = 6.0
"""Four of the slowest heartbeats."""
MEAN_S = 5
_STEP_BPM = 0.1
_FLAT = 1e-14  # the power of rounding errors


@dataclass(frozen=True, slots=True)
class Rates:
    """One row a second."""

    t_s: Floats  # the centre of the window
    hr_bpm: Floats  # NaN where not trusted
    quality: Floats  # 0 to 1
    shown_s: Floats | None = None  # of live rates: when each was known, which is its window's end

    @classmethod
    def empty(cls) -> Rates:
        return cls(np.empty(0), np.empty(0), np.empty(0))

    def at(self, t_s: Floats) -> Floats:
        """The rates at those times; NaN beside an untrusted row and over a second beyond the ends."""
        if not len(self.t_s):
            return t_s * np.nan
        inside = (t_s >= self.t_s[0] - 1) & (t_s <= self.t_s[-1] + 1)
        return np.where(inside, np.interp(t_s, self.t_s, self.hr_bpm), np.nan)

    def mean_between(self, start_s: float, stop_s: float) -> float:
        """The mean of the trusted rates in that span, or NaN if there are none."""
        inside = self.hr_bpm[(self.t_s >= start_s) & (self.t_s <= stop_s) & np.isfinite(self.hr_bpm)]
        return float(inside.mean()) if len(inside) else np.nan


def window_centres(t_s: Floats, window_s: float) -> tuple[Floats, float]:
    """The centres of whole windows, a second apart, and their length: less if the samples span less."""
    span_s = float(t_s[-1] - t_s[0])
    window_s = min(window_s, span_s)
    # The last frame lasts a little while, so 10 s of video holds three windows of 8 s.
    return t_s[0] + window_s / 2 + np.arange(int(span_s - window_s + 0.1) + 1), window_s


def windows(samples: Floats, rate_hz: float, centres_s: Floats, window_s: float) -> Iterator[Floats]:
    """The even `samples` of each window. `centres_s` count from the first sample."""
    length = min(len(samples), max(1, round(window_s * rate_hz)))
    for start in np.clip(np.round(centres_s * rate_hz - length / 2).astype(int), 0, len(samples) - length):
        yield samples[start : start + length]


def spectrum(wave: Floats, rate_hz: float) -> tuple[Floats, Floats]:
    """Rates from 40 to 180 bpm, and the power of the Hamming-windowed `wave` at each. Gaps count as level."""
    size = 1 << int(np.ceil(np.log2(max(len(wave), rate_hz * 60 / _STEP_BPM))))
    bpm = np.arange(size // 2 + 1.0) * 60 * rate_hz / size
    band = (bpm >= MIN_BPM) & (bpm <= MAX_BPM)
    known = np.isfinite(wave)
    swing = np.where(known, wave - wave[known].sum() / max(known.sum(), 1), 0)
    return bpm[band], np.abs(np.fft.rfft(swing * np.hamming(len(wave)), size)[band]) ** 2


def moving_mean(hr_bpm: Floats, *, live: bool = False) -> Floats:
    """The mean of the known rates in 5 s (if `live`, the last 5 s). An unknown rate stays unknown."""
    padded = np.pad(hr_bpm, (MEAN_S - 1, 0) if live else MEAN_S // 2, constant_values=np.nan)
    near = np.lib.stride_tricks.sliding_window_view(padded, MEAN_S)
    count = np.where(np.isfinite(hr_bpm), np.isfinite(near).sum(axis=1), np.nan)
    return np.asarray(np.nansum(near, axis=1) / count)


def peak_rates(
    t_s: Floats,
    samples: Floats,
    rate_hz: float,
    window_s: float,
    to_wave: Callable[[Floats], Floats] = np.asarray,
    *,
    live: bool = False,
) -> Rates:
    """The paper's reading: the highest peak in each window, then a 5 s mean.

    `samples` are even over the span of `t_s` and NaN in gaps; `to_wave` makes a window of them a pulse wave.
    Quality is the share of the band's power in the peak. Only a flat or half-empty window is withheld.
    """
    centres_s, window_s = window_centres(t_s, window_s)
    hr_bpm, quality = np.full(len(centres_s), np.nan), np.zeros(len(centres_s))
    for row, part in enumerate(windows(samples, rate_hz, centres_s - t_s[0], window_s)):
        if window_s < MIN_WINDOW_S or np.isfinite(part).mean() < 0.5:
            continue
        bpm, power = spectrum(to_wave(part), rate_hz)
        if power.max() > _FLAT:
            hr_bpm[row] = bpm[power.argmax()]
            quality[row] = power[np.abs(bpm - hr_bpm[row]) <= 120 / window_s].sum() / power.sum()
    return Rates(
        centres_s, moving_mean(hr_bpm, live=live), quality, centres_s + window_s / 2 if live else None
    )

"""Camera rates against a contact pulse, as the DDPM paper scores them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pulsebooth.pipeline.signals.pulse.rates import WINDOW_S, Rates, peak_rates
from pulsebooth.pipeline.signals.pulse.sampling import Floats, even_grid, resample, rising
from pulsebooth.pipeline.signals.pulse.spectra import GRID_HZ


@dataclass(frozen=True, slots=True)
class Score:
    """Errors are camera less contact, with withheld windows bridged. What cannot be known is NaN."""

    windows: int  # that the contact pulse has a rate for
    coverage: float  # the share of them in which the camera gave one
    me_bpm: float
    mae_bpm: float
    rmse_bpm: float
    r: float


def contact_rates(t_s: Floats, wave: Floats, window_s: float = WINDOW_S) -> Rates:
    """The rates in a finger pulse wave, read as the paper reads a camera's. Stamps may repeat."""
    t_s, wave = rising(t_s, wave)
    if len(t_s) < 2:
        return Rates.empty()
    return peak_rates(t_s, resample(t_s, wave, even_grid(t_s, GRID_HZ), GRID_HZ), GRID_HZ, window_s)


def compare(camera: Rates, contact: Rates) -> Floats:
    """Three rows, with a column for each contact rate: that rate, the camera's, and 1 where it was given.

    A straight line between the camera's trusted rates bridges those that it withheld.
    """
    if not len(camera.t_s):
        return np.empty((3, 0))
    shared = np.isfinite(contact.hr_bpm) & (np.abs(contact.t_s - contact.t_s.clip(*camera.t_s[[0, -1]])) <= 1)
    t_s, given = contact.t_s[shared], np.isfinite(camera.hr_bpm)
    bridged = np.interp(t_s, camera.t_s[given], camera.hr_bpm[given]) if given.any() else t_s * np.nan
    return np.array([contact.hr_bpm[shared], bridged, np.interp(t_s, camera.t_s, given.astype(float)) >= 0.5])


def score(camera: Rates, contact: Rates) -> Score:
    return pooled_score([(camera, contact)])


def pooled_score(recordings: Iterable[tuple[Rates, Rates]]) -> Score:
    """One score over the windows of all (camera, contact) pairs. One with no rate lowers only coverage."""
    truth, bridged, given = np.hstack([np.empty((3, 0)), *(compare(*pair) for pair in recordings)])
    coverage = float(given.mean()) if len(given) else np.nan
    truth, bridged = truth[np.isfinite(bridged)], bridged[np.isfinite(bridged)]
    if not len(truth):
        return Score(len(given), coverage, np.nan, np.nan, np.nan, np.nan)
    error = bridged - truth
    varies = min(truth.std(), bridged.std()) > 1e-9
    return Score(
        windows=len(given),
        coverage=coverage,
        me_bpm=float(error.mean()),
        mae_bpm=float(np.abs(error).mean()),
        rmse_bpm=float(np.sqrt((error**2).mean())),
        r=float(np.corrcoef(truth, bridged)[0, 1]) if varies else np.nan,
    )

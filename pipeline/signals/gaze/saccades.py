"""Saccades in a gaze trace: our adaptive detector, and the DDPM paper's rule."""

from typing import Literal

import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.gaze.artefacts import without_artefacts
from pulsebooth.pipeline.signals.gaze.rates import runs, valid_steps
from pulsebooth.pipeline.signals.gaze.records import SACCADE
from pulsebooth.pipeline.signals.gaze.steps import EYE_TRACKER, Limits, StepSearch

Method = Literal["adaptive", "ddpm"]

_DDPM_DEG_S = 50.0


def find_saccades(
    t_s: Array,
    yaw_deg: Array,
    pitch_deg: Array,
    method: Method = "adaptive",
    limits: Limits = EYE_TRACKER,
) -> Array:
    """SACCADE records in order. Times must rise; gaze is NaN where it was lost, blinks included."""
    return search_gaze(t_s, yaw_deg, pitch_deg, method, limits)[0]


def search_gaze(
    t_s: Array, yaw_deg: Array, pitch_deg: Array, method: Method, limits: Limits
) -> tuple[Array, Array]:
    """The saccades, and the gaze in which they were sought: yaw + i pitch, NaN where it counts as lost."""
    gaze = np.asarray(yaw_deg, float) + 1j * np.asarray(pitch_deg, float)
    if not (valid := valid_steps(t_s, gaze)).any():
        return np.empty(0, SACCADE), gaze
    if method == "ddpm":
        return np.array(_ddpm(t_s, gaze), SACCADE), gaze
    interval_s = float(np.median(np.diff(t_s)[valid]))
    gaze = without_artefacts(t_s, gaze, interval_s)
    search = StepSearch(t_s, gaze, interval_s, limits)
    return np.array([_record(t_s, gaze, search.speeds, *span) for span in search.spans()], SACCADE), gaze


def _record(t_s: Array, gaze: Array, speeds: Array, first: int, last: int) -> tuple[float, ...]:
    shift = gaze[last] - gaze[first]
    return t_s[first], t_s[last], abs(shift), speeds[first:last].max(), float(np.angle(shift, deg=True))


def _ddpm(t_s: Array, gaze: Array) -> list[tuple[float, ...]]:
    """Every run of frames in which the 3-frame mean moves faster than 50 degrees a second."""
    means, t_s = (gaze[:-2] + gaze[1:-1] + gaze[2:]) / 3, t_s[1:-1]
    speeds = np.abs(np.diff(means)) / np.maximum(np.diff(t_s), 1e-9)
    return [_record(t_s, means, speeds, *run) for run in zip(*runs(speeds > _DDPM_DEG_S), strict=True)]

"""Heart rate and saccade rate over an answer or the baseline, from what live analysis gave.

The dashboard reads rings and the stored answers read tables, and both must give the same figures. So both
go by arrival times: aligning moves each saccade by the camera's delay, across a mark if one is that near.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.gaze.rates import rate_per_s
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE, LIVE_PULSE, LIVE_SACCADES
from pulsebooth.pipeline.signals.pulse.live import LIVE_WINDOW_S

if TYPE_CHECKING:  # Every process that talks to the engine loads this module, and few read takes.
    from pulsebooth.pipeline.recording.take import Take

LAG_S = LIVE_WINDOW_S / 2
"""A live heart rate describes the middle of the window that ends with it."""

_MARGIN_S = 1  # The samples just outside a span tell whether gaze was valid at its ends.

ReadLive = Callable[[str, str, float, float], tuple[Array, Array]]
"""From a live stream's name, a field and a span: the arrival times in that span, and the field's values."""


@dataclass(frozen=True, slots=True)
class Vitals:
    hr_bpm: float | None = None
    saccades_per_s: float | None = None


def known_mean(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else None


def vitals_during(read: ReadLive, start_s: float, stop_s: float) -> Vitals:
    pulse_s, hr_bpm = read(LIVE_PULSE, "hr_bpm", start_s, stop_s + LAG_S)
    # Until readings centred on the span exist, the latest one that covers it stands in for them.
    first_s = min(start_s + LAG_S, pulse_s.max(initial=stop_s))
    face_s, yaw_deg = read(LIVE_FACE, "gaze_yaw_deg", start_s - _MARGIN_S, stop_s + _MARGIN_S)
    # A ring of faces holds fewer minutes than one of saccades.
    onsets_s, _ = read(LIVE_SACCADES, "amplitude_deg", face_s.min(initial=stop_s), stop_s)
    rate = rate_per_s(onsets_s, face_s, yaw_deg, start_s, stop_s)
    return Vitals(known_mean(hr_bpm[pulse_s >= first_s]), None if math.isnan(rate) else rate)


def take_vitals(take: Take, start_s: float, stop_s: float) -> Vitals:
    def read(name: str, field: str, from_s: float, to_s: float) -> tuple[Array, Array]:
        arrival_s = take.stream(name).paged_arrival_s
        rows = arrival_s.between(from_s, to_s)
        return arrival_s[rows], take.stream(name).paged(field)[rows]

    return vitals_during(read, start_s, stop_s) if take.of_kind("live") else Vitals()

"""Heart rates for study analysis: one for each frame, and every method's beside the oximeter's."""

from contextlib import suppress

import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.face.track import FaceTrack, track_take
from pulsebooth.pipeline.derive.features.store import Features, cached, take_stamp
from pulsebooth.pipeline.derive.pulse.measuring import oximeter_heart_rate, track_heart_rate
from pulsebooth.pipeline.recording.take import Take, face_camera
from pulsebooth.pipeline.signals.pulse.methods import METHODS

VERSION = 2
CACHE_NAME = "pulse-methods.parquet"
OXIMETER = "oximeter"
ANSWER_WINDOW_S = 10.0


def pulse_by_frame(track: FaceTrack) -> tuple[dict[str, Array], str]:
    """The series, and what made it."""
    hr_bpm = np.full(len(track.t_s), np.nan)
    with suppress(PulseboothError):  # A video too slow for a pulse still has its other features.
        rates = track_heart_rate(track, window_s=ANSWER_WINDOW_S)
        if len(rates.t_s):  # The first and last windows speak for the ends, where a last answer often lies.
            hr_bpm = rates.at(track.t_s.clip(rates.t_s[0], rates.t_s[-1]))
    return {"pulse_bpm": hr_bpm}, f"Pulsebooth's default pulse method, over {ANSWER_WINDOW_S:g} s"


def take_pulse_methods(take: Take) -> Features | None:
    """One row a second, with a series for the oximeter and for each method. None without an oximeter."""
    if not take.of_kind("oximeter"):
        return None

    def make() -> Features:
        track, rates = track_take(take), {OXIMETER: oximeter_heart_rate(take)}
        for method in METHODS:
            with suppress(PulseboothError):  # Most methods need colour.
                rates[method] = track_heart_rate(track, method)
        default = rates.get("default")
        features = Features(default.t_s if default else np.empty(0))
        for name, found in rates.items():
            if found:
                features.add({name: found.at(features.t_s)}, name)
        return features

    return cached(take.derived / CACHE_NAME, made_from(take), make)


def made_from(take: Take) -> str:
    return repr((VERSION, METHODS, take_stamp(face_camera(take), *take.of_kind("oximeter"))))

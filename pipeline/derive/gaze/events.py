"""Saccades and blinks of a take, a video or a table of gaze."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.sheets import SHEET_SUFFIXES
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.face.track import track_take, track_video
from pulsebooth.pipeline.derive.gaze.imported import GazeTrace, read_gaze
from pulsebooth.pipeline.recording.take import Take, open_take
from pulsebooth.pipeline.signals.gaze.blinks import find_blinks, lids_down
from pulsebooth.pipeline.signals.gaze.rates import rate_per_s, valid_time_s
from pulsebooth.pipeline.signals.gaze.saccades import Method, search_gaze
from pulsebooth.pipeline.signals.gaze.steps import CAMERA, EYE_TRACKER, Limits


@dataclass(frozen=True, slots=True)
class EyeEvents(GazeTrace):
    """Rates are over the valid time within the span, and NaN where it has none."""

    saccades: Array  # SACCADE records
    blinks: Array  # BLINK records
    searched: Array  # the gaze as the method saw it, NaN where it counts as lost

    @property
    def valid_s(self) -> float:
        return valid_time_s(self.t_s, self.searched)

    def saccade_rate_per_s(self, start_s: float = -math.inf, stop_s: float = math.inf) -> float:
        return rate_per_s(self.saccades["onset_s"], self.t_s, self.searched, start_s, stop_s)

    def blink_rate_per_min(self, start_s: float = -math.inf, stop_s: float = math.inf) -> float:
        return 60 * rate_per_s(self.blinks["onset_s"], self.t_s, self.eye_open, start_s, stop_s)


def eye_events(source: Path | Take, method: Method = "adaptive", progress: Progress = silent) -> EyeEvents:
    """`source` is a take or its folder, a video, an OpenFace table, or one of `t_s,yaw_deg,pitch_deg`."""
    if isinstance(source, Path) and source.is_dir():
        source = open_take(source)
    if isinstance(source, Path) and source.suffix.lower() in SHEET_SUFFIXES:
        return events_in(read_gaze(source), method, EYE_TRACKER)
    track = track_video(source, progress) if isinstance(source, Path) else track_take(source, None, progress)
    return events_in(trace_of(track.t_s, track.faces), method)


def trace_of(t_s: Array, faces: Array) -> GazeTrace:
    """The gaze in FACE records."""
    return GazeTrace(t_s, faces["gaze_yaw_deg"], faces["gaze_pitch_deg"], faces["eye_open"])


def events_in(trace: GazeTrace, method: Method = "adaptive", limits: Limits = CAMERA) -> EyeEvents:
    yaw_deg, pitch_deg = trace.yaw_deg, trace.pitch_deg
    if method != "ddpm":  # The paper's rule knows nothing of blinks.
        yaw_deg, pitch_deg = np.where(lids_down(trace.t_s, trace.eye_open), np.nan, [yaw_deg, pitch_deg])
    saccades, searched = search_gaze(trace.t_s, yaw_deg, pitch_deg, method, limits)
    blinks = find_blinks(trace.t_s, trace.eye_open)
    return EyeEvents(trace.t_s, yaw_deg, pitch_deg, trace.eye_open, saccades, blinks, searched)

"""Features for each frame of a take, a video or another tool's file, cached in Parquet.

To add a feature, `add` it in `_from_track` and raise `VERSION`. One that needs the pictures is a model in
`signals.learned.catalog`.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import xxhash

from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.sheets import SHEET_SUFFIXES
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.face.footage import Footage, take_footage, video_footage
from pulsebooth.pipeline.derive.face.track import FaceTrack
from pulsebooth.pipeline.derive.features.imported import add_imported, read_imported
from pulsebooth.pipeline.derive.features.learned import add_learned, by_frame, installed_models, models_stamp
from pulsebooth.pipeline.derive.features.proxies import action_proxies
from pulsebooth.pipeline.derive.features.pulse import pulse_by_frame
from pulsebooth.pipeline.derive.features.store import Features, cached, file_stamp, take_stamp
from pulsebooth.pipeline.derive.gaze.events import EyeEvents, events_in, eye_events, trace_of
from pulsebooth.pipeline.recording.take import Take, face_camera

VERSION = 2
CACHE_NAME = "features.parquet"
IMPORTS_FOLDER = "imports"
"""Inside a take: OpenFace and py-feat files that were made from its exported video."""

SACCADE_ONSET = "gaze_saccade_onset"
BLINK_ONSET = "blink_onset"
"""These two are 1 on the frame where an event starts, 0 on others, and unknown where none could be seen."""


def take_features(take: Take, progress: Progress = silent) -> Features:
    """On the aligned clock, for the frames of `face_camera`."""

    def make() -> Features:
        features = _from_footage(partial(take_footage, take, None), progress)
        for path in _imports(take):
            add_imported(features, path)
        return features

    return cached(take.derived / CACHE_NAME, made_from(take), make)


def made_from(take: Take) -> str:
    """Changes whenever the take's cached features have to be made again."""
    imports = [file_stamp(path) for path in _imports(take)]
    return repr((VERSION, take_stamp(face_camera(take)), imports, models_stamp()))


def file_features(path: Path, cache: Path, fps: float | None = None, progress: Progress = silent) -> Features:
    """A video, or an OpenFace or py-feat file. `cache` is a folder."""

    def make() -> Features:
        if path.suffix.lower() not in SHEET_SUFFIXES:
            return _from_footage(partial(video_footage, path), progress)
        features = read_imported(path, fps)
        if "gaze_yaw_deg" in features.series and len(features.t_s) > 1:
            _add_events(features, eye_events(path), "OpenFace, then Pulsebooth's event detectors")
        return features

    name = f"{path.stem[:100]}-{xxhash.xxh3_64_hexdigest(bytes(path.resolve()))}.parquet"
    return cached(cache / name, repr((VERSION, file_stamp(path), fps, models_stamp())), make)


def _imports(take: Take) -> list[Path]:
    return sorted(
        path for path in (take.path / IMPORTS_FOLDER).glob("[!.~]*") if path.suffix.lower() in SHEET_SUFFIXES
    )


def _from_footage(follow: Callable[[Progress], Footage], progress: Progress) -> Features:
    models = installed_models()  # first, so that a wrong file is refused before the long work
    footage = follow(progress)
    features = _from_track(footage.track)
    add_learned(features, footage, models, progress)
    return features


def _from_track(track: FaceTrack) -> Features:
    faces, features = track.faces, Features(np.maximum.accumulate(track.t_s))
    pose = {f"pose_{axis}_deg": faces[f"head_{axis}_deg"] for axis in ("yaw", "pitch", "roll")}
    features.add(pose, "MediaPipe face mesh")
    events = events_in(trace_of(features.t_s, faces))
    eyes = {
        "gaze_yaw_deg": events.yaw_deg,
        "gaze_pitch_deg": events.pitch_deg,
        "blink_eye_open": events.eye_open,
    }
    features.add(eyes, "MediaPipe iris model and optical flow")
    _add_events(features, events, "MediaPipe iris model and optical flow, then Pulsebooth's event detectors")
    features.add(*pulse_by_frame(track))
    if len(track.mesh_rows):
        proxies = by_frame(track, action_proxies(track.mesh))
        features.add(proxies, "Proxy: distances on the MediaPipe face mesh, not FACS intensities")
    return features


def _add_events(features: Features, events: EyeEvents, made_by: str) -> None:
    def onsets(found: Array, watched: Array) -> Array:
        marks = np.where(np.isnan(watched), np.nan, 0)
        marks[np.searchsorted(features.t_s, found["onset_s"]).clip(max=len(marks) - 1)] = 1
        return marks

    features.add({SACCADE_ONSET: onsets(events.saccades, events.yaw_deg)}, made_by)
    features.add({BLINK_ONSET: onsets(events.blinks, events.eye_open)}, made_by)

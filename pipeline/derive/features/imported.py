"""Features that other tools measured: OpenFace's and py-feat's CSV files."""

import re
from pathlib import Path

import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.sheets import Sheet, read_sheet
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.features.store import Features
from pulsebooth.pipeline.derive.openface import ANGLES, TRACKING, angle_deg, tracked

MAX_DURATION_S = 24 * 3600

_EMOTIONS = {
    **{name: name for name in ("anger", "disgust", "fear", "surprise", "neutral", "valence", "arousal")},
    "happiness": "happiness",
    "happy": "happiness",
    "sadness": "sadness",
    "sad": "sadness",
}
_LAYOUTS = (["frame", "timestamp", "success"], ["frame", "FaceScore"])


def read_imported(path: Path, fps: float | None = None) -> Features:
    """A file by itself. py-feat writes no exact times, so its files need the video's `fps`."""
    sheet, frames, series, tool = _read(path)
    if tool == "OpenFace":
        t_s = sheet.numbers("timestamp")
    elif fps:
        t_s = frames / fps
    else:
        raise PulseboothError(f"{path} is from py-feat, which gives no times. Add an fps column to the list.")
    if not (np.all(np.diff(t_s) >= 0) and 0 <= t_s[-1] - t_s[0] <= MAX_DURATION_S):
        raise PulseboothError(
            f"{path}: the times must be seconds that rise, over a day at most. Correct them."
        )
    features = Features(t_s)
    features.add(series, tool)
    return features


def add_imported(features: Features, path: Path) -> None:
    """Add the action units and emotions of a file that was made from the same frames as `features`."""
    _, frames, series, tool = _read(path)
    count = len(features.t_s)
    if frames[0] < 0 or not 0.9 * count - 30 <= frames[-1] < count:
        raise PulseboothError(
            f"{path} covers {frames[-1] + 1} frames, but the recording has {count}. Run {tool} on all of "
            "this recording's own video."
        )
    for name, values in series.items():
        if name.startswith(("au", "emotion")):
            column = np.full(count, np.nan)
            column[frames] = values
            features.add({name: column}, tool)


def _wanted(key: str) -> bool:
    return key in ANGLES or key in _EMOTIONS or bool(re.fullmatch(r"au\d\d(_r)?", key))


def _read(path: Path) -> tuple[Sheet, Array, dict[str, Array], str]:
    """The sheet, each row's frame counted from 0, the series, and the tool's name."""
    sheet = read_sheet(path, *_LAYOUTS, keep=lambda key: key in TRACKING or _wanted(key))
    openface = "success" in sheet.columns
    frames = sheet.numbers("frame") - openface
    if not len(frames):
        raise PulseboothError(f"{path} has a header but no frames. Run the tool on the video again.")
    if len(faults := np.flatnonzero(~(np.diff(frames, prepend=-2) > 0))):
        fault = "frame numbers must rise. If the video shows several faces, keep only the subject's rows."
        raise sheet.error(int(faults[0]), "frame", fault)
    series = {}
    for key in filter(_wanted, sheet.columns):
        if key in ANGLES:
            series[ANGLES[key][0]] = angle_deg(sheet, key)
        elif key in _EMOTIONS:
            series[f"emotion_{_EMOTIONS[key]}"] = sheet.numbers(key)
        else:
            series[f"{key[:4]}_{'intensity' if openface else 'probability'}"] = sheet.numbers(key)
    if not series:
        raise PulseboothError(f"{path} has no pose, gaze, action units or emotions. Ask the tool for them.")
    # Both tools can write zeros for a frame with no face.
    seen = tracked(sheet) if openface else sheet.numbers("FaceScore") > 0
    series = {name: np.where(seen, values, np.nan) for name, values in series.items()}
    return sheet, frames.astype(int), series, "OpenFace" if openface else "py-feat"

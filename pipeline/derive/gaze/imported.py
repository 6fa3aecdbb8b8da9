"""Gaze that another tool measured: OpenFace's output, or a plain table of angles."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.sheets import Sheet, read_sheet
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.openface import TRACKING, angle_deg, tracked

_PLAIN = ("t_s", "yaw_deg", "pitch_deg")
_OPENFACE = ("timestamp", "gaze_angle_x", "gaze_angle_y")
_OPENFACE_EXTRAS = ("face_id", *TRACKING, "au45_r", "au45_c")
_SHUT_INTENSITY = 2.2  # of action unit 45, the blink; the lids start to drag the gaze at about 1
_MIN_RATE_HZ, _MAX_RATE_HZ = 7, 5000


@dataclass(frozen=True, slots=True)
class GazeTrace:
    t_s: Array
    yaw_deg: Array  # NaN where lost
    pitch_deg: Array
    eye_open: Array  # 1 open, 0 shut; NaN where unknown


def read_gaze(path: Path) -> GazeTrace:
    sheet = read_sheet(path, _PLAIN, _OPENFACE, keep=_OPENFACE_EXTRAS.__contains__)
    if not len(sheet):
        raise PulseboothError(f"{path} has a header but no samples. Check that it was saved whole.")
    if not sheet.columns.keys() >= set(_PLAIN):
        return _openface(sheet)
    t_s = _times_s(sheet, "t_s", np.arange(len(sheet)))
    yaw_deg, pitch_deg = sheet.numbers("yaw_deg"), sheet.numbers("pitch_deg")
    lost = np.where(np.isnan(yaw_deg + pitch_deg), np.nan, 0)
    return GazeTrace(t_s, yaw_deg + lost, pitch_deg + lost, np.full(len(t_s), np.nan))


def _openface(sheet: Sheet) -> GazeTrace:
    def column(name: str, absent: float) -> Array:
        return sheet.numbers(name) if name in sheet.columns else np.full(len(sheet), absent)

    face_ids = np.nan_to_num(column("face_id", 0))
    ids, counts = np.unique(face_ids, return_counts=True)
    rows = np.flatnonzero(face_ids == ids[counts.argmax()])  # Of several faces, the one seen for longest.
    shut = column("au45_r", 0) / _SHUT_INTENSITY if "au45_r" in sheet.columns else column("au45_c", np.nan)
    values = [angle_deg(sheet, "gaze_angle_x"), angle_deg(sheet, "gaze_angle_y"), 1 - shut.clip(0, 1)]
    return GazeTrace(_times_s(sheet, "timestamp", rows), *np.where(tracked(sheet), values, np.nan)[:, rows])


def _times_s(sheet: Sheet, column: str, rows: Array) -> Array:
    t_s = sheet.numbers(column)[rows]
    for faults, text in (
        (np.isnan(t_s), "the time is missing. Fill it in, or remove the row."),
        (
            np.diff(t_s, prepend=t_s[0]) < 0,
            "time goes back. Sort the rows, and keep one recording to a file.",
        ),
    ):
        if faults.any():
            raise sheet.error(int(rows[faults.argmax()]), column, text)
    if len(t_s) > 1 and not 1 / _MAX_RATE_HZ <= (interval_s := np.median(np.diff(t_s))) <= 1 / _MIN_RATE_HZ:
        raise PulseboothError(
            f"The samples of {sheet.path} are {interval_s:g} s apart, and saccades need {_MIN_RATE_HZ} to "
            f"{_MAX_RATE_HZ} a second. Check that {column} is in seconds and has enough decimals."
        )
    return t_s

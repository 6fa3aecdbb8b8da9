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
_TURN_DEG = 360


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
    angles_deg = np.array([_unwrapped_deg(sheet, column) for column in _PLAIN[1:]])
    if (empty := np.isnan(angles_deg).all(axis=1)).sum() == 1:
        raise PulseboothError(
            f"{path}: column {_PLAIN[1 + empty.argmax()]} is empty. Fill it with 0 if it was not measured."
        )
    angles_deg[:, np.isnan(angles_deg).any(axis=0)] = np.nan
    return _trace(sheet, "t_s", np.arange(len(sheet)), np.vstack([angles_deg, np.full(len(sheet), np.nan)]))


def _unwrapped_deg(sheet: Sheet, column: str) -> Array:
    """Without the jump of a whole turn that angles from 0 to 360 make straight ahead."""
    degrees = sheet.numbers(column)
    if (beyond := np.abs(degrees) > _TURN_DEG).any():
        row = int(beyond.argmax())
        fault = f"{degrees[row]:g} is no angle. Give degrees, not pixels, and leave a lost sample empty."
        raise sheet.error(row, column, fault)
    known = np.isfinite(degrees)
    degrees[known] = np.unwrap(degrees[known], period=_TURN_DEG)
    return degrees


def _openface(sheet: Sheet) -> GazeTrace:
    def column(name: str, absent: float) -> Array:
        return sheet.numbers(name) if name in sheet.columns else np.full(len(sheet), absent)

    face_ids = np.nan_to_num(column("face_id", 0))
    ids, counts = np.unique(face_ids, return_counts=True)
    rows = np.flatnonzero(face_ids == ids[counts.argmax()])  # Of several faces, the one seen for longest.
    shut = column("au45_r", 0) / _SHUT_INTENSITY if "au45_r" in sheet.columns else column("au45_c", np.nan)
    values = [angle_deg(sheet, "gaze_angle_x"), angle_deg(sheet, "gaze_angle_y"), 1 - shut.clip(0, 1)]
    return _trace(sheet, "timestamp", rows, np.where(tracked(sheet), values, np.nan))


def _trace(sheet: Sheet, column: str, rows: Array, values: Array) -> GazeTrace:
    """Those rows of the three `values`, at the times in `column`. Rows with the same time give their mean."""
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
    t_s, firsts = np.unique(t_s, return_index=True)
    interval_s = np.median(np.diff(t_s)) if len(t_s) > 1 else 0
    if len(rows) > 1 and not 1 / _MAX_RATE_HZ <= interval_s <= 1 / _MIN_RATE_HZ:
        raise PulseboothError(
            f"The samples of {sheet.path} are {interval_s:g} s apart, and saccades need {_MIN_RATE_HZ} to "
            f"{_MAX_RATE_HZ} a second. Check that {column} is in seconds and has enough decimals."
        )
    sums, counts = (
        np.add.reduceat(part[:, rows], firsts, axis=1)
        for part in (np.nan_to_num(values), np.isfinite(values))
    )
    return GazeTrace(t_s, *sums / np.where(counts, counts, np.nan))

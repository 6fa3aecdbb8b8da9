"""OpenFace's rows: which to believe, and their angles in degrees with yaw rightwards and pitch upwards."""

import numpy as np

from pulsebooth.pipeline.core.sheets import Sheet
from pulsebooth.pipeline.core.stream import Array

ANGLES = {
    "pose_ry": ("pose_yaw_deg", -1),
    "pose_rx": ("pose_pitch_deg", -1),
    "pose_rz": ("pose_roll_deg", 1),
    "gaze_angle_x": ("gaze_yaw_deg", 1),
    "gaze_angle_y": ("gaze_pitch_deg", -1),
}
"""By OpenFace's column: our name, and the sign between the two."""

TRACKING = {"success": 1, "confidence": 0.8}
"""The least value of each of these columns in a row that shows a face."""


def tracked(sheet: Sheet) -> Array:
    checks = [sheet.numbers(name) >= least for name, least in TRACKING.items() if name in sheet.columns]
    return np.asarray(np.all([np.ones(len(sheet), bool), *checks], axis=0))


def angle_deg(sheet: Sheet, column: str) -> Array:
    return np.asarray(ANGLES[column][1] * np.degrees(sheet.numbers(column)))

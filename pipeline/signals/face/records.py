"""What the face tracker reports for one frame.

Positions are in the frame's own pixels, with (0, 0) at the centre of the top left one. Yaw is positive
towards the right of the picture, pitch upwards and roll clockwise. Whatever is unknown is NaN.
"""

import numpy as np

from pulsebooth.pipeline.core.stream import Array

REGIONS = (
    "right_forehead",
    "left_forehead",
    "right_upper_cheek",
    "left_upper_cheek",
    "right_lower_cheek",
    "left_lower_cheek",
    "nose",
)
"""Right and left are the subject's."""

OUTLINE_POINTS = 8

FACE = np.dtype(
    [
        ("box", "<f4", (4,)),  # x, y, width, height; NaN when there is no face
        ("skin_outline", "<f4", (len(REGIONS), OUTLINE_POINTS, 2)),
        ("iris", "<f4", (2, 3)),  # x, y and radius; the subject's right eye first
        ("skin_rgb", "<f4", (len(REGIONS), 3)),  # 0 to 255 at any depth; a mono camera gives three equal
        ("skin_share", "<f4", (len(REGIONS),)),  # how much of each region is visible skin, 0 to 1
        ("face_rgb", "<f4", (3,)),  # all the skin in the face box, as the DDPM paper takes it
        ("gaze_yaw_deg", "<f4"),  # both eyes' mean, relative to the camera; NaN during a blink
        ("gaze_pitch_deg", "<f4"),
        ("eye_open", "<f4"),  # 1 as this subject's eyes usually are, 0 shut
        ("head_yaw_deg", "<f4"),
        ("head_pitch_deg", "<f4"),
        ("head_roll_deg", "<f4"),
        ("mouth_open", "<f4"),  # the gap between the lips over the distance between the outer eye corners
        ("quarter_rgb", "<f4", (4 * len(REGIONS), 3)),  # as `skin_rgb`, for each quarter of each region
        ("corner_level", "<f4", (4,)),  # the brightness of the frame's corners, which shows the room's light
    ]
)


def no_face() -> Array:
    """A new record in which everything is unknown."""
    return np.full(FACE.itemsize // 4, np.nan, "<f4").view(FACE).reshape(())


def has_face(records: Array) -> Array:
    return np.asarray(np.isfinite(records["box"][..., 0]))

"""The face tracker: a frame in, a FACE record out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.face.eyes import Eyes
from pulsebooth.pipeline.signals.face.frames import Frame, Patch, RawFrame, cut, step_for
from pulsebooth.pipeline.signals.face.motion import Head, Motion
from pulsebooth.pipeline.signals.face.networks import Networks, Placement
from pulsebooth.pipeline.signals.face.records import no_face
from pulsebooth.pipeline.signals.face.skin import Box, Skin, corner_levels, paper_box
from pulsebooth.pipeline.signals.face.subject import GLANCE_PERIOD_S, Room
from pulsebooth.pipeline.signals.face.topology import (
    INNER_LIPS,
    OUTER_EYE_CORNERS,
    RIGID,
    bounds,
    distance_px,
    head_pose_deg,
    span_px,
)

MIN_SPAN_PX = 24
MESH_PERIOD_S = 0.095
_SEARCH_PERIOD_S = 0.24
_MAX_GAP_S = 0.5
_SETTLE_S = 3.0
_HURRY_SPANS, _ADRIFT_SPANS = 0.02, 0.15  # disagreements between the mesh and the followed face


class _Care(NamedTuple):
    mesh_period_s: float
    calm_mesh_period_s: float  # while the mesh finds little to correct
    span_px: int  # the least that the face is shrunk to


_FOR_EYES, _FOR_SKIN = _Care(MESH_PERIOD_S, MESH_PERIOD_S, 56), _Care(0.32, 0.96, 36)


class FaceTracker:
    """Follows one subject through the frames of one camera. Frames may be skipped.

    The mesh network runs about ten times a second. On every frame the head's motion is measured on the
    pixels and carries the landmarks along, and the network's corrections are paid in gradually, because a
    step at each inference would look like a pulse or a saccade. With `eyes=False` it measures no gaze and
    looks less often and less closely, which is all that a heart rate needs. With `whole_face=False` it leaves
    `face_rgb` unknown, which only the paper's methods need.
    """

    def __init__(self, keep_out: Sequence[Box] = (), *, eyes: bool = True, whole_face: bool = True) -> None:
        cv2.setNumThreads(1)  # On pictures this small, OpenCV's threads cost more than they save.
        self.keep_out = keep_out
        """Boxes whose pixels never count as skin, such as the beacon's."""
        self.mesh_s = -math.inf
        """The time of the last frame on which the mesh network saw the face."""
        self._networks = Networks()
        self._with_eyes, self._whole_face = eyes, whole_face
        self._care = _FOR_EYES if eyes else _FOR_SKIN
        self._t_s, self._size = -math.inf, (0, 0)
        self.choose_again()

    def choose_again(self) -> None:
        """Forget the subject, and take the largest face in view from the next frame on."""
        self._room = Room(self._networks.detect)
        self._detector_s = -math.inf
        self._steady: Array | None = None  # landmarks that move only smoothly
        self._owed = np.zeros((468, 3), np.float32)  # from those to the network's latest
        self._head: Head | None = None
        self._disagreements = (0.0, 0.0)  # at the last two inferences
        self._step = 1
        self._skin, self._eyes = Skin(self._whole_face), Eyes(self._networks)

    @property
    def landmarks(self) -> Array | None:
        """The 468 mesh points of the last frame: x, y and depth in its pixels."""
        return None if self._steady is None else self._steady + self._owed

    def mesh_near(self, frame: Frame, landmarks: Array) -> Array | None:
        """The mesh of a face in about that place in any frame. The tracking is not disturbed."""
        return self._networks.mesh(frame, _placement(landmarks))

    def track(self, image: Array, pixel_format: str, t_s: float) -> Array:
        """The FACE record of a camera's frame. Keeps no reference to `image`."""
        return self.track_frame(RawFrame(image, pixel_format), t_s)

    def track_frame(self, frame: Frame, t_s: float) -> Array:
        if t_s < self._t_s or frame.size != self._size:
            self._size = frame.size
            self.choose_again()
        elapsed_s, self._t_s = min(t_s - self._t_s, 2 * _MAX_GAP_S), t_s
        record = no_face()
        if min(frame.size) < MIN_SPAN_PX:
            return record
        patch, motion = self._follow(frame, elapsed_s)
        calm = max(self._disagreements) < _HURRY_SPANS
        period_s = self._care.calm_mesh_period_s if calm else self._care.mesh_period_s
        if self._steady is not None and (motion is None or t_s - self.mesh_s >= period_s):
            motion = self._correct(frame, _placement(self._steady + self._owed), motion)
        self._look_around(frame)
        if self._steady is None:
            return record
        if patch is None or motion is None:
            patch = self._cut(frame, self._steady)
            self._head = Head(patch, self._steady)
        self._skin.measure(patch, self._steady, self.keep_out, elapsed_s, record)
        latest = self._steady + self._owed
        if self._with_eyes:
            self._eyes.measure(frame, latest, motion, t_s, elapsed_s, record)
        left, top, right, bottom = bounds(self._steady)
        record["box"] = left, top, right - left, bottom - top
        record["corner_level"] = corner_levels(frame, record["box"])
        pose_deg = head_pose_deg(self._steady)
        record["head_yaw_deg"], record["head_pitch_deg"], record["head_roll_deg"] = pose_deg
        record["mouth_open"] = distance_px(latest, *INNER_LIPS) / span_px(latest)
        return record

    def _cut(self, frame: Frame, landmarks: Array) -> Patch:
        span = span_px(landmarks)
        if not 0.85 < span / self._step / self._care.span_px < 2.3:
            self._step = step_for(span, self._care.span_px)
        return cut(frame, *paper_box(landmarks, margin=0.03), self._step)

    def _follow(self, frame: Frame, elapsed_s: float) -> tuple[Patch | None, Motion | None]:
        """Carry the landmarks from the last frame to this one."""
        if self._steady is None or self._head is None or elapsed_s > _MAX_GAP_S:
            return None, None
        patch = self._cut(frame, self._steady)
        motion = self._head.follow(patch, self._steady, elapsed_s)
        if motion:
            # A blink can mislead one inference, so it takes two to hurry the correction.
            hurry = 1 + (min(self._disagreements) / _HURRY_SPANS) ** 2
            paid = self._owed * -math.expm1(-elapsed_s * hurry / _SETTLE_S)
            self._steady = motion(self._steady + paid)
            self._owed = (self._owed - paid) @ motion.turn.T
        return patch, motion

    def _correct(self, frame: Frame, where: Placement, motion: Motion | None) -> Motion | None:
        """Run the mesh. Returns `motion` if the face is where it was followed to, and None otherwise."""
        mesh = self._networks.mesh(frame, where)
        if mesh is not None and motion and self._steady is not None:
            self._owed = mesh - self._steady
            disagreement = float(np.abs(self._owed[RIGID, :2]).mean()) / span_px(mesh)
            self._disagreements = (self._disagreements[1], disagreement)
            if disagreement < _ADRIFT_SPANS:
                self.mesh_s, self._room.subject = self._t_s, _placement(mesh)
                return motion
        if mesh is not None:  # The first answer came from a crop that was off centre.
            mesh = self._networks.mesh(frame, _placement(mesh), new=self._steady is None)
        if mesh is None or span_px(mesh) < MIN_SPAN_PX:
            if self._steady is not None:
                self._detector_s = -math.inf
            self._steady = None
        else:
            self._steady, self._owed = mesh, np.zeros_like(mesh)
            self.mesh_s, self._room.subject = self._t_s, _placement(mesh)
        return None

    def _look_around(self, frame: Frame) -> None:
        """Search for a lost subject, or note who else is there, when that is due."""
        searching = self._steady is None
        if self._t_s - self._detector_s < (_SEARCH_PERIOD_S if searching else GLANCE_PERIOD_S):
            return
        self._detector_s = self._t_s
        overview = self._networks.overview(frame)
        found = (
            self._room.find_subject(overview, self._t_s) if searching else self._room.back_in_seat(overview)
        )
        if found:
            self._steady = None
            self._correct(frame, found, None)
            self._skin, self._eyes = Skin(self._whole_face), Eyes(self._networks)
        if self._steady is not None:
            self._room.glance(overview, self._t_s)


def _placement(landmarks: Array) -> Placement:
    left, top, right, bottom = bounds(landmarks)
    right_eye, left_eye = landmarks[OUTER_EYE_CORNERS, :2]
    centre = np.array([left + right, top + bottom]) / 2
    return Placement(centre, max(right - left, bottom - top), left_eye - right_eye)

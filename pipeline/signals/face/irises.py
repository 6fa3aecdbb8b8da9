"""Measurements on the pixels around the irises.

Positions are complex numbers, x + iy, so that turning and scaling them is one multiplication. A pair of
them holds the subject's right eye first.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.face.frames import Frame, Patch, cut, grid, step_for
from pulsebooth.pipeline.signals.face.motion import gradients
from pulsebooth.pipeline.signals.face.networks import EyeShape

_IRIS_RADIUS_MM = 5.9
_UPPER_MARGIN_MM, _LOWER_MARGIN_MM, _SOFT_MM = 1.4, 0.4, 0.8  # Lashes and their shadow hang from above.
_RAISED_MM = 1.0  # An iris that looks ahead lies this far above the line between the corners.
_BLUR_MM = 0.5
_MAX_ITERATIONS = 12
_SETTLED_MM, _MAX_SHIFT_MM = 0.05, 12.0


def as_complex(points: Array) -> Array:
    return np.asarray(points[..., 0] + 1j * points[..., 1], np.complex64)


def _as_pairs(points: Array) -> Array:
    return np.asarray(points, np.complex64).reshape(1, -1, 1).view(np.float32)


_AROUND_MM = as_complex(grid(np.linspace(-9.1, 9.1, 27), np.linspace(-5.6, 5.6, 17)))
_RADII = np.abs(_AROUND_MM) / _IRIS_RADIUS_MM
_WINDOW = np.clip((1.6 - _RADII) / 0.3, 0, 1)
_LEVEL = np.abs(_AROUND_MM.imag) < 0.45 * _IRIS_RADIUS_MM
_IRIS = _LEVEL & (_RADII < 0.8)
_WHITES = [_LEVEL & (_RADII > 1.1) & (side * _AROUND_MM.real > 0) for side in (-1, 1)]
_CONTRASTS = np.array([white / white.sum() - _IRIS / _IRIS.sum() for white in _WHITES], np.float32).T


@dataclass(frozen=True, slots=True)
class Sockets:
    """Where the eyes are in one frame."""

    middles: Array  # half way between each eye's corners
    millimetre: complex  # one millimetre across the face, in pixels

    def cut(self, frame: Frame, reach_mm: float) -> Patch:
        corners, mm_px = _as_pairs(self.middles)[0], abs(self.millimetre)
        low, high = corners.min(axis=0) - reach_mm * mm_px, corners.max(axis=0) + reach_mm * mm_px
        return cut(frame, low, high, step_for(mm_px, 1.4))

    def picture(self, frame: Frame) -> Patch:
        """Both eyes in smoothed log grey, in which a dark pupil's edge counts as much as the white's."""
        patch = self.cut(frame, 18)
        grey = cv2.GaussianBlur(patch.grey(), (0, 0), max(_BLUR_MM * abs(self.millimetre) / patch.step, 0.4))
        return patch.showing(np.log(np.maximum(grey / (cv2.mean(grey)[0] + 1) + 0.1, 0.05)))

    def around(self, irises: Array) -> Array:
        return np.asarray(irises[:, None] + _AROUND_MM * self.millimetre)

    def local_mm(self, points: Array) -> Array:
        """A row of points for each eye, measured from that eye's middle."""
        return np.asarray((points - self.middles[:, None]) * (1 / self.millimetre))


class Lids:
    """Each lid as a parabola, in millimetres from the middle of its eye."""

    def __init__(self, shapes: list[EyeShape], sockets: Sockets) -> None:
        outlines = np.array([[shape.upper_lid for shape in shapes], [shape.lower_lid for shape in shapes]])
        points = sockets.local_mm(as_complex(outlines))
        powers = points.real[..., None] ** np.arange(3, dtype=np.float32)
        self._terms = np.moveaxis(np.linalg.pinv(powers) @ points.imag[..., None], 2, 0)
        upper_mm, lower_mm = self._terms[0]
        self.gap_mm = float((lower_mm - upper_mm).mean())

    def clearance(self, local_mm: Array) -> Array:
        """From 0 for a point on or near a lid to 1 for one well between them."""
        x, y = local_mm.real, local_mm.imag
        height, slope, bend = self._terms
        upper, lower = (bend * x + slope) * x + height
        room_mm = np.minimum(y - upper - _UPPER_MARGIN_MM, lower - y - _LOWER_MARGIN_MM)
        return np.asarray(np.minimum(np.maximum(room_mm / _SOFT_MM, 0), 1))


def iris_contrast(picture: Patch, sockets: Sockets, irises: Array) -> float:
    """How much darker the irises are than the white on their brighter side. A lid takes that away."""
    # In an upward glance the lid hides the middle of the iris, so look lower.
    raised_mm = np.clip(-sockets.local_mm(irises[:, None])[:, 0].imag - _RAISED_MM, 0, _IRIS_RADIUS_MM / 2)
    places = irises + 1j * raised_mm * sockets.millimetre
    levels = np.exp(picture.sample(_as_pairs(sockets.around(places))).reshape(2, -1))
    return float((levels @ _CONTRASTS).max(axis=1).sum()) / 2


def iris_shift(
    before: Patch, after: Patch, irises: Array, carried: Array, sockets: Sockets, lids: Lids
) -> complex:
    """The one shift in pixels, beyond what the head `carried` them, that best matches both irises."""
    template, slope_x, slope_y = gradients(before, _as_pairs(sockets.around(irises)))
    slopes = np.array([slope_x, slope_y])
    # Level edges are mostly lids, which stay behind. The curve of an upright edge shows a rise as well.
    mm_px = abs(sockets.millimetre)
    across = (slope_x * sockets.millimetre.real + slope_y * sockets.millimetre.imag) / mm_px
    upright = (across**2 / (slope_x**2 + slope_y**2 + 1e-12)) ** 2
    start = sockets.around(irises + carried)
    local_mm = sockets.local_mm(start)
    clear_before = lids.clearance(local_mm)
    shift = 0j
    for iteration in range(_MAX_ITERATIONS):
        error = template - after.sample(_as_pairs(start + shift))[0]
        clear = clear_before
        if iteration:
            clear = np.minimum(clear, lids.clearance(local_mm + shift / sockets.millimetre))
        weights = upright * (_WINDOW * clear).ravel()
        if iteration:  # What still does not match, such as a glint, is not moving with the iris.
            weights /= 1 + (error / (weights @ np.abs(error) / (weights.sum() + 1e-9) + 1e-9)) ** 2
        weighted = slopes * weights
        normal = weighted @ slopes.T
        normal += (1e-3 * normal.trace() + 1e-9) * np.eye(2, dtype=np.float32)
        update = complex(*cv2.solve(normal, weighted @ error[:, None])[1][:, 0].tolist())
        shift += update
        if abs(update) < _SETTLED_MM * mm_px or abs(shift) > _MAX_SHIFT_MM * mm_px:
            break
    return shift

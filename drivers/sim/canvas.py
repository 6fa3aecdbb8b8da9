"""Soft-edged painting in millimetres: x to the right and y down, from midway between the eyes at rest."""

from collections.abc import Sequence

import cv2
import numpy as np

from pulsebooth.pipeline.core.stream import Array

Colour = Sequence[float]
"""Levels out of 255 in red, green, blue and near infrared."""
Points = Sequence[tuple[float, float]]
Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""

_LENS_BLUR_PX = 0.75


def mirrored(points: Points) -> Points:
    """A whole outline, from its right half drawn top to bottom."""
    return [*points, *((-x, y) for x, y in reversed(points) if x)]


class Canvas:
    """Planes of levels, one for each of the chosen `bands` of a Colour."""

    def __init__(self, x_mm: Array, y_mm: Array, bands: slice, planes: Array | None = None) -> None:
        self.x, self.y = x_mm.astype(np.float32).reshape(1, -1), y_mm.astype(np.float32).reshape(-1, 1)
        self.bands = bands
        self.pixel_mm = float(self.x[0, 1] - self.x[0, 0])
        shape = (bands.stop - bands.start, self.y.size, self.x.size)
        self.planes = np.zeros(shape, np.float32) if planes is None else planes

    def window(self, box: Box) -> tuple[slice, slice]:
        """The rows and columns that cover a box: an even number of each, from an even one."""

        def span(axis: Array, low: float, high: float) -> slice:
            start, stop = np.searchsorted(axis.ravel(), (low, high))
            return slice(max(0, start - 2) // 2 * 2, min(axis.size, (stop + 3) // 2 * 2))

        return span(self.y, box[1], box[3]), span(self.x, box[0], box[2])

    def crop(self, box: Box) -> Canvas:
        """A copy of part of the picture."""
        rows, columns = self.window(box)
        return Canvas(self.x[0, columns], self.y[rows], self.bands, self.planes[:, rows, columns].copy())

    def levels(self, colour: Colour) -> Array:
        return np.array(colour, np.float32)[self.bands, None, None]

    def paint(self, colour: Colour, cover: Array | float, light: Array | float = 1.0) -> None:
        self.planes += (self.levels(colour) * light - self.planes) * cover

    def inside(self, distance_mm: Array, soft_mm: float = 0.0) -> Array:
        """The cover of a shape, from the distance inside its edge, as a lens would see it."""
        blur_mm = float(np.hypot(soft_mm, _LENS_BLUR_PX * self.pixel_mm))
        return np.asarray(0.5 + 0.5 * np.tanh(distance_mm * (0.85 / blur_mm)))

    def spot(self, x: float, y: float, across_mm: float, down_mm: float, *, pair: bool = False) -> Array:
        """A Gaussian, and its mirror image too if `pair`."""
        from_x = (np.abs(self.x) if pair else self.x) - x
        # The cap keeps the tails from becoming denormal numbers, which are slow.
        across, down = (np.minimum(d**2, 30) for d in (from_x / across_mm, (self.y - y) / down_mm))
        return np.asarray(np.exp(-across) * np.exp(-down))

    def shape(self, points: Points, soft_mm: float = 0.0) -> Array:
        """The cover of a polygon with its corners rounded off. Repeat a point to keep it sharp."""
        outline = np.array(points, float)
        for _ in range(4):
            step = np.roll(outline, -1, 0) - outline
            outline = np.stack([outline + step / 4, outline + 3 * step / 4], 1).reshape(-1, 2)
        pixels = (outline - (self.x[0, 0], self.y[0, 0])) / self.pixel_mm
        fine = np.zeros((2 * self.y.size, 2 * self.x.size), np.uint8)
        cv2.fillPoly(fine, [np.rint(32 * pixels + 8).astype(np.int32)], (255,), shift=4)
        cover = cv2.resize(fine, (self.x.size, self.y.size), interpolation=cv2.INTER_AREA)
        return self.blur(cover.astype(np.float32) / 255, soft_mm)

    def blur(self, plane: Array, soft_mm: float) -> Array:
        return cv2.GaussianBlur(plane, (0, 0), float(np.hypot(soft_mm / self.pixel_mm, _LENS_BLUR_PX)))

"""Cutting the face out of a frame, so that the rest of the frame is never converted."""

from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np

from pulsebooth.pipeline.core.pictures import to_8_bits, to_rgb
from pulsebooth.pipeline.core.pixels import PIXEL_FORMATS
from pulsebooth.pipeline.core.stream import Array


@dataclass(frozen=True, slots=True)
class Patch:
    """Part of a frame as floats from 0 to 255, RGB or grey, addressed in the frame's own pixels."""

    pixels: Array
    origin: Array  # where the centre of the first pixel lies in the frame
    step: int  # frame pixels to one of ours

    @property
    def corners(self) -> tuple[Array, Array]:
        """The lowest and the highest x and y that it covers."""
        low = self.origin - self.step / 2
        return low, low + np.array(self.pixels.shape[1::-1]) * self.step

    def sample(self, points: Array) -> Array:
        """Interpolated values at `points`, which are float32 of shape (rows, columns, 2)."""
        # OpenCV subtracts a pair from many pairs far faster than NumPy does.
        to_local = np.array([[1, 0, -self.origin[0]], [0, 1, -self.origin[1]]]) / self.step
        local = cv2.transform(points, to_local)
        return cv2.remap(self.pixels, local, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def view(self, to_frame: Array, size: int, interpolation: int = cv2.INTER_LINEAR) -> Array:
        """A square picture whose pixel (x, y) comes from the frame at `to_frame @ (x, y, 1)`."""
        to_local = np.column_stack([to_frame[:, :2], to_frame[:, 2] - self.origin]) / self.step
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.pixels, to_local, (size, size), flags=flags)

    def grey(self) -> Array:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY) if self.pixels.ndim == 3 else self.pixels

    def showing(self, pixels: Array) -> Patch:
        return replace(self, pixels=pixels)


class Frame(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""

    def reduced(self, rows: slice, columns: slice, step: int) -> Array:
        """That part as float32, averaged over `step` (a power of two) pixels each way."""

    def level(self, rows: slice, columns: slice) -> float:
        """The mean brightness of that part, from 0 to 255."""


@dataclass(frozen=True, slots=True)
class RawFrame:
    """A frame as a camera delivers it."""

    image: Array
    pixel_format: str

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    def reduced(self, rows: slice, columns: slice, step: int) -> Array:
        picture = to_8_bits(to_rgb(self.image[rows, columns], self.pixel_format), self.pixel_format)
        return _shrink(picture, step).astype(np.float32)

    def level(self, rows: slice, columns: slice) -> float:
        means = cv2.mean(self.image[rows, columns])[: 3 if self.image.ndim == 3 else 1]
        return sum(means) / len(means) / (1 << PIXEL_FORMATS[self.pixel_format].bits - 8)


@dataclass(frozen=True, slots=True)
class YuvFrame:
    """A decoded 4:2:0 video frame."""

    planes: tuple[Array, ...]  # Y, then U and V at half its size
    to_rgb: Array  # 3 by 4, applied to (Y, U, V, 1)

    @property
    def size(self) -> tuple[int, int]:
        return self.planes[0].shape[1], self.planes[0].shape[0]

    def reduced(self, rows: slice, columns: slice, step: int) -> Array:
        luma = _shrink(self.planes[0][rows, columns], step)
        halved = tuple(slice(part.start // 2, part.stop // 2) for part in (rows, columns))
        chroma = [_shrink(plane[halved], step // 2) for plane in self.planes[1:]]
        if step == 1:
            chroma = [cv2.resize(plane, luma.shape[::-1]) for plane in chroma]
        return cv2.transform(cv2.merge([luma, *chroma]).astype(np.float32), self.to_rgb)

    def level(self, rows: slice, columns: slice) -> float:
        return float(self.to_rgb[1] @ (cv2.mean(self.planes[0][rows, columns])[0], 128, 128, 1))


def cut(frame: Frame, low: Array, high: Array, step: int) -> Patch:
    """The frame from corner `low` to corner `high`, or as much of that as lies inside it."""
    cell = 2 * step  # Keeps a mosaic's phase, and every reduced pixel on one grid from frame to frame.
    parts = []
    for start, stop, length in zip(low.tolist(), high.tolist(), frame.size, strict=True):
        cells = length // cell
        first = max(min(int(start // cell), cells - 2), 0)
        parts.append(slice(first * cell, min(max(int(stop // cell) + 1, first + 2), cells) * cell))
    columns, rows = parts
    origin = np.array([columns.start, rows.start], np.float32) + (step - 1) / 2
    return Patch(frame.reduced(rows, columns, step), origin, step)


def step_for(length_px: float, wanted_px: float) -> int:
    """The largest step that leaves `length_px` at least `wanted_px` long."""
    return 1 << max(int(length_px / wanted_px).bit_length() - 1, 0)


def grid(across: Array, down: Array) -> Array:
    """Every (x, y) of a lattice, row by row."""
    return np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2).astype(np.float32)


def _shrink(picture: Array, step: int) -> Array:
    while step > 1:  # Halving is the only area average that OpenCV vectorises.
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        step //= 2
    return picture

"""Action-unit intensities from an aligned face's texture and shape (Werner, Saxen and Al-Hamadi, 2015)."""

from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.face import topology
from pulsebooth.pipeline.signals.face.frames import Frame
from pulsebooth.pipeline.signals.learned.files import credit, read_weights, wrong_weights
from pulsebooth.pipeline.signals.learned.pictures import face_picture, placement

KIND = "action-units"
MAX_INTENSITY = 5

_CELLS, _CELL_PX = 8, 12
_SIZE = _CELLS * _CELL_PX + 2  # A pattern needs a pixel on each side.
_SIDE_SPANS, _BELOW_EYES_SPANS = 1.7, 0.3
_BLUR_PX = 1.5  # On smooth skin, sensor noise would decide the patterns.
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
# A uniform pattern changes at most twice round its circle. Each has a bin, and the rest share the last.
_UNIFORM = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
_BINS = int(_UNIFORM.sum()) + 1
_BIN_OF = np.where(_UNIFORM, _UNIFORM.cumsum() - 1, _BINS - 1)
_CELL_OF = np.kron(np.arange(_CELLS**2).reshape(_CELLS, _CELLS), np.ones((_CELL_PX, _CELL_PX), int))

TEXTURE_FEATURES = _CELLS**2 * _BINS
FEATURES = TEXTURE_FEATURES + 2 * 468


def describe_face(frame: Frame, mesh: Array) -> Array:
    """Histograms of local binary patterns, then the mesh's points, both in the plane of the face."""
    axes, span = topology.head_axes(mesh)[:2], topology.span_px(mesh)
    eyes = mesh[topology.OUTER_EYE_CORNERS + topology.INNER_EYE_CORNERS].mean(axis=0)
    across, down = span * axes[:, :2]
    to_frame = placement(eyes[:2] + _BELOW_EYES_SPANS * down, _SIDE_SPANS * across, _SIDE_SPANS * down, _SIZE)
    grey = cv2.cvtColor(face_picture(frame, to_frame, _SIZE), cv2.COLOR_RGB2GRAY)
    shape = (mesh - eyes) @ axes.T / span
    return np.concatenate(
        [_pattern_histograms(cv2.GaussianBlur(grey, (0, 0), _BLUR_PX)), shape.ravel()], dtype=np.float32
    )


def _pattern_histograms(grey: Array) -> Array:
    """The square root of each pattern's share of each cell, which evens out the noise of the counts."""
    inner = len(grey) - 2
    codes = sum(
        (grey[row : row + inner, column : column + inner] >= grey[1:-1, 1:-1]) << bit
        for bit, (row, column) in enumerate(_NEIGHBOURS)
    )
    counts = np.bincount((_CELL_OF * _BINS + _BIN_OF[codes]).ravel(), minlength=TEXTURE_FEATURES)
    return np.asarray(np.sqrt(counts) / _CELL_PX)


def intensities(features: Array, weights: Array) -> Array:
    """`weights` has a row for each unit, with its offset last."""
    return np.asarray((features @ weights[:, :-1].T + weights[:, -1]).clip(0, MAX_INTENSITY))


class ActionUnits:
    """The estimator that `pulsebooth train action-units` makes."""

    reads_expression: ClassVar[bool] = True

    def __init__(self, path: Path) -> None:
        units, _ = read_weights(path, KIND)
        if {weights.shape for weights in units.values()} != {(FEATURES + 1,)}:
            raise wrong_weights(path, KIND)
        self.columns = tuple(f"{unit}_svr" for unit in units)
        self.made_by = credit("LBP and shape features with an SVR ensemble", path)
        self._weights = np.array(list(units.values()))

    def measure(self, frame: Frame, mesh: Array) -> Array:
        return intensities(describe_face(frame, mesh), self._weights)

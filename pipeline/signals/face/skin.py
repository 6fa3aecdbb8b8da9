"""Mean skin colour, from points that ride on the face so that each keeps to one piece of skin."""

import math
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.face.frames import Frame, Patch, grid
from pulsebooth.pipeline.signals.face.records import REGIONS
from pulsebooth.pipeline.signals.face.topology import MID_BROWS, SKIN_OUTLINES, bounds, head_axes

Box = tuple[float, float, float, float]
"""x, y, width and height."""

_ALONG, _ACROSS = 16, 9  # points in a quarter of a region
_QUARTERS = 4 * len(REGIONS)
_BOX_SIDE = 72  # Its points fill a whole number of rows as long as a quarter's.
_BOX_POINTS = grid(*[np.linspace(0, 1, _BOX_SIDE)] * 2).reshape(-1, _ALONG * _ACROSS, 2)
_OUTLINES = np.array(SKIN_OUTLINES)
_SETTLE_S = 2.0  # Weights change more slowly than a pulse, so that they cannot imitate one.
_JUDGE_S = 0.5
_MIN_SHARE = 0.1
_CORNER_SHARE = 0.1  # of the frame's shorter side
_CLIPPED_LEVEL = 252.0
_BLACK_LEVEL = 3.0


def _blend() -> Array:
    """Each sample point of a region, quarter by quarter, as a mix of the eight points of its outline."""
    halves = (
        np.linspace(0.1, 2.9, 2 * _ALONG).reshape(2, -1),
        np.linspace(0.06, 0.94, 2 * _ACROSS).reshape(2, -1),
    )
    along, across = np.concatenate([grid(*quarter) for quarter in product(*halves)]).T
    side = np.maximum(1 - np.abs(along[:, None] - np.arange(4)), 0)
    return np.hstack([side * (1 - across[:, None]), side[:, ::-1] * across[:, None]]).astype(np.float32)


_BLEND = _blend()


def paper_box(landmarks: Array, margin: float = 0.0) -> tuple[Array, Array]:
    """Two corners of the DDPM paper's square: brows to chin, with 30 % more above and 5 % elsewhere."""
    left, _, right, bottom = bounds(landmarks)
    height = bottom - min(float(landmarks[brow, 1]) for brow in MID_BROWS)
    centre = np.array([(left + right) / 2, bottom - 0.625 * height], np.float32)
    reach_px = max(1.1 * (right - left), 1.35 * height) * (0.5 + margin)
    return centre - reach_px, centre + reach_px


class Skin:
    """The colour of one face's regions, with hair, glasses, glare and background weighted out."""

    def __init__(self, whole_face: bool) -> None:
        self._whole_face = whole_face
        self._weights: Array | None = None
        self._wanted = np.empty(0)
        self._age_s = math.inf  # of the judgement of which points are skin

    def measure(
        self, patch: Patch, landmarks: Array, keep_out: Sequence[Box], elapsed_s: float, record: Array
    ) -> None:
        """Fill in the record's skin fields."""
        outlines = landmarks[_OUTLINES, :2]
        low, high = paper_box(landmarks)
        points = (_BLEND @ outlines).reshape(_QUARTERS, -1, 2)
        if self._whole_face:
            box = cv2.transform(_BOX_POINTS, np.column_stack([np.diag(high - low), low]))
            points = np.concatenate([points, box])
        colours = patch.sample(points).reshape(*points.shape[:2], -1)
        self._age_s += elapsed_s
        if self._age_s >= _JUDGE_S:
            self._age_s, self._wanted = 0.0, _skin_likeness(colours, _within(points, *patch.corners))
            self._wanted[:_QUARTERS] *= _facing(landmarks).repeat(4)[:, None]
        if self._weights is None:
            self._weights = self._wanted.copy()
        weights = cv2.accumulateWeighted(self._wanted, self._weights, min(elapsed_s / _SETTLE_S, 1))
        for x, y, width, height in keep_out:
            margin = 2 * patch.step  # Interpolation reaches this far.
            near, far = np.array([x, y]) - margin, np.array([x + width, y + height]) + margin
            if (near < high).all() and (far > low).all():
                weights = weights * ~_within(points, near, far)
        sums = np.column_stack([(weights[:, None] @ colours)[:, 0], weights.sum(axis=1)])
        regions = sums[:_QUARTERS].reshape(len(REGIONS), 4, -1).sum(axis=1)
        record["skin_outline"] = outlines
        record["skin_share"] = regions[:, -1] / len(_BLEND)
        record["skin_rgb"] = _means(regions, _MIN_SHARE * len(_BLEND))
        record["quarter_rgb"] = _means(sums[:_QUARTERS], _MIN_SHARE * len(_BLEND) / 4)
        record["face_rgb"] = _means(sums[_QUARTERS:].sum(axis=0), 0)


def corner_levels(frame: Frame, box: Array) -> list[float]:
    """The brightness of each corner of the frame. NaN where it is clipped or black, or holds the face."""
    (width, height), (x, y, face_width, face_height) = frame.size, box.tolist()
    side = 2 * math.ceil(_CORNER_SHARE / 2 * min(width, height))
    levels = []
    for left, top in product((0, width - side), (0, height - side)):
        level = frame.level(slice(top, top + side, 3), slice(left, left + side))
        on_face = -face_width < x - left < side and -face_height < y - top < side
        levels.append(level if _BLACK_LEVEL < level < _CLIPPED_LEVEL and not on_face else math.nan)
    return levels


def _means(sums: Array, least_weight: float) -> Array:
    """From weighted sums, with the total weight in the last column."""
    return np.asarray(sums[..., :-1] / np.where(sums[..., -1:] > least_weight, sums[..., -1:], np.nan))


def _facing(landmarks: Array) -> Array:
    """For each region: 1 if it is in good view, falling to 0 as the head turns it away."""
    corners = landmarks[_OUTLINES[:, [0, 3, 4, 7]]]
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    normals *= np.sign(normals @ head_axes(landmarks)[2])[:, None]
    return np.asarray(np.clip(4 * normals[:, 2] / np.linalg.norm(normals, axis=1), 0, 1))


def _within(points: Array, low: Array, high: Array) -> Array:
    return np.asarray(cv2.inRange(points, low.astype(float), high.astype(float)) > 0)


def _skin_likeness(colours: Array, usable: Array) -> Array:
    """From 0 to 1, how like this face's own typical colour each point is. No skin tone is built in."""
    channels = np.ascontiguousarray(np.moveaxis(colours, -1, 0))
    logs = np.log(np.maximum(channels, 0) + 2 * _BLACK_LEVEL)
    brightness = logs.mean(axis=0)
    features = np.concatenate([brightness[None], (logs - brightness)[::2]])
    known = features[:, :_QUARTERS, ::7][:, usable[:_QUARTERS, ::7]]
    if not known.size:
        return np.zeros(usable.shape, np.float32)
    typical = np.median(known, axis=1, keepdims=True)
    least_spread = np.array([0.15, 0.03, 0.03], np.float32)[: len(features)]
    spread = np.maximum(1.48 * np.median(np.abs(known - typical), axis=1), least_spread)
    distance = np.sqrt((((features - typical[..., None]) / spread[:, None, None]) ** 2).sum(axis=0))
    green = channels[len(channels) // 2]  # It carries most of the pulse, so it must not be clipped.
    exposed = (green > _BLACK_LEVEL) & (green < _CLIPPED_LEVEL)
    return np.asarray(np.clip(4 - distance, 0, 1) * (usable & exposed), np.float32)

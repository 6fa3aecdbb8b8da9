"""The beacon in a camera's frames: where it is, and when each edge shows. Few frames are ever read."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from pulsebooth.pipeline.core.alignment import Box
from pulsebooth.pipeline.core.stream import Array, StreamSpec
from pulsebooth.pipeline.signals.sync.fit import MAX_DELAY_S, Sighting
from pulsebooth.pipeline.signals.sync.regression import Sensor

PAIRS = 12
SEARCH_WIDTH = 480
SHUTTER_S = 0.02  # a first guess at how long shutter and bolometer take over a change
SETTLED_S = 0.2  # and the most that they may take
LEVEL_NOISE = 0.01  # a first guess, as a share of the beacon's contrast


@dataclass(frozen=True, slots=True)
class Film:
    t_s: Array
    frame: Callable[[int], Array]
    frozen: Array
    period_s: float
    exposure_s: float | None = None
    thermal: bool = False  # The beacon is slow, and may be colder when on.

    @classmethod
    def of(cls, spec: StreamSpec, t_s: Array, frame: Callable[[int], Array], frozen: Array) -> Film:
        exposure_s = (spec.device.get("exposure_us") or 0) / 1e6 or None
        return cls(t_s, frame, frozen, 1 / (spec.rate_hz or 30), exposure_s, spec.kind == "thermal")

    @property
    def sensor(self) -> Sensor:
        if self.thermal:
            return Sensor(SHUTTER_S, False)
        return Sensor(self.exposure_s or self.period_s / 2, self.exposure_s is not None)

    def row_at(self, t_s: float) -> int:
        return min(int(np.searchsorted(self.t_s, t_s)), len(self.t_s) - 1)


@dataclass(frozen=True, slots=True)
class Spot:
    box: Box
    contrast: float  # the box's mean when on, less that when off
    row: float  # of the light's centre
    shown: Array  # for each of the changes that it was found in, whether it switched

    def level(self, image: Array) -> float:
        x, y, width, height = self.box
        return float(image[y : y + height, x : x + width].mean())


def shrinking_step(shape: tuple[int, ...], width: int = SEARCH_WIDTH) -> int:
    """By how much to shrink a frame. It is even, so that every pixel holds whole cells of a mosaic."""
    return 1 if max(shape[:2]) <= width / 2 else 2 * math.ceil(max(shape[:2]) / width / 2)


def shrink(image: Array, step: int) -> Array:
    """Mean brightness over squares of `step` pixels. Skipping pixels could miss a small light."""
    height, width = max(1, image.shape[0] // step), max(1, image.shape[1] // step)
    small = cv2.resize(image[: height * step, : width * step], (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(small.mean(2, np.float32) if small.ndim == 3 else small, np.float32)


def change_across(film: Film, start_s: float, stop_s: float, on: bool) -> tuple[Array, int]:
    """A small picture of what the lights being on added, going by frames on both sides of an edge."""
    before, after = (film.frame(film.row_at(t_s)) for t_s in (start_s, stop_s))
    step = shrinking_step(before.shape)
    return (shrink(after, step) - shrink(before, step)) * (1 if on else -1), step


def sample_changes(film: Film, edges_s: Array, on: Array) -> tuple[Array, int, Array]:
    """Changes across edges from first to last, their step, and the index of each one's edge."""
    picks = np.linspace(0, len(edges_s) - 1, PAIRS).round().astype(int)
    # Uneven distances, so that no lamp with a steady blink keeps in step.
    apart_s = MAX_DELAY_S + np.random.default_rng(0).uniform(0.05, 0.6, (PAIRS, 2))
    changes = [
        change_across(film, edges_s[edge] - before_s, edges_s[edge] + after_s, on[edge])
        for edge, (before_s, after_s) in zip(picks, apart_s, strict=True)
    ]
    return np.stack([change for change, _ in changes]), changes[0][1], picks


def find_spots(changes: Array, step: int, either_sign: bool) -> Iterator[Spot]:
    """The few places that most nearly follow the edges, best first. The beacon may often be covered."""
    smooth = np.stack([cv2.GaussianBlur(change, (3, 3), 0) for change in changes])
    floor = 4 * float(np.median(np.abs(smooth[:, ::3, ::3]))) + 0.5
    score = np.maximum(_following(smooth), _following(-smooth)) if either_sign else _following(smooth)
    for _ in range(3):
        peak = np.unravel_index(score.argmax(), score.shape)
        if score[peak] < floor / 2:
            return
        floor = max(floor, float(score[peak]) / 4)
        _, labels, boxes, _ = cv2.connectedComponentsWithStats((score > 0.3 * score[peak]).astype(np.uint8))
        x, y, width, height = map(int, boxes[labels[peak], :4])
        score[max(0, y - 2) : y + height + 2, max(0, x - 2) : x + width + 2] = 0
        if spot := spot_in((x * step, y * step, width * step, height * step), changes, step, either_sign):
            yield spot


def _following(changes: Array) -> Array:
    """High where changes are often alike and seldom go the wrong way. One large change counts for little."""
    often = np.maximum(_often(changes), 0)
    return np.asarray(np.clip(changes, 0, often).mean(0) + 2.5 * np.clip(changes, -often, 0).mean(0))


def _often(changes: Array) -> Array:
    """What a quarter of the changes reach, or two if they are few."""
    return np.asarray(np.sort(changes, 0)[-max(2, len(changes) // 4)])


def spot_in(box: Box, changes: Array, step: int, either_sign: bool) -> Spot | None:
    """The beacon inside `box`, or None if nothing there switches."""
    x, y = box[0] // step, box[1] // step
    inside = changes[:, y : math.ceil((box[1] + box[3]) / step), x : math.ceil((box[0] + box[2]) / step)]
    if not inside.size:
        return None
    means = inside.mean((1, 2))
    sign = -1 if either_sign and _often(-means) > _often(means) else 1
    typical = _often(sign * means)
    if typical <= 0:
        return None
    shown = np.abs(sign * means / typical - 1) < 0.4
    by_row = np.median(inside[shown].mean(2), 0) * sign
    by_row = np.where(by_row > 0.05 * by_row.max(), by_row, 1e-9)
    row = (y + np.average(np.arange(len(by_row)), weights=by_row) + 0.5) * step - 0.5
    whole = (x * step, y * step, inside.shape[2] * step, inside.shape[1] * step)
    return Spot(whole, float(np.median(means[shown])), float(row), shown)


class Trace:
    """The brightness of a spot, read only at the frames that are asked for."""

    def __init__(self, film: Film, spot: Spot) -> None:
        self.film = film
        self.level = cache(lambda row: spot.level(film.frame(row)) / spot.contrast)

    def sight(self, edge_s: float, on: bool, expected_s: float, reach_s: float) -> Sighting | None:
        """The edge within `reach_s` of `expected_s`. None if it is hidden, frozen or no clean step."""
        film, t_s = self.film, self.film.t_s
        settle = math.ceil(SETTLED_S / film.period_s) if film.thermal else 1
        low = max(0, film.row_at(expected_s - reach_s) - 1 - settle)
        high = min(len(t_s) - 1, film.row_at(expected_s + reach_s) + settle)

        def level(row: int) -> float:
            return self.level(row) if on else -self.level(row)

        if level(high) - level(low) < 0.5:
            return None
        half = (level(high) + level(low)) / 2
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if level(middle) < half else (low, middle)
        first, last = low - settle, high + settle
        if first < 0 or last >= len(t_s) or film.frozen[first : last + 1].any():
            return None
        change = level(last) - level(first)
        if not 0.7 < change < 1.5 or t_s[high] - t_s[low] > 4.5 * film.period_s:
            return None
        begun, left = (level(low) - level(first)) / change, (level(last) - level(high)) / change
        bracket = edge_s, on, float(t_s[low]), float(t_s[high])
        # Only one frame can be partly exposed, so the other one shows how much is noise.
        if max(begun, left) < 0.06 + 2 * abs(min(begun, left)):
            return Sighting(*bracket)
        row, progress = (low, begun) if begun > left else (high, 1 - left)
        if not film.thermal:  # Gamma and clipping move the half-way level, but not out of this exposure.
            half_s = (film.exposure_s or film.period_s) / 2
            bracket = edge_s, on, float(t_s[row] - half_s), float(t_s[row] + half_s)
        noise = LEVEL_NOISE if film.sensor.exposure_known else 3 * LEVEL_NOISE  # It may be compressed.
        return Sighting(*bracket, float(t_s[row]), noise * film.sensor.exposure_s, progress)

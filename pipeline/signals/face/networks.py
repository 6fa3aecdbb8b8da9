"""MediaPipe's face detector, face mesh and iris networks, with their crops in and out."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.face.frames import Frame, Patch, cut, grid, step_for
from pulsebooth.pipeline.signals.models import FACE_DETECTOR, FACE_MESH, IRIS, Model, model_path

_DETECTION_LOGIT = 0.0
_NEW_FACE_LOGIT = 7.0  # A face scores over 20, or 6 half behind a hand. Lettering has scored 5.
_BRIGHT_LEVEL = 200.0
_MAX_GAIN = 8.0
_MUTING = threading.Lock()


@dataclass(frozen=True, slots=True)
class Placement:
    """Roughly where a face is."""

    centre: Array
    size_px: float
    eye_line: Array  # from the subject's right eye to the left one


@dataclass(frozen=True, slots=True)
class EyeShape:
    iris: Array  # x, y
    iris_radius_px: float
    upper_lid: Array  # points from corner to corner
    lower_lid: Array


@contextmanager
def _muted_standard_error() -> Iterator[None]:
    with _MUTING, ExitStack() as undo:
        if sys.__stderr__:  # A windowed program on Windows has none.
            original = os.dup(2)
            undo.callback(os.close, original)
            undo.callback(os.dup2, original, 2)
            os.dup2(undo.enter_context(Path(os.devnull).open("wb")).fileno(), 2)
        yield


class _Network:
    def __init__(self, model: Model) -> None:
        self._interpreter = Interpreter(model_content=model_path(model).read_bytes(), num_threads=1)
        with _muted_standard_error():  # LiteRT announces its CPU delegate, and has no switch for that.
            self._interpreter.allocate_tensors()
        (source,) = self._interpreter.get_input_details()
        self._input = source["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self.size = int(source["shape"][1])

    def crop(self, centre: Array, side_px: float, across: Array, *, mirror: bool = False) -> Array:
        """The map from input pixels to the frame, for a square whose top edge runs along `across`."""
        x, y = across * (side_px / self.size / np.linalg.norm(across))
        axes = np.array([[-x, -y], [-y, x]] if mirror else [[x, -y], [y, x]])
        return np.column_stack([axes, centre - axes.sum(axis=1) * (self.size - 1) / 2])

    def look(self, patch: Patch, to_frame: Array, black: float = 0.0) -> list[Array]:
        """Run on a crop, brightened if it is dark: raw frames and dark skin often are."""
        picture = patch.view(to_frame, self.size)
        levels = np.sort(picture[::6, ::6], axis=None)
        gain = min(max(_BRIGHT_LEVEL / (abs(float(levels[-len(levels) // 50])) + 1), 1), _MAX_GAIN)
        picture *= gain / 255 * (1 - black)
        picture += black
        picture.clip(black, 1, out=picture)
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
        self._interpreter.set_tensor(self._input, picture[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output).ravel() for output in self._outputs]


def _in_frame(points: Array, to_frame: Array) -> Array:
    # The networks count from the corner of the first pixel, and we from its centre.
    return np.asarray((points[:, :2] - 0.5) @ to_frame[:, :2].T + to_frame[:, 2], np.float32)


class Networks:
    def __init__(self) -> None:
        self._detector, self._mesh, self._iris = map(_Network, (FACE_DETECTOR, FACE_MESH, IRIS))
        cells = np.arange(2, self._detector.size, 4)
        self._anchors = grid(cells, cells)

    def overview(self, frame: Frame) -> Patch:
        """All of the frame, about as small as the detector takes it."""
        size = np.array(frame.size)
        return cut(
            frame, 0 * size, size, min(step_for(size.max(), self._detector.size), step_for(size.min(), 4))
        )

    def detect(self, overview: Patch) -> list[Placement]:
        """Every face in it."""
        low, high = overview.corners
        to_frame = self._detector.crop((low + high) / 2, (high - low).max(), np.array([1.0, 0.0]))
        values, logits = self._detector.look(overview, to_frame, black=-1.0)
        likely = np.flatnonzero(logits > _DETECTION_LOGIT)
        faces: list[Placement] = []
        for anchor in likely[np.argsort(-logits[likely])]:
            pairs = values.reshape(-1, 8, 2)[anchor]
            centre, _, right_eye, left_eye = _in_frame(pairs[:4] + self._anchors[anchor], to_frame)
            if all(np.linalg.norm(centre - face.centre) > face.size_px / 2 for face in faces):
                faces.append(Placement(centre, float(pairs[1].max() * to_frame[0, 0]), left_eye - right_eye))
        return faces

    def mesh(self, frame: Frame, where: Placement, *, new: bool = False) -> Array | None:
        """468 points (x, y and depth, all in frame pixels), or None if no face is there."""
        side_px = 1.5 * where.size_px
        reach_px = side_px / 2 * np.abs(where.eye_line).sum() / np.linalg.norm(where.eye_line)
        step = step_for(side_px, 0.7 * self._mesh.size)
        patch = cut(frame, where.centre - reach_px, where.centre + reach_px, step)
        to_frame = self._mesh.crop(where.centre, side_px, where.eye_line)
        values, presence = self._mesh.look(patch, to_frame)
        if presence[0] < (_NEW_FACE_LOGIT if new else 0):
            return None
        points = values.reshape(-1, 3)
        return np.column_stack([_in_frame(points, to_frame), points[:, 2] * (side_px / self._mesh.size)])

    def eye(self, patch: Patch, outer: Array, inner: Array, *, left: bool) -> EyeShape:
        across = outer - inner if left else inner - outer
        side_px = 2.3 * float(np.linalg.norm(across))
        to_frame = self._iris.crop((outer + inner) / 2, side_px, across, mirror=left)
        contour, iris = (
            _in_frame(part.reshape(-1, 3), to_frame) for part in self._iris.look(patch, to_frame)
        )
        radius_px = float(np.linalg.norm(iris[1] - iris[3])) / 2
        return EyeShape(iris[0], radius_px, contour[[0, *range(9, 16), 8]], contour[:9])

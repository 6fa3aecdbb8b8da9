"""Published networks for head pose, gaze, action units and emotion, run from ONNX files by OpenCV.

Each one's crop, scaling and reading follow its makers' code, with the face mesh's bounds as the face box.
"""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np
from scipy.special import softmax

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.face.frames import Frame
from pulsebooth.pipeline.signals.face.topology import bounds
from pulsebooth.pipeline.signals.learned.files import ModelFileError, credit
from pulsebooth.pipeline.signals.learned.pictures import face_picture, upright_placement

Shapes = list[tuple[int, ...]]

_IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


class Network(ABC):
    title: ClassVar[str]
    size: ClassVar[int]  # of its picture
    outputs: ClassVar[list[Shapes]]  # every form that an export of it may have
    columns: tuple[str, ...]
    reads_expression: ClassVar[bool] = False

    def __init__(self, path: Path) -> None:
        """Loads the file and tries it on a blank picture, so that a wrong one is refused at once."""
        if not path.is_file():
            raise ModelFileError(f"There is no {self.title} at {path}. Export it to ONNX and put it there.")
        self.made_by = credit(self.title, path)
        blank = self._input(np.full((self.size, self.size, 3), 128, np.float32))
        # OpenCV would print its own account of a bad file before ours.
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            self._net = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
            found = [output.shape for output in self._run(blank)]
            fault = "" if found in self.outputs else f"it gives {_in_words(found)}"
        except cv2.error as error:
            fault = f"OpenCV cannot run it: {' '.join(error.err.split())[:200]}"
        finally:
            cv2.utils.logging.setLogLevel(level)
        if fault:
            wanted = " or ".join(map(_in_words, self.outputs))
            raise ModelFileError(
                f"{path} is not {self.title} in ONNX form ({fault}). It must take "
                f"{_in_words([blank.shape])} and give {wanted}. Export it again, or remove it."
            )

    def measure(self, frame: Frame, mesh: Array) -> Array:
        """One value for each of `columns`."""
        left, top, right, bottom = bounds(mesh)
        centre = np.array([left + right, top + bottom]) / 2
        to_frame = upright_placement(centre, *self._crop(right - left, bottom - top), self.size)
        picture = face_picture(frame, to_frame, self.size)
        return self._read([output[0].astype(float) for output in self._run(self._input(picture))])

    def _run(self, blob: Array) -> list[Array]:
        self._net.setInput(np.ascontiguousarray(blob))
        return list(self._net.forward(self._net.getUnconnectedOutLayersNames()))

    def _crop(self, width: float, height: float) -> tuple[float, float]:
        """The width and height of what it sees, from those of the face box."""
        return width, height

    def _input(self, rgb: Array) -> Array:
        planes = np.ascontiguousarray(rgb.transpose(2, 0, 1))  # NumPy is slow along an axis of three.
        return np.asarray((planes - _IMAGENET_MEAN) / _IMAGENET_DEVIATION)[None]

    @abstractmethod
    def _read(self, outputs: list[Array]) -> Array: ...


class HeadPose(Network):
    """Hempel, Abdelrahman and Al-Hamadi, 2022."""

    title = "6DRepNet"
    size = 224
    outputs: ClassVar = [[(1, 6)], [(1, 3, 3)]]
    columns = tuple(f"pose_6drepnet_{axis}_deg" for axis in ("yaw", "pitch", "roll"))

    def _crop(self, width: float, height: float) -> tuple[float, float]:
        side = min(width + 0.4 * height, height + 0.4 * width)
        return side, side

    def _read(self, outputs: list[Array]) -> Array:
        # The six numbers are a rotation's first two columns, before they are made orthonormal.
        x, towards_y = outputs[0].reshape(2, 3) if outputs[0].size == 6 else outputs[0].T[:2]
        z = np.cross(x, towards_y)
        with np.errstate(invalid="ignore"):
            x, z = x / np.linalg.norm(x), z / np.linalg.norm(z)
        y = np.cross(z, x)
        # The makers count yaw towards the picture's left.
        return np.asarray(np.degrees(np.arctan2([x[2], y[2], x[1]], [np.hypot(*x[:2]), z[2], x[0]])))


class Gaze(Network):
    """Abdelrahman, Hempel, Khalifa and Al-Hamadi, 2022, as trained on Gaze360."""

    title = "L2CS-Net"
    size = 448
    outputs: ClassVar = [[(1, 90), (1, 90)]]
    columns = tuple(f"gaze_l2cs_{axis}_deg" for axis in ("yaw", "pitch"))

    def _read(self, outputs: list[Array]) -> Array:
        # The makers' demo calls the first output pitch, but draws it sideways, towards the left.
        leftwards, upwards = (softmax(logits) @ np.arange(-180, 180, 4) for logits in outputs)
        return np.array([-leftwards, upwards])


class ActionHeatMaps(Network):
    """Fan, Lam and Li, 2020, as trained on BP4D: two maps for each unit, which peak at its intensity."""

    title = "Fan's heat-map action-unit network"
    size = 256
    outputs: ClassVar = [[(1, 64, 64, 10)]]
    columns = tuple(f"au{unit:02}_heatmap" for unit in (6, 10, 12, 14, 17))

    def _crop(self, width: float, height: float) -> tuple[float, float]:
        return (side := 1.2 * max(width, height)), side

    def _input(self, rgb: Array) -> Array:
        # The makers do subtract these means, red's first, from pictures that have blue first.
        return np.asarray(rgb[None, ..., ::-1] - np.array([123.68, 116.78, 103.94], np.float32))

    def _read(self, outputs: list[Array]) -> Array:
        return np.asarray((outputs[0].max(axis=(0, 1)).reshape(-1, 2).mean(axis=1) / 255).clip(0, 5))


class Emotion(Network):
    """Savchenko's multitask EfficientNet: eight classes of expression, then valence and arousal."""

    title = "EmotiEffLib's multitask network"
    size = 224
    outputs: ClassVar = [[(1, 10)]]
    columns = tuple(
        f"emotion_emotiefflib_{name}"
        for name in (
            *("anger", "contempt", "disgust", "fear", "happiness", "neutral", "sadness", "surprise"),
            *("valence", "arousal"),
        )
    )

    def _read(self, outputs: list[Array]) -> Array:
        return np.concatenate([softmax(outputs[0][:8]), outputs[0][8:]])


def _in_words(shapes: Shapes) -> str:
    return " and ".join("x".join(map(str, shape)) for shape in shapes) or "nothing"

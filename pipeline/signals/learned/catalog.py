"""The optional face models by name. One is in use when its file is in the models folder."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, Protocol

from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.face.frames import Frame
from pulsebooth.pipeline.signals.learned import networks
from pulsebooth.pipeline.signals.learned.action_units import ActionUnits
from pulsebooth.pipeline.signals.models import models_folder


class FaceModel(Protocol):
    """For one thread."""

    columns: tuple[str, ...]
    made_by: str
    reads_expression: ClassVar[bool]  # from the mesh, where others take only the face's place from it

    def measure(self, frame: Frame, mesh: Array) -> Array:
        """One value for each of `columns`."""


FACE_MODELS: dict[str, tuple[str, Callable[[Path], FaceModel]]] = {
    "6drepnet": ("6drepnet.onnx", networks.HeadPose),
    "l2cs": ("l2cs.onnx", networks.Gaze),
    "heatmap": ("au-heatmap.onnx", networks.ActionHeatMaps),
    "emotiefflib": ("enet_b0_8_va_mtl.onnx", networks.Emotion),
    "svr": ("action-units.safetensors", ActionUnits),
}


def model_file(name: str) -> Path:
    return models_folder() / FACE_MODELS[name][0]


def installed() -> list[str]:
    return [name for name in FACE_MODELS if model_file(name).exists()]


def load(name: str) -> FaceModel:
    """Raises ModelFileError."""
    return FACE_MODELS[name][1](model_file(name))

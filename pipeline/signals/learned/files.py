"""Model files that users bring or train: naming them in results, and our own format for weights."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy

from pulsebooth.pipeline.core.files import checksum, replacing
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.models import ModelsMissingError

FORMAT_VERSION = 1


class ModelFileError(ModelsMissingError):
    """A model file is absent, or is not the model that it should be."""


def credit(title: str, path: Path) -> str:
    """What a feature column records as its maker."""
    return f"{title} ({path.name}, XXH3 {checksum(path)})"


def write_weights(path: Path, kind: str, arrays: Mapping[str, Array], notes: Mapping[str, object]) -> None:
    """A safetensors file, which holds numbers and text and can run no code."""
    header = json.dumps({"kind": kind, "format_version": FORMAT_VERSION, **notes})
    with replacing(path) as partial:
        partial.write_bytes(safetensors.numpy.save(dict(arrays), {"pulsebooth": header}))


def read_weights(path: Path, kind: str) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and the notes of a file that `pulsebooth train KIND` wrote."""
    if not path.is_file():
        raise ModelFileError(f"There is no model at {path}. Make one with `pulsebooth train {kind}`.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            notes = json.loads((file.metadata() or {})["pulsebooth"])
            if notes["kind"] != kind:
                raise wrong_weights(path, kind)
            if notes["format_version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} was trained by a newer Pulsebooth. Update Pulsebooth to use it."
                )
            return {name: file.get_tensor(name) for name in file.keys()}, notes  # noqa: SIM118 (not a dict)
    except safetensors.SafetensorError, KeyError, TypeError, ValueError:
        raise wrong_weights(path, kind) from None


def wrong_weights(path: Path, kind: str) -> ModelFileError:
    return ModelFileError(
        f"{path} is damaged, or was not made by `pulsebooth train {kind}`. Copy it again, or train a new one."
    )

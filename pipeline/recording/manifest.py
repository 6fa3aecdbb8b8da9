"""`manifest.json`: what a take holds, and the checksum of every file once it is complete."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import xxhash
from pydantic import BaseModel, Field, StringConstraints, model_validator

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import replace_text
from pulsebooth.pipeline.core.pixels import PIXEL_FORMATS
from pulsebooth.pipeline.core.stream import STREAM_NAME, Kind, StreamSpec
from pulsebooth.pipeline.core.validation import validate

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 50_000_000

Purpose = Literal["interview", "rig-test", "demo"]
StreamName = Annotated[str, StringConstraints(pattern=f"^{STREAM_NAME}$")]
TakeFile = Annotated[str, StringConstraints(pattern=f"^({STREAM_NAME}/)?[a-z0-9_-]+\\.[a-z0-9]+$")]
"""A path inside the take, with forward slashes."""
Count = Annotated[int, Field(ge=0, lt=2**62)]


class Segment(BaseModel):
    file: TakeFile
    frames: Count


class FileEntry(BaseModel):
    bytes: Count
    xxh3: str


class StreamEntry(BaseModel):
    kind: Kind
    rate_hz: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None
    shape: tuple[Count, ...]
    dtype: Any  # as in the header of a NumPy `.npy` file
    pixel_format: str | None
    device: dict[str, Any]
    stored: Count = 0
    published: Count = 0  # samples that reached the ring during the take, as far as is known
    segments: list[Segment] = []

    @classmethod
    def of(cls, spec: StreamSpec) -> Self:
        return cls(
            kind=spec.kind,
            rate_hz=spec.rate_hz,
            shape=spec.shape,
            dtype=np.lib.format.dtype_to_descr(spec.dtype),
            pixel_format=spec.pixel_format,
            device=spec.device,
        )

    @property
    def spec(self) -> StreamSpec:
        dtype = np.lib.format.descr_to_dtype(self.dtype)
        return StreamSpec(self.kind, self.rate_hz, self.shape, dtype, self.pixel_format, self.device)

    @model_validator(mode="after")
    def _is_readable(self) -> Self:
        try:
            spec = self.spec
            readable = not spec.dtype.hasobject
            if self.pixel_format:
                pixels = PIXEL_FORMATS[self.pixel_format]
                readable = (spec.dtype, spec.shape) == (pixels.dtype, pixels.shape(*self.shape[1::-1]))
        except TypeError, SyntaxError, KeyError, Warning:
            readable = False
        if not readable:
            raise ValueError("unknown sample layout")
        return self


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    software: str
    state: Literal["recording", "complete"] = "recording"
    interrupted: bool = False  # finished by recovery instead of Stop
    purpose: Purpose
    session: str | None = None
    started_at: str  # wall time, only a label
    start_host_ns: int
    end_host_ns: int | None = None
    rig: dict[str, Any] = {}  # what the rig file asked for
    streams: dict[StreamName, StreamEntry] = {}
    files: dict[TakeFile, FileEntry] = {}


def write_manifest(take: Path, manifest: Manifest) -> None:
    values = json.loads(manifest.model_dump_json())
    replace_text(take / MANIFEST, json.dumps({**values, "xxh3": _digest(values)}, indent=1))


def read_manifest(take: Path) -> Manifest:
    return validate(Manifest, _read_values(take), f"{take / MANIFEST} is damaged")


def intact_manifest(take: Path) -> Manifest:
    """For work that changes files, and so must not trust a manifest that differs from what was written."""
    if not manifest_is_intact(take):
        raise PulseboothError(f"{take / MANIFEST} was changed or damaged. Restore it from a backup.")
    return read_manifest(take)


def manifest_is_intact(take: Path) -> bool:
    """Whether the manifest still matches the checksum that it carries of itself."""
    values = _read_values(take)
    return bool(values.pop("xxh3", None) == _digest(values))


def _digest(values: dict[str, Any]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(values, sort_keys=True).encode())


def _read_values(take: Path) -> dict[str, Any]:
    path = take / MANIFEST
    if not path.is_file():
        inside = sorted(
            found for folders in ("*", "sessions/*/*") for found in take.glob(f"{folders}/{MANIFEST}")
        )
        example = f", such as {inside[0].parent}" if inside else ""
        raise PulseboothError(
            f"{take} is not a take: it has no {MANIFEST}. Give the folder of one recording{example}."
        )
    try:
        with path.open("rb") as file:
            values: dict[str, Any] = json.loads(file.read(MAX_MANIFEST_BYTES))
        newer = values["format_version"] > FORMAT_VERSION
    except ValueError, TypeError, KeyError, RecursionError:
        raise PulseboothError(f"{path} is damaged. Restore it from a backup.") from None
    if newer:
        raise PulseboothError(
            f"{path} has format version {values['format_version']}, and this Pulsebooth reads up to "
            f"{FORMAT_VERSION}. Install a newer Pulsebooth."
        )
    return values

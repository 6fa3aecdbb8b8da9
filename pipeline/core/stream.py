"""What a stream is: its kind, the layout of one sample, and the stamp that each sample carries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pulsebooth.pipeline.core.pixels import PIXEL_FORMATS

Array = NDArray[Any]

Kind = Literal["camera", "thermal", "oximeter", "audio", "beacon", "series", "live"]
"""`series` is any other table of numbers, such as an LSL stream; `live` is a result of live analysis."""

STREAM_NAME = r"[a-z][a-z0-9_-]{0,39}"

UNKNOWN = -(2**63)
"""Stands for None in the integer fields of a stored stamp. Tables hold null instead."""

FROZEN = 1
"""A stamp flag: the device repeated an old picture, as a thermal camera does while it calibrates."""
RESUMED = 2
"""A stamp flag: the first sample that a recorder stored after taking over from one that died."""

STAMP = np.dtype(
    [
        ("seq", "<i8"),
        ("host_ns", "<i8"),
        ("device_ns", "<i8"),
        ("device_count", "<i8"),
        ("epoch", "<i4"),  # goes up whenever the device was reopened, or its clock or counter restarted
        ("flags", "<i4"),
    ]
)

OXIMETER = np.dtype([("wave", "<f4"), ("hr_bpm", "<f4"), ("spo2_pct", "<f4")])
"""NaN where the value is invalid."""

BEACON = np.dtype([("edge", "<i8")])
"""One reported edge of the lights (see `core.beacon`), whose time on the beacon is in `device_ns`."""


@dataclass(frozen=True, slots=True)
class Stamp:
    host_ns: int  # on arrival, before any copy
    device_ns: int | None = None  # None when the device has no clock
    device_count: int | None = None  # up by one for each sample the device made, delivered or not
    flags: int = 0


@dataclass(frozen=True, slots=True)
class StreamSpec:
    """A stream as its device really delivers it."""

    kind: Kind
    rate_hz: float | None  # samples a second; None for irregular events
    shape: tuple[int, ...]  # of one sample
    dtype: np.dtype[Any]
    pixel_format: str | None = None
    device: dict[str, Any] = field(default_factory=dict)
    """Identity and settings as read back, as JSON values. Other code reads these keys where they exist:
    `model`, `serial`, `exposure_us`, `gain_db`, `row_time_us` (rolling shutter), `automatic` (the names
    of controls that are still automatic), `kelvin_per_count` (radiometric thermal only), `warnings`."""

    @classmethod
    def of_frames(
        cls, kind: Kind, pixel_format: str, width: int, height: int, rate_hz: float, device: dict[str, Any]
    ) -> StreamSpec:
        layout = PIXEL_FORMATS[pixel_format]
        return cls(kind, rate_hz, layout.shape(width, height), layout.dtype, pixel_format, device)

    @classmethod
    def of_sound(cls, audio_rate_hz: int, block: int, channels: int, device: dict[str, Any]) -> StreamSpec:
        """One sample is a block of 16-bit sound; its `device_ns` is the time of the block's start."""
        return cls("audio", audio_rate_hz / block, (block, channels), np.dtype("<i2"), None, device)

    @classmethod
    def of_records(
        cls, kind: Kind, dtype: np.dtype[Any], rate_hz: float | None, device: dict[str, Any]
    ) -> StreamSpec:
        """One sample is a record, whose fields become table columns; NaN becomes null."""
        return cls(kind, rate_hz, (), dtype, None, device)

    @property
    def sample_bytes(self) -> int:
        return int(np.prod(self.shape)) * self.dtype.itemsize

    @property
    def colour(self) -> bool:
        return self.pixel_format is not None and PIXEL_FORMATS[self.pixel_format].colour

    @property
    def audio_rate_hz(self) -> int:
        return round((self.rate_hz or 0) * self.shape[0])

    def new_sample(self) -> Array:
        return np.zeros(self.shape, self.dtype)

    def same_layout(self, other: StreamSpec) -> bool:
        return (self.shape, self.dtype, self.pixel_format) == (other.shape, other.dtype, other.pixel_format)


def face_camera_name(specs: Mapping[str, StreamSpec]) -> str | None:
    """The stream in which the face is followed: the first colour camera, or else the first camera."""
    cameras = [name for name, spec in specs.items() if spec.kind == "camera"]
    return max(cameras, key=lambda name: specs[name].colour, default=None)

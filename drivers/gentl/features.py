"""A camera's settings: writing those of the rig, locking the automatic ones, and reading all back."""

from contextlib import suppress
from typing import Any

from genicam import genapi

from pulsebooth.drivers.gentl.buffers import stored_format
from pulsebooth.drivers.gentl.options import Options
from pulsebooth.pipeline.core.errors import DeviceSetupError
from pulsebooth.pipeline.core.pixels import PIXEL_FORMATS

AUTOMATIC = {"ExposureAuto": "exposure", "GainAuto": "gain", "BalanceWhiteAuto": "white balance"}
ADJUSTABLE = {"exposure_us": "ExposureTime", "gain_db": "Gain"}
FREE_RUNNING = {
    "AcquisitionMode": "Continuous",
    "TriggerSelector": "FrameStart",
    "TriggerMode": "Off",
    "ToneMappingEnable": False,  # follows the picture, as automatic gain does
}
COLOURS = ("Red", "Green", "Blue")
RATE = "AcquisitionFrameRate"
EXPOSURE_SHARE = 0.95
"""Of the frame period: a longer exposure slows the camera down."""


class Features:
    def __init__(self, node_map: Any, camera_name: str) -> None:
        self._node_map = node_map
        self._camera = camera_name

    def configure(self, options: Options) -> None:
        """Apply the rig's settings, in the order in which each one limits the next."""
        for name, value in (dict.fromkeys(AUTOMATIC, "Off") | FREE_RUNNING).items():
            self._offer(name, value)
        self._set("PixelFormat", options.pixel_format or self._best_format())
        if stored_format(self.get("PixelFormat")) is None:
            raise DeviceSetupError(
                f"{self.get('PixelFormat')} cannot be recorded. Set pixel_format to one of: "
                f"{', '.join(self._formats())}."
            )
        for size, offset, wanted in (
            ("Width", "OffsetX", options.width),
            ("Height", "OffsetY", options.height),
        ):
            if wanted:
                self._offer(offset, 0)
                self._set(size, wanted)
        for name, value in options.nodes.items():
            self._set(name, value)
        self._configure_timing(options)
        self.adjust(
            options.model_dump(include={"exposure_us", "gain_db", "white_balance"}, exclude_none=True)
        )
        if options.rate_hz and (rate_hz := self.rate_hz) and rate_hz < 0.99 * options.rate_hz:
            raise DeviceSetupError(
                f"{self._camera} runs at {rate_hz:.1f} fps, not {options.rate_hz:g}. Set exposure_us "
                f"below {EXPOSURE_SHARE * 1e6 / options.rate_hz:.0f} and give it its own USB 3 controller."
            )

    def adjust(self, settings: dict[str, Any]) -> None:
        for key, value in settings.items():
            if key == "white_balance":
                for colour, ratio in zip(COLOURS, value, strict=True):
                    self._set("BalanceRatioSelector", colour)
                    self._set("BalanceRatio", ratio)
            elif key in ADJUSTABLE:
                self._set(ADJUSTABLE[key], value)
            else:
                raise DeviceSetupError(f"{key} cannot change while a camera runs. Change it in the rig file.")

    def read_back(self) -> dict[str, Any]:
        device: dict[str, Any] = {
            "wire_format": self.get("PixelFormat"),
            "rate_hz": self.get(RATE) and self.rate_hz,
            "firmware": self.get("DeviceFirmwareVersion"),
            "gamma": self.get("Gamma"),
            "black_level": self.get("BlackLevel"),
            "automatic": [label for name, label in AUTOMATIC.items() if self.get(name) not in (None, "Off")],
            "limits": {},
        }
        for key, name in ADJUSTABLE.items():
            if (node := self._node(name)) is not None:
                device[key] = node.value
                rate_hz = self.rate_hz if key == "exposure_us" else None
                longest = EXPOSURE_SHARE * 1e6 / rate_hz if rate_hz else node.max
                if genapi.is_writable(node):
                    device["limits"][key] = [node.min, min(node.max, longest)]
        ratios = [self.get("BalanceRatio") for c in COLOURS if self._offer("BalanceRatioSelector", c)]
        if len(ratios) == len(COLOURS) and None not in ratios:
            node = self._node("BalanceRatio")
            device["white_balance"], device["limits"]["white_balance"] = ratios, [node.min, node.max]
        return {key: value for key, value in device.items() if value is not None}

    @property
    def rate_hz(self) -> float | None:
        """The rate that the camera expects to reach, if it tells."""
        rates = (self.get(name) for name in ("ResultingFrameRate", "AcquisitionResultingFrameRate", RATE))
        return next(filter(None, rates), None)

    def get(self, name: str) -> Any:
        node = self._node(name)
        return None if node is None else node.value

    def _configure_timing(self, options: Options) -> None:
        if options.rate_hz is None:
            return
        # The exposure that automatic control left behind may be too long for the rate to be accepted.
        longest_us = EXPOSURE_SHARE * 1e6 / options.rate_hz
        if (self.get("ExposureTime") or 0) > longest_us:
            self._offer("ExposureTime", longest_us)
        self._offer("AcquisitionFrameRateEnable", True)
        self._set(RATE, options.rate_hz)

    def _formats(self) -> list[str]:
        return [name for name in self._node_map.PixelFormat.symbolics if stored_format(name)]

    def _best_format(self) -> str:
        """The sensor's own 8-bit mosaic if it has one: full colour takes three times the bandwidth."""
        offered, current = self._formats(), str(self.get("PixelFormat"))
        mosaics = [n for n in offered if n in PIXEL_FORMATS and PIXEL_FORMATS[n].mosaic and n.endswith("8")]
        choices = mosaics or offered
        return current if current in choices or not choices else choices[0]

    def _node(self, name: str) -> Any:
        """The readable feature of this name, or None. Older cameras add "Abs" to some names."""
        nodes = (getattr(self._node_map, spelling, None) for spelling in (name, f"{name}Abs"))
        return next((node for node in nodes if hasattr(node, "node") and genapi.is_readable(node)), None)

    def _set(self, name: str, value: object) -> None:
        node = self._node(name)
        if node is None:
            raise DeviceSetupError(f"{self._camera} has no {name}. Remove that setting from the rig file.")
        try:
            if node.value != value:  # A fixed feature that already has the value is no fault.
                node.value = value
        except genapi.GenericException, AttributeError, TypeError, OverflowError:
            raise DeviceSetupError(
                f"{self._camera} does not take {name} = {value}{_choices(node)}. Change it in the rig file."
            ) from None

    def _offer(self, name: str, value: object) -> bool:
        """Set a feature that the rig file did not ask for, if the camera has it."""
        with suppress(DeviceSetupError):
            self._set(name, value)
            return True
        return False


def _choices(node: Any) -> str:
    if not genapi.is_writable(node):
        return " (it is read-only)"
    if isinstance(node, genapi.IEnumeration):
        return f" (it offers {', '.join(node.symbolics)})"
    if isinstance(node, genapi.IInteger):
        return f" (it offers {node.min} to {node.max} in steps of {node.inc})"
    return f" (it offers {node.min:g} to {node.max:g})" if isinstance(node, genapi.IFloat) else ""

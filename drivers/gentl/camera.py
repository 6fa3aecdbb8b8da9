"""One GenICam camera, streaming."""

import signal
from contextlib import suppress
from typing import Any

import numpy as np
from genicam import genapi, gentl
from harvesters.core import Harvester

from pulsebooth.drivers import usb
from pulsebooth.drivers.gentl import buffers, producers
from pulsebooth.drivers.gentl.features import Features
from pulsebooth.drivers.gentl.options import Options
from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.core.errors import DeviceLostError, DeviceSetupError
from pulsebooth.pipeline.core.pixels import PIXEL_FORMATS
from pulsebooth.pipeline.core.stream import Array, Stamp, StreamSpec

SDK_ERRORS = (gentl.GenericException, genapi.GenericException)
BUFFERS = 64  # 0.7 s at 90 fps; with the default of 3, any pause of this process loses frames
POLL_MS = 20
FIRST_FRAME_S = 5
TIMING_NS = 1_000_000_000  # how long a camera that does not tell its rate is timed for
GIGE_LAST_ID = 65535  # GigE Vision 1 counts from 1 to this, then starts again
USB3_MBIT_S = 5000


class GenicamSource:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._name = f"Camera {options.serial}"
        self._harvester = Harvester()
        self._acquirer: Any = None
        self._delivered = 0
        self._last_id = 0
        self._wrapped_ids = 0

    def open(self) -> StreamSpec:
        try:
            self._connect()
            return self._start()
        except gentl.ResourceInUseException, gentl.AccessDeniedException:
            raise DeviceSetupError(
                f"{self._name} is in use or not permitted. Close other programs that use it, and give each "
                "stream of the rig its own serial number."
            ) from None
        except DeviceLostError as error:
            raise DeviceSetupError(str(error)) from None
        except SDK_ERRORS as error:
            raise DeviceSetupError(f"{self._name} will not start ({error}). Plug it in again.") from None

    def adjust(self, settings: dict[str, Any]) -> dict[str, Any]:
        try:
            self._features.adjust(settings)
            return self._identity | self._features.read_back()
        except SDK_ERRORS as error:
            raise self._lost(error) from None

    def read_into(self, out: Array, timeout_s: float) -> Stamp | None:
        try:
            # Raw, because harvesters' own pictures keep the padding. It waits for ever on a timeout of 0.
            buffer = self._acquirer.try_fetch(timeout=max(timeout_s, 0.001), is_raw=True)
            if buffer is None:
                return None
            try:
                return self._take(buffer, out)
            finally:
                buffer.parent.queue_buffer(buffer)
        except SDK_ERRORS as error:
            raise self._lost(error) from None

    def close(self) -> None:
        acquirer, self._acquirer = self._acquirer, None
        if acquirer:
            # After a lost link any step may fail, and a camera that is not closed stays busy.
            for release in (acquirer.stop, acquirer.destroy):
                with suppress(*SDK_ERRORS):
                    release()
        with suppress(*SDK_ERRORS):
            self._harvester.reset()

    def emit(self, context: object = None) -> None:
        """Called by harvesters for each incomplete buffer, which it has already discarded."""
        self._delivered += 1

    def _connect(self) -> None:
        info = producers.choose_camera(self._harvester, self._options.producer, self._options.serial)
        self._identity = producers.identity(info) | usb.usb_link(self._options.serial)
        if self._options.row_time_us:
            self._identity["row_time_us"] = self._options.row_time_us
        ours = signal.getsignal(signal.SIGINT)
        self._acquirer = self._harvester.create(info)
        if signal.getsignal(signal.SIGINT) is not ours:  # harvesters makes Ctrl-C destroy the camera
            signal.signal(signal.SIGINT, ours)
        self._features = Features(self._acquirer.remote_device.node_map, self._name)

    def _start(self) -> StreamSpec:
        features, acquirer = self._features, self._acquirer
        features.configure(self._options)
        self._wire_format = features.get("PixelFormat")
        self._ticks_hz = buffers.optional(acquirer.device, "timestamp_frequency")
        pixel_format = buffers.stored_format(self._wire_format)
        assert pixel_format
        width, height = features.get("Width"), features.get("Height")
        layout = PIXEL_FORMATS[pixel_format]
        scratch = np.empty(layout.shape(width, height), layout.dtype)
        acquirer.num_buffers = max(BUFFERS, acquirer.min_num_buffers)
        acquirer.timeout_period_on_update_event_data_call = POLL_MS
        acquirer.add_callback(acquirer.Events.INCOMPLETE_BUFFER, self)
        acquirer.start()
        first = self._next_frame(scratch)
        rate_hz = features.rate_hz or self._timed_rate_hz(first, scratch)
        self._identity |= {"has_clock": first.device_ns is not None, "has_frame_ids": self._has_ids}
        self._identity["warnings"] = self._warnings(scratch.nbytes)
        device = self._identity | features.read_back()
        return StreamSpec.of_frames("camera", pixel_format, width, height, rate_hz, device)

    def _timed_rate_hz(self, first: Stamp, scratch: Array) -> float:
        last, frames = first, 0
        while last.host_ns - first.host_ns < TIMING_NS:
            last, frames = self._next_frame(scratch), frames + 1
        return round(frames * 1e9 / (last.host_ns - first.host_ns), 1)

    def _next_frame(self, scratch: Array) -> Stamp:
        started_ns = host_ns()
        while seconds_since(started_ns) < FIRST_FRAME_S:
            if stamp := self.read_into(scratch, 0.2):
                return stamp
        raise DeviceSetupError(
            f"{self._name} sends {'only damaged' if self._delivered else 'no'} frames. Use a short USB 3 "
            "cable and a controller that it shares with no other camera."
        )

    def _take(self, buffer: Any, out: Array) -> Stamp | None:
        arrived_ns = host_ns()
        self._delivered += 1
        if not buffers.has_layout(buffer, self._wire_format, out.shape):
            raise DeviceLostError(
                f"{self._name} sends frames that are not the {self._wire_format} and the size that it "
                "accepted. Choose another pixel_format, or use its maker's GenTL producer."
            )
        if not buffers.copy_picture(buffer, self._wire_format, out):
            return None
        return Stamp(arrived_ns, buffers.camera_time_ns(buffer, self._ticks_hz), self._count(buffer))

    def _count(self, buffer: Any) -> int:
        frame_id: int | None = buffers.optional(buffer, "frame_id")
        self._has_ids = frame_id is not None
        if frame_id is None:
            return self._delivered
        if self._identity["transport"] == "GEV" and self._last_id - frame_id > GIGE_LAST_ID // 2:
            self._wrapped_ids += GIGE_LAST_ID
        self._last_id = frame_id
        return self._wrapped_ids + frame_id

    def _warnings(self, frame_bytes: int) -> list[str]:
        identity, warnings = self._identity, []
        if not producers.same_maker(identity):
            warnings.append(
                f"The camera is by {identity['vendor']} but its GenTL producer is by "
                f"{identity['producer_vendor']}, and some producers deface other makers' pictures after a "
                "while. Use the camera maker's own."
            )
        if not self._has_ids:
            warnings.append(
                "The producer does not number frames, so the count of lost frames is only a lower bound. "
                "Use the camera maker's newest producer."
            )
        if identity.get("usb_mbit_s", USB3_MBIT_S) < USB3_MBIT_S:
            warnings.append("The camera is connected at USB 2 speed. Use a USB 3 port and cable.")
        limit_mb = usb.usbfs_limit_mb() if "usb_controller" in identity else None
        if limit_mb and limit_mb * 2**20 < BUFFERS * frame_bytes:
            warnings.append(
                f"Linux lends only {limit_mb} MB to USB cameras, which can lose frames. Add "
                "usbcore.usbfs_memory_mb=1000 to the kernel's command line."
            )
        return warnings

    def _lost(self, error: Exception) -> DeviceLostError:
        return DeviceLostError(f"{self._name} stopped answering ({error}). Check its cable.")

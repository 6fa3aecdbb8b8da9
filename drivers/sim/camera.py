"""The colour and near-infrared cameras.

A frame has to cost far less to make than to record. So the room is copied, in strips, from a few frames
that already have their noise, and only the head is computed, directly in the sensor's mosaic.
"""

from itertools import pairwise

import cv2
import numpy as np

from pulsebooth.drivers.sim import room
from pulsebooth.drivers.sim.canvas import Canvas
from pulsebooth.drivers.sim.device import Device
from pulsebooth.drivers.sim.head import Head
from pulsebooth.drivers.sim.options import Options
from pulsebooth.drivers.sim.sensor import mosaic, noise_level, unit_noise
from pulsebooth.pipeline.core.beacon import lit_share
from pulsebooth.pipeline.core.stream import Array, StreamSpec

_ROOM_FRAMES = 4
_STRIPS = 12
_ROOM_ROWS = 360  # The room is out of focus, so it can be drawn small.


class Camera(Device):
    """A rolling-shutter camera. Its stamp is latched when the first row's exposure starts."""

    jitter_s = 0.0003

    def __init__(self, options: Options) -> None:
        super().__init__(options, options.rate_hz)
        width, height, colour = options.width, options.height, options.stream == "rgb"
        self.exposure_s = min(0.7 / options.rate_hz, 0.02)
        self.row_time_s = min(0.8 / options.rate_hz, 0.02) / height
        self.latency_s = (self.exposure_s + self.row_time_s * height) / 2 + 0.003
        identity = self.identity(
            "colour camera" if colour else "near-infrared camera",
            exposure_us=self.exposure_s * 1e6,
            row_time_us=self.row_time_s * 1e6,
            gain_db=0.0,
            automatic=[],
        )
        pixel_format = "BayerRG8" if colour else "Mono8"
        self.spec = StreamSpec.of_frames("camera", pixel_format, width, height, options.rate_hz, identity)

        view = self._draw_room(slice(0, 3) if colour else slice(3, 4))
        noise = unit_noise(np.random.default_rng([options.seed, colour]), width * height + (1 << 16))
        self._rooms = _with_noise(mosaic(view.planes), noise)
        edges = np.linspace(0, height, _STRIPS + 1, dtype=int).tolist()
        self._strips = [slice(*ends) for ends in pairwise(edges)]
        self._head = Head(view, self.scene, noise) if options.face else None
        self.lamp = view.window(room.LAMP_BOX)
        """The rows and columns of the beacon's lamp."""
        self._glow = mosaic(room.lamp_glow(view.crop(room.LAMP_BOX)))
        self._full_glow = np.rint(self._glow).astype(np.uint8)
        self._lamp_rows_s = (np.arange(height)[self.lamp[0]] - (height - 1) / 2) * self.row_time_s

    def fill(self, out: Array, count: int) -> None:
        t_s, chance = self.time_s(count), self.chance(count)
        choices = chance
        for strip in self._strips:
            choices, choice = divmod(choices, _ROOM_FRAMES)
            out[strip] = self._rooms[choice][strip]
        if self._head:
            self._head.draw(out, t_s, choices)
        if self.sees_beacon(t_s):
            self._light_lamp(out[self.lamp], t_s)

    def _draw_room(self, bands: slice) -> Canvas:
        width, height = self.options.width, self.options.height
        x_mm, y_mm = room.field_of_view(width, height)
        step = max(1, height // _ROOM_ROWS)
        shift_mm = (step - 1) / 2 * (x_mm[1] - x_mm[0])
        small = Canvas(x_mm[::step] + shift_mm, y_mm[::step] + shift_mm, bands)
        room.draw_room(small, self.options.skin_tone, occupied=self.options.face)
        planes = [cv2.resize(plane, None, fx=step, fy=step)[:height, :width] for plane in small.planes]
        return Canvas(x_mm, y_mm, bands, np.stack(planes))

    def _light_lamp(self, lamp: Array, t_s: float) -> None:
        edge, edge_s, next_s = self.edges_around(t_s)
        if min(t_s - edge_s, next_s - t_s) < self.latency_s:
            opens_s = t_s + self._lamp_rows_s - self.exposure_s / 2
            share = lit_share(self.scene.pattern_s(opens_s), self.scene.pattern_s(opens_s + self.exposure_s))
            lamp += np.rint(self._glow * share[:, None]).astype(np.uint8)
        elif edge % 2 == 0:
            lamp += self._full_glow


def _with_noise(levels: Array, noise: Array) -> list[Array]:
    spread = noise_level(levels)
    fields = (noise[n * 9973 :][: levels.size].reshape(levels.shape) for n in range(_ROOM_FRAMES))
    return [cv2.convertScaleAbs(levels + spread * field) for field in fields]

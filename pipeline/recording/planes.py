"""How a raw frame maps to the planes of a video frame, bit for bit, in both directions."""

from fractions import Fraction

import av
import cv2
import numpy as np
import xxhash

from pulsebooth.pipeline.core.pictures import split_mosaic
from pulsebooth.pipeline.core.pixels import PIXEL_FORMATS
from pulsebooth.pipeline.core.stream import Array, StreamSpec


def frame_hash(image: Array) -> int:
    """XXH3-64 of the frame's bytes as the device delivered them."""
    return xxhash.xxh3_64_intdigest(image.data)


class PlaneLayout:
    """An 8-bit mosaic becomes four half-size planes (green, blue, red, second green), which compress far
    better than the mosaic and play as colour video. A deeper one becomes the four quarters of a grey frame,
    because FFVHuff silently truncates four 16-bit planes. Other frames have a plane for each channel."""

    def __init__(self, spec: StreamSpec) -> None:
        self._spec = spec
        self._pixels = PIXEL_FORMATS[spec.pixel_format or ""]
        self._quartered = self._pixels.mosaic and self._pixels.bits > 8
        channels = self._pixels.channels
        if self._pixels.mosaic:
            channels = "A".join(channels.rsplit("G", 1))
        planar = self._pixels.colour and not self._quartered
        self._plane_of_channel = ["GBRA".index(name) for name in channels] if planar else [0]
        scale = 2 if planar and self._pixels.mosaic else 1
        self.height, self.width = spec.shape[0] // scale, spec.shape[1] // scale
        self.rate = Fraction(spec.rate_hz or 30).limit_denominator(1001)
        grey = "gray" if self._pixels.bits == 8 else "gray16le"
        self.format = {1: grey, 3: "gbrp", 4: "gbrap"}[len(self._plane_of_channel)]

    @property
    def interleaving(self) -> tuple[list[int], int]:
        """With an 8-bit image cut into `height` lines: where in a line each plane starts, and its step."""
        channels = np.argsort(self._plane_of_channel).tolist()
        if self._pixels.mosaic:
            return [channel // 2 * 2 * self.width + channel % 2 for channel in channels], 2
        return channels, len(channels)

    def new_frame(self) -> av.VideoFrame:
        return av.VideoFrame(self.width, self.height, self.format)

    def fill(self, frame: av.VideoFrame, image: Array) -> None:
        channels = self._channels(self._planes_of(frame))
        if self._pixels.mosaic:
            split_mosaic(image, channels)
        else:
            cv2.split(image, channels)

    def image_of(self, frame: av.VideoFrame) -> Array:
        image = np.empty(self._spec.shape, self._spec.dtype)
        channels = self._channels(self._planes_of(frame.reformat(format=self.format)))
        if self._pixels.mosaic:
            for row in (0, 1):
                cv2.merge(channels[2 * row : 2 * row + 2], image[row::2].reshape(len(image) // 2, -1, 2))
        else:
            cv2.merge(channels, image)
        return image

    def _channels(self, planes: list[Array]) -> list[Array]:
        """Views of the planes in the order of the image's channels, or of its mosaic's cell."""
        if self._quartered:
            return [quarter for half in np.vsplit(planes[0], 2) for quarter in np.hsplit(half, 2)]
        return [planes[index] for index in self._plane_of_channel]

    def _planes_of(self, frame: av.VideoFrame) -> list[Array]:
        flat = [np.asarray(plane).view(self._spec.dtype) for plane in frame.planes]
        return [plane.reshape(self.height, -1)[:, : self.width] for plane in flat]

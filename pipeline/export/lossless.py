"""A camera as full-size FFV1 video in ordinary colour, with every frame at its own time."""

from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

from pulsebooth.pipeline.core.pictures import to_rgb
from pulsebooth.pipeline.core.pixels import PIXEL_FORMATS
from pulsebooth.pipeline.core.read_ahead import read_ahead
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.export.outputs import Output, Tick
from pulsebooth.pipeline.recording.planes import PlaneLayout
from pulsebooth.pipeline.recording.take import Stream, Take

FFV1 = {"level": "3", "g": "1", "slicecrc": "1"}
"""Every frame stands alone and carries checksums."""

_MORE_SLICES = {"slices": "16"}  # Each can go to a core. They make small pictures larger.
_MILLISECOND = Fraction(1, 1000)
_SIZE_SHARE = 0.35  # of the raw picture; sensor noise lets lossless video get little smaller


def cameras(take: Take) -> list[Stream]:
    """The videos that hold a frame."""
    return [stream for stream in take.videos if len(stream)]


def media_start_s(take: Take) -> float:
    """The time at which exported media start. A file has no times below zero, but an early exposure does."""
    return min([0.0, *(float(np.floor(stream.paged_t_s.at(0) * 1000) / 1000) for stream in cameras(take))])


def matroska(camera: Stream, start_s: float) -> Output:
    """Video time is `t_s - start_s`, to the millisecond."""
    return _output(camera, PlaneLayout(camera.spec).rate, _MILLISECOND, slots(camera, start_s, 1000))


def avi(camera: Stream) -> Output:
    """Video time counts from the first frame, at `true_rate`. The slot of a lost frame stays empty."""
    rate = true_rate(camera)
    return _output(camera, rate, 1 / rate, slots(camera, camera.paged_t_s.at(0), rate))


def true_rate(camera: Stream) -> Fraction:
    """Frames a second on the take's clock, lost ones included."""
    periods = len(camera) - 1 + sum(gap.lost for gap in camera.gaps if 0 < gap.row < len(camera))
    span_s = camera.paged_t_s.at(-1) - camera.paged_t_s.at(0)
    return Fraction(periods / span_s if span_s > 0 else camera.spec.rate_hz or 30).limit_denominator(1000)


def slots(camera: Stream, start_s: float, rate: Fraction | int) -> Iterator[Array]:
    """Page by page, the tick nearest to each frame's time, or the next free one, so that none is shared."""
    free = np.iinfo(np.int64).min
    for t_s in camera.paged_t_s.pages():
        rows, nearest = np.arange(len(t_s)), np.rint((t_s - start_s) * float(rate)).astype(np.int64)
        ticks = np.maximum.accumulate(np.maximum(nearest - rows, free)) + rows
        free = ticks[-1] + 1
        yield ticks


def _output(camera: Stream, rate: Fraction, tick_s: Fraction, ticks: Iterator[Array]) -> Output:
    layout = PIXEL_FORMATS[camera.spec.pixel_format or ""]
    height, width = camera.spec.shape[:2]
    if layout.bits == 8:
        picture_format = "bgr0" if layout.colour else "gray"
    elif layout.colour:
        picture_format = f"gbrp{layout.bits}le"
    else:  # FFmpeg reads 14-bit grey only from version 6.1.
        picture_format = f"gray{16 if layout.bits == 14 else layout.bits}le"

    def pictures() -> Iterator[av.VideoFrame]:
        for frame, slot in zip(camera.frames(), chain.from_iterable(ticks), strict=True):
            picture = av.VideoFrame(width, height, picture_format)
            _fill(picture, to_rgb(frame.image, camera.spec.pixel_format or ""))
            picture.pts, picture.time_base = int(slot), tick_s
            yield picture

    def write(path: Path, tick: Tick) -> None:
        with av.open(f"file:{path}", "w") as container, closing(read_ahead(pictures())) as ready:
            options = FFV1 | _MORE_SLICES if height >= 720 else FFV1
            stream = container.add_stream("ffv1", rate, dict(options))
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = width, height, picture_format
            stream.time_base = codec.time_base = tick_s
            codec.thread_type = "SLICE"
            for row, picture in enumerate(ready):
                container.mux(stream.encode(picture))
                tick(row / len(camera))
            container.mux(stream.encode())

    raw_bytes = len(camera) * height * width * layout.dtype.itemsize * (3 if layout.colour else 1)
    return Output(write, round(raw_bytes * _SIZE_SHARE))


def _fill(picture: av.VideoFrame, image: Array) -> None:
    planes = [np.asarray(plane).view(image.dtype).reshape(picture.height, -1) for plane in picture.planes]
    if image.ndim == 2:
        planes[0][:, : picture.width] = image
    elif len(planes) == 1:
        cv2.cvtColor(image, cv2.COLOR_RGB2BGRA, planes[0].reshape(picture.height, -1, 4)[:, : picture.width])
    else:
        green, blue, red = (plane[:, : picture.width] for plane in planes)
        cv2.split(image, [red, green, blue])

"""Test videos for the heart rate, made from real footage."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from pulsebooth.pipeline.core import beacon
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.core.video import VideoFile

BLOOD_RGB = np.array([0.33, 0.77, 0.53], np.float32) / np.float32(0.77)
"""The pulse's size in each channel relative to green (de Haan and van Leest, 2014)."""

BEACON_RGB = np.array([1, 0.3, 0.1])

_STILL_HZ = 30


def write_video(
    path: Path, pictures: Iterable[Array], rate_hz: float, crf: int | None, gop: int = 250
) -> Path:
    """H.264 in 4:2:0 at that `crf`, or lossless RGB if None. Floats are dithered, as noise would do."""
    dice = np.random.default_rng(0)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264rgb" if crf is None else "libx264",
            rate=Fraction(rate_hz).limit_denominator(1001),
            options={"crf": str(crf or 0), "preset": "ultrafast" if crf is None else "veryfast"},
        )
        codec = stream.codec_context
        codec.pix_fmt = "rgb24" if crf is None else "yuv420p"
        codec.gop_size = gop
        codec.thread_count = 1  # so that the result does not depend on the machine
        for index, picture in enumerate(pictures):
            if index == 0:
                codec.height, codec.width = picture.shape[:2]
            dithered = (picture + dice.random(picture.shape, np.float32)).clip(0, 255).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(dithered, "rgb24")))
        container.mux(stream.encode())
    return path


def with_pulse(source: Path, path: Path, bpm: float, amplitude: float, crf: int | None) -> Path:
    """`source` with a sine wave of that amplitude in green on everything that has the colour of skin."""

    def pictures(video: VideoFile) -> Iterator[Array]:
        for t_s, frame in video.frames():
            rgb = frame.to_ndarray(format="rgb24")
            skin = cv2.inRange(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), (30, 133, 77), (255, 180, 130))
            swing = cv2.blur(skin, (5, 5)) * np.float32(amplitude / 255 * np.sin(2 * np.pi * bpm / 60 * t_s))
            yield rgb * cv2.merge([1 + swing * share for share in BLOOD_RGB])

    with VideoFile(source) as video:
        return write_video(path, pictures(video), video.rate_hz, crf)


def photograph(
    source: Path,
    path: Path,
    seconds: float,
    crf: int | None,
    *,
    sway_px: float = 0,
    lit: float = 0,
    waver: float = 0,
    gop: int = 250,
) -> Path:
    """The first frame of `source` with sensor noise, swaying, or under a red beacon or a faulty lamp."""
    with VideoFile(source) as video:
        still = next(video.frames())[1].to_ndarray(format="rgb24").astype(np.float32)
    noise = np.empty_like(still)
    cv2.setRNGSeed(0)

    def pictures() -> Iterator[Array]:
        for t_s in np.arange(0, seconds, 1 / _STILL_HZ):
            right, down = sway_px * np.sin(2 * np.pi * t_s * np.array([0.3, 1.2]))
            moved = cv2.warpAffine(
                still,
                np.array([[1, 0, right], [0, 1, down / 2]]),
                still.shape[1::-1],
                borderMode=cv2.BORDER_REFLECT,
            )
            light = 1 + lit * beacon.lit_share(t_s, t_s + 0.5 / _STILL_HZ) * BEACON_RGB
            light *= 1 + waver * np.sin(2 * np.pi * 1.2 * t_s)
            yield cv2.transform(moved, np.diag(light)) + cv2.randn(noise, (0, 0, 0), (2, 2, 2))

    return write_video(path, pictures(), _STILL_HZ, crf, gop)

"""A small H.264 copy of one camera with sound, for watching and annotating."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

from pulsebooth.pipeline.core.pictures import for_viewing
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.export.lossless import cameras
from pulsebooth.pipeline.export.outputs import Output, Tick
from pulsebooth.pipeline.export.sound import microphones, seconds
from pulsebooth.pipeline.recording.take import Stream, Take, face_camera

PREVIEW = "preview-unfit-for-pulse-analysis.mp4"
"""Compression wipes out the skin's colour changes, which are under one grey level."""

_RATE_HZ = 30
_WIDTH = 640
_SOUND_RATE_HZ = 44_100
_BYTES_PER_S = 150_000


def preview(take: Take, start_s: float) -> Output:
    """Its time is `t_s - start_s`, at an even rate, and black where frames were lost. It needs a camera."""
    candidates = cameras(take)
    camera = face_camera(take) if take.of_kind("camera") and len(face_camera(take)) else candidates[0]
    height, width = camera.spec.shape[:2]
    scale = min(1, _WIDTH / width)
    size = 2 * math.ceil(width * scale / 2), 2 * math.ceil(height * scale / 2)
    count = max(1, math.ceil((take.duration_s - start_s) * _RATE_HZ))
    microphone = next(iter(microphones(take)), None)

    def write(path: Path, tick: Tick) -> None:
        with av.open(f"file:{path}", "w", options={"movflags": "faststart"}) as container:
            container.metadata["comment"] = "Lossy copy for viewing: unfit for pulse analysis."
            video = container.add_stream("libx264", _RATE_HZ, {"preset": "ultrafast", "crf": "26", "g": "30"})
            codec = video.codec_context
            codec.width, codec.height, codec.pix_fmt = *size, "yuv420p"
            codec.thread_count = 1
            codec.colorspace = 6  # BT.601, which the conversion below uses
            audio = (
                container.add_stream("aac", _SOUND_RATE_HZ, {"aac_coder": "fast"}, layout="mono")
                if microphone
                else None
            )
            sound = _sound(microphone, start_s, take.duration_s) if microphone else iter(())
            for number, picture in enumerate(_pictures(camera, start_s, count, size)):
                if audio and number % _RATE_HZ == 0 and (second := next(sound, None)):
                    container.mux(audio.encode(second))
                planes: Array = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
                frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
                frame.pts = number
                container.mux(video.encode(frame))
                tick(number / count)
            container.mux(video.encode() + (audio.encode() if audio else []))

    return Output(write, round(take.duration_s * _BYTES_PER_S))


def rows_at(camera: Stream, times_s: Array) -> Array:
    """The frame nearest to each time, or -1 where that is too far away to stand for it."""
    rows, off_s = camera.paged_t_s.nearest(times_s)
    return np.where(off_s <= max(0.1, 1.5 / (camera.spec.rate_hz or 30)), rows, -1)


def _pictures(camera: Stream, start_s: float, count: int, size: tuple[int, int]) -> Iterator[Array]:
    black: Array = np.zeros((size[1], size[0], 3), np.uint8)
    picture = black
    frames, shown = camera.frames(), -1
    numbers = (np.arange(first, min(first + _RATE_HZ, count)) for first in range(0, count, _RATE_HZ))
    for row in chain.from_iterable(rows_at(camera, start_s + second / _RATE_HZ) for second in numbers):
        if row > shown:
            image, shown = next(frame.image for frame in frames if frame.row == row), row
            image = for_viewing(image, camera.spec, size[0])
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            picture = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
        yield black if row < 0 else picture


def _sound(microphone: Stream, start_s: float, stop_s: float) -> Iterator[av.AudioFrame]:
    rate_hz = microphone.spec.audio_rate_hz
    for second, sound in enumerate(seconds(microphone, start_s, stop_s)):
        if len(sound):
            mix = sound.mean(axis=1, dtype=np.float32)[None] / 2**15
            frame = av.AudioFrame.from_ndarray(mix, "fltp", "mono")
            frame.sample_rate, frame.pts, frame.time_base = rate_hz, second * rate_hz, Fraction(1, rate_hz)
            yield frame

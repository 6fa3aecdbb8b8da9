"""Any video file, with its own timing."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av
import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.stream import Array

_MOST_THREADS = 16
_STATE_THEIR_LENGTH = ("mov", "matroska", "avi")  # For other formats FFmpeg may only estimate it.


class VideoFile:
    """The first video stream of a file, decoded in order. Use it as a context manager.

    `blocky` saves a tenth of the time where only mean colours matter: frames that no other is predicted from
    skip the filter that hides the edges of blocks.
    """

    def __init__(self, path: Path, *, blocky: bool = False) -> None:
        self.path = path
        if not path.is_file():
            raise PulseboothError(f"There is no video file at {path}. Check the path.")
        try:
            # The whitelist stops a playlist from sending FFmpeg to the network.
            self._container = av.open(f"file:{path}", options={"protocol_whitelist": "file"})
        except av.FFmpegError as error:
            raise self._unreadable(error.strerror) from None
        if not self._container.streams.video:
            self.close()
            raise self._unreadable("it has no picture")
        self._stream = self._container.streams.video[0]
        codec = self._stream.codec_context
        codec.thread_type = "AUTO"
        # Decoding threads often wait for each other's frames, so one for each core leaves cores idle.
        codec.thread_count = min(_MOST_THREADS, 3 * (os.cpu_count() or 1))
        codec.options = {"skip_loop_filter": "noref"} if blocky else {}
        self.width, self.height = codec.width, codec.height  # as stored, before any rotation
        self.rate_hz = float(self._stream.average_rate or self._stream.guessed_rate or 30)
        self.duration_s = self._container.duration / av.time_base if self._container.duration else None

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Each frame with its time in seconds, counted from the first frame. Call it once."""
        first_s: float | None = None
        shown_s = 0.0
        # AVI stores no presentation times, and FFmpeg's guesses are out of order where there are B-frames.
        stamp = "dts" if self._container.format.name == "avi" else "pts"
        try:
            for frame in self._decode():
                ticks = getattr(frame, stamp)
                shown_s = (
                    shown_s + 1 / self.rate_hz if ticks is None else float(ticks * self._stream.time_base)
                )
                first_s = shown_s if first_s is None else first_s
                yield shown_s - first_s, frame
        except av.FFmpegError as error:
            raise self._unreadable(error.strerror) from None
        if first_s is None:
            raise self._unreadable("it has no frames")

    def _decode(self) -> Iterator[av.VideoFrame]:
        """FFmpeg ends a file that was cut short without complaint, so compare its end with its header."""
        end_s = 0.0
        for packet in self._container.demux():
            if packet.dts is not None and packet.time_base:
                end_s = max(end_s, float((packet.dts + (packet.duration or 0)) * packet.time_base))
            if packet.stream is self._stream:
                yield from self._stream.decode(packet)
        name = self._container.format.name.split(",")[0]
        stated_s = self._stream.frames / self.rate_hz if name == "avi" else self.duration_s or 0
        if name in _STATE_THEIR_LENGTH and end_s < 0.95 * stated_s - 1:
            raise PulseboothError(
                f"{self.path} is cut short: it ends after {end_s:.0f} of its {stated_s:.0f} s. "
                "Copy it again, or save what is left as a new file."
            )

    def keyframes_s(self) -> Array:
        """The times of the keyframes, counted from the first frame. Call it in place of `frames`."""
        shown = sorted(
            (float(packet.pts * packet.time_base), packet.is_keyframe)
            for packet in self._container.demux(self._stream)
            if packet.pts is not None and packet.time_base and not packet.is_discard
        )
        return np.array([t_s - shown[0][0] for t_s, is_keyframe in shown if is_keyframe])

    def close(self) -> None:
        self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _unreadable(self, cause: str | None) -> PulseboothError:
        return PulseboothError(f"{self.path} cannot be read as video ({cause}). Check that it plays.")


def upright(picture: Array, frame: av.VideoFrame) -> Array:
    """A view of `picture`, turned as the frame's rotation metadata asks."""
    return np.rot90(picture, round(frame.rotation / 90)) if frame.rotation else picture

"""Any video file, with its own timing."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.format import Flags

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.stream import Array

_MOST_THREADS = 16
_RESTART_S = 1
_STATE_THEIR_LENGTH = ("mov", "matroska", "avi")  # For other formats FFmpeg may only estimate it.


class VideoFile:
    """The main video stream of a file, decoded in order. Use it as a context manager.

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
        stream = self._container.streams.best("video")  # The first may be a cover picture.
        if not isinstance(stream, av.VideoStream):
            self.close()
            raise self._unreadable("it has no picture")
        self._stream = stream
        codec = self._stream.codec_context
        codec.thread_type = "AUTO"
        # Decoding threads often wait for each other's frames, so one for each core leaves cores idle.
        codec.thread_count = min(_MOST_THREADS, 3 * (os.process_cpu_count() or 1))
        codec.options = {"skip_loop_filter": "noref"} if blocky else {}
        self.width, self.height = codec.width, codec.height  # as stored, before any rotation
        # A bare stream, such as `.h264`, has no times. FFmpeg gives it 25 fps whatever its codec says.
        self._bare = bool(self._container.format.flags & Flags.no_timestamps.value)
        rate = codec.framerate if self._bare else stream.average_rate or stream.guessed_rate or 30
        if not rate:
            self.close()
            raise PulseboothError(
                f"{path} does not say how fast its frames come. Give it a rate, such as 30 fps, with "
                "`ffmpeg -framerate 30 -i IN -c copy OUT.mp4`."
            )
        self.rate_hz = float(rate)
        self.duration_s = self._container.duration / av.time_base if self._container.duration else None

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Each frame with its time in seconds, counted from the first frame. Call it once."""
        first_s: float | None = None
        shown_s = 0.0
        # AVI stores no presentation times, and FFmpeg's guesses are out of order where there are B-frames.
        stamp = "dts" if self._container.format.name == "avi" else "pts"
        try:
            for frame in self._decode():
                ticks = None if self._bare else getattr(frame, stamp)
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
        for packet in self._packets():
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

    def _packets(self, *streams: av.VideoStream) -> Iterator[av.Packet[av.stream.Stream]]:
        """Where the video's clock starts again, as in files that were joined, it is made to run on."""
        shift, last = 0, None
        for packet in self._container.demux(*streams):
            if packet.stream is self._stream and packet.dts is not None and packet.time_base:
                if last is not None and (last - packet.dts - shift) * packet.time_base > _RESTART_S:
                    shift = last + round(1 / self.rate_hz / packet.time_base) - packet.dts
                packet.dts += shift
                packet.pts = None if packet.pts is None else packet.pts + shift
                last = packet.dts
            yield packet

    def keyframes_s(self) -> Array:
        """The times of the keyframes, counted from the first frame. Call it in place of `frames`."""
        packets = self._packets(self._stream)
        if self._bare:
            return np.flatnonzero([packet.is_keyframe for packet in packets]) / self.rate_hz
        shown = sorted(
            (float(packet.pts * packet.time_base), packet.is_keyframe)
            for packet in packets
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
    """A view of `picture`, turned and mirrored as the frame's metadata asks."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return picture
    across, across_down, _, down_across, down = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(across_down) > abs(across):
        picture, across, down = picture.swapaxes(0, 1), down_across, across_down
    return picture[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]

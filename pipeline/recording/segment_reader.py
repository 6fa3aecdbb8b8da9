"""Frames of one stored video file, by their number in it."""

from collections.abc import Iterator
from pathlib import Path

import av

from pulsebooth.pipeline.core.stream import Array, StreamSpec
from pulsebooth.pipeline.recording.planes import PlaneLayout


def read_segment(path: Path, spec: StreamSpec, start: int, stop: int) -> Iterator[tuple[int, Array]]:
    """Frames `start` up to `stop` with their numbers, unchecked. Those that will not decode are left out."""
    layout = PlaneLayout(spec)
    try:
        # Reading frames to guess their rate would take half as long as decoding one.
        kind, options = "nut" if path.suffix == ".nut" else "matroska", {"fpsprobesize": "0"}
        with av.open(f"file:{path}", format=kind, options=options) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_count = 1
            ticks_per_frame = 1 / (layout.rate * (stream.time_base or 1))
            if start:
                container.seek(round(start * ticks_per_frame), stream=stream)
            for packet in container.demux(stream):
                number = -1 if packet.pts is None else round(packet.pts / ticks_per_frame)
                if start <= number < stop:
                    yield from ((number, image) for image in _decode(packet, layout))
                    start = number + 1
                if number == stop - 1 or stop <= number < stop + 8:  # Further out, the stamp is damaged.
                    return
    except av.FFmpegError, IndexError, UnicodeDecodeError, AttributeError:
        return


def _decode(packet: av.Packet[av.VideoStream], layout: PlaneLayout) -> list[Array]:
    try:
        frames = packet.decode()
    except av.FFmpegError:
        return []
    return [layout.image_of(f) for f in frames if (f.width, f.height) == (layout.width, layout.height)]

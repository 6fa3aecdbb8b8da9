"""Appending one stream to its folder. Nothing is ever rewritten: payload first, then its index record."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
import xxhash

from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.core.files import sync_folder
from pulsebooth.pipeline.core.stream import Array, StreamSpec
from pulsebooth.pipeline.recording import index
from pulsebooth.pipeline.recording.appending import AppendFile, DiskThread
from pulsebooth.pipeline.recording.planes import PlaneLayout, frame_hash

SEGMENT_S = 60
SYNC_EVERY_S = 0.5

_SMALL_FRAME_BYTES = 2**16
_BATCH_S = 0.1
_BATCH_BYTES = 4 * 2**20
_MAX_WAITING_BYTES = 256 * 2**20


def prepare_encoder(spec: StreamSpec) -> None:
    """Load now what the first frame of such a stream would otherwise wait for."""
    if spec.pixel_format and spec.dtype.itemsize == 1:
        from pulsebooth.pipeline.recording.ffvhuff import Encoder

        Encoder(2, 2, [0], 1).encode(np.zeros((2, 2), np.uint8))


class _Records:
    """Sound, oximeter values and other small samples, which go into the index itself."""

    full = False

    def __init__(self, spec: StreamSpec) -> None:
        self._records: Array = np.empty(0, index.record_dtype(spec))

    def load(self, samples: Array) -> None:
        self._records = np.empty(len(samples), self._records.dtype)
        self._records["value"] = samples

    def store(self, stamps: Array) -> tuple[bytes, bytes]:
        self._records["stamp"] = stamps
        return b"", index.pack(self._records)

    def seal(self) -> tuple[bytes, bytes]:
        return b"", b""


class _Muxed(list[bytes]):
    """Collects what the muxer writes."""

    def write(self, data: bytes) -> int:
        self.append(data)
        return len(data)


class _Video:
    """Up to SEGMENT_S of frames as FFVHuff in NUT. Each step gives bytes for the video and for its index."""

    def __init__(self, spec: StreamSpec) -> None:
        self._record = np.zeros(1, index.record_dtype(spec))
        self._file_hash = xxhash.xxh3_64()
        self._layout = layout = PlaneLayout(spec)
        self._frames, self._most_frames = 0, math.ceil(SEGMENT_S * layout.rate)
        self._frame_s = 1 / layout.rate
        self._muxed = _Muxed()
        self._container = av.open(
            self._muxed, "w", "nut", options={"flush_packets": "1"}, buffer_size=spec.sample_bytes + 65536
        )
        # Fitting 16-bit code tables to each frame costs more than all the rest of a small thermal frame.
        fitted = spec.dtype.itemsize == 1 or spec.sample_bytes > _SMALL_FRAME_BYTES
        options = {"pred": "left", "context": str(int(fitted))}
        self._stream = self._container.add_stream("ffvhuff", layout.rate, options)
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = layout.width, layout.height, layout.format
        codec.thread_count = 1
        self._encoder = None
        if spec.dtype.itemsize == 1:
            from pulsebooth.pipeline.recording.ffvhuff import Encoder

            self._encoder = Encoder(layout.height, layout.width, *layout.interleaving)

    @property
    def full(self) -> bool:
        return self._frames >= self._most_frames

    def load(self, samples: Array) -> None:
        (image,) = samples
        self._record["xxh3"] = frame_hash(image)
        if self._encoder:
            self._packet: av.Packet[Any] = av.Packet(self._encoder.encode(image).data)
            self._packet.stream, self._packet.is_keyframe = self._stream, True
        else:
            frame = self._layout.new_frame()
            self._layout.fill(frame, image)
            (self._packet,) = self._stream.encode(frame)

    def store(self, stamps: Array) -> tuple[bytes, bytes]:
        packet = self._packet
        # Frames are numbered evenly, so that no player drops or repeats one. Real times are in the table.
        packet.time_base = self._frame_s
        packet.pts = packet.dts = self._frames
        self._container.mux_one(packet)
        self._frames += 1
        self._record["stamp"] = stamps
        return self._muxed_and_indexed()

    def seal(self) -> tuple[bytes, bytes]:
        self._container.close()
        self._record["stamp"]["seq"] = index.SEAL
        return self._muxed_and_indexed()

    def _muxed_and_indexed(self) -> tuple[bytes, bytes]:
        chunk = b"".join(self._muxed)
        self._muxed.clear()
        self._file_hash.update(chunk)
        self._record["end"] += len(chunk)
        self._record["chunk_xxh3"] = xxhash.xxh3_64_intdigest(chunk)
        self._record["file_xxh3"] = self._file_hash.intdigest()
        return chunk, index.pack(self._record)


class _SegmentFiles:
    """One segment's files. Only the disk thread touches them."""

    def __init__(self, index_path: Path, *, video: bool) -> None:
        self._index_path, self._has_video = index_path, video

    def open(self) -> None:
        self._index = AppendFile(self._index_path)
        self._video = (
            [AppendFile(self._index_path.with_suffix(".nut"), direct=True)] if self._has_video else []
        )
        sync_folder(self._index_path.parent)

    def write(self, batch: list[tuple[bytes, bytes]]) -> None:
        for video in self._video:
            video.write([payload for payload, _ in batch])
        self._index.write([record for _, record in batch])

    def sync(self) -> None:
        for file in (*self._video, self._index):
            file.sync()

    def close(self, trailer: bytes, seal: bytes) -> None:
        for video in self._video:
            video.write([trailer])
            video.close()
        self._index.write([seal])
        self._index.close()


class StreamWriter:
    """`load` reads samples (one frame, or any number of small ones) and `append` stores them, so that the
    caller can check in between that they were not overwritten. After an OSError, drop the writer."""

    def __init__(self, folder: Path, spec: StreamSpec) -> None:
        self._folder = folder
        self._spec = spec
        self._disk = DiskThread()
        self._batch: list[tuple[bytes, bytes]] = []
        self._batch_bytes = 0
        self._appended = self._written = 0
        self._flushed_ns = self._synced_ns = host_ns()
        earlier = index.index_files(folder)
        self._open_segment(int(earlier[-1].stem) + 1 if earlier else 0)

    @property
    def unwritten(self) -> int:
        """How many appended samples have not reached the disk."""
        return self._appended - self._written

    def tend(self) -> bool:
        """Call often. Returns whether there is room for more samples, and raises what writing met."""
        self._disk.check()
        if seconds_since(self._flushed_ns) >= _BATCH_S:
            self._flush()
        return self._disk.waiting_bytes < _MAX_WAITING_BYTES

    def load(self, samples: Array) -> None:
        if self._segment.full:
            self._close_segment()
            self._open_segment(self._number + 1)
        self._segment.load(samples)

    def append(self, stamps: Array) -> None:
        self._batch.append(self._segment.store(stamps))
        self._batch_bytes += sum(map(len, self._batch[-1]))
        self._appended += len(stamps)
        if self._batch_bytes >= _BATCH_BYTES:
            self._flush()

    def close(self) -> None:
        self._close_segment()
        self._disk.finish()

    def _flush(self) -> None:
        files, batch, appended = self._files, self._batch, self._appended

        def write() -> None:
            files.write(batch)
            self._written = appended
            if seconds_since(self._synced_ns) >= SYNC_EVERY_S:
                files.sync()
                self._synced_ns = host_ns()

        self._disk.add(write, self._batch_bytes)
        self._batch, self._batch_bytes, self._flushed_ns = [], 0, host_ns()

    def _open_segment(self, number: int) -> None:
        video = self._spec.pixel_format is not None
        self._number = number
        self._segment = _Video(self._spec) if video else _Records(self._spec)
        self._files = _SegmentFiles(self._folder / f"{number:04d}.idx", video=video)
        self._disk.add(self._files.open)

    def _close_segment(self) -> None:
        self._flush()
        self._disk.add(partial(self._files.close, *self._segment.seal()))

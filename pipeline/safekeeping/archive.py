"""Recompressing takes to FFV1 in Matroska, one video file at a time.

A file is written, read back frame by frame, and entered in the manifest, and only then is its original
deleted. So the take is whole at every moment, and a run that was cut off carries on where it stopped.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

import av

from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.core.files import replacing
from pulsebooth.pipeline.core.locks import holding
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.recording.finalise import recover
from pulsebooth.pipeline.recording.manifest import FileEntry, Segment, intact_manifest, write_manifest
from pulsebooth.pipeline.recording.planes import PlaneLayout, frame_hash
from pulsebooth.pipeline.recording.segment_reader import read_segment
from pulsebooth.pipeline.recording.take import Stream, Take
from pulsebooth.pipeline.recording.yielding import Pacer
from pulsebooth.pipeline.safekeeping.copying import read_back, take_bytes

# On sensor noise, Golomb-Rice codes with the small context give the smallest file, at twice the speed.
_FFV1 = {"level": "3", "g": "1", "coder": "rice", "context": "0", "slices": "4", "slicecrc": "1"}
_PACKED = {"gbrap": "bgra", "gbrp": "bgr0"}  # FFV1 takes 8-bit colour only with the channels interleaved.
_PASSES = 3  # over a file's bytes: encoding, its checksum, and decoding


@dataclass(slots=True)
class ArchiveResult:
    takes: int = 0  # that are now wholly archived
    frames: int = 0  # recompressed and checked by this run
    bytes_before: int = 0
    bytes_after: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"Takes archived: {self.takes}. Frames recompressed and checked: {self.frames:,}. "
            f"Size: {self.bytes_after / 1e6:,.1f} MB, from {self.bytes_before / 1e6:,.1f} MB."
        )


def archive(takes: list[Path], progress: Progress = silent) -> ArchiveResult:
    """A file or take that fails stays as it was, is listed in `problems`, and does not stop the others."""
    result = ArchiveResult()
    originals = (video for take in takes for video in take.glob("*/*.nut"))
    pacer = Pacer(_PASSES * sum(video.stat().st_size for video in originals), progress)
    for take in takes:
        pacer.advance()
        try:
            recover(take)
            with holding(take):
                result.bytes_before += take_bytes(take)
                faults = _Archiver(take, pacer, result).run()
                result.bytes_after += take_bytes(take)
        except (PulseboothError, OSError) as error:
            faults = [describe(error)]
        result.problems += faults
        result.takes += not faults
    return result


class _Archiver:
    def __init__(self, path: Path, pacer: Pacer, result: ArchiveResult) -> None:
        self._take = Take(path, intact_manifest(path))
        self._manifest = self._take.manifest.model_copy(deep=True)
        self._pacer = pacer
        self._result = result
        self._committing = Lock()

    def run(self) -> list[str]:
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            try:
                jobs = [
                    pool.submit(self._archive_file, stream, segment, rows)
                    for name, stream in self._take.streams.items()
                    for segment, rows in zip(
                        self._manifest.streams[name].segments, stream.segment_rows().values(), strict=True
                    )
                ]
                return [fault for job in jobs if (fault := job.result())]
            except KeyboardInterrupt:
                self._pacer.cancel()
                pool.shutdown(cancel_futures=True)
                raise

    def _archive_file(self, stream: Stream, segment: Segment, rows: range) -> str | None:
        path = self._take.path / segment.file
        original, archived = path.with_suffix(".nut"), path.with_suffix(".mkv")
        try:
            if path == original:
                self._commit(segment, self._recompress(stream, rows, original, archived))
            elif not original.exists():
                return None
            elif read_back(archived, self._pacer) != self._manifest.files[segment.file].xxh3:
                raise PulseboothError("Its archived copy is damaged. Restore the take from a backup.")
            original.unlink()
        except (PulseboothError, OSError, av.FFmpegError) as error:
            return f"{original} was left as it is. {describe(error)}"
        return None

    def _recompress(self, stream: Stream, rows: range, original: Path, archived: Path) -> FileEntry:
        frame_bytes = original.stat().st_size / len(rows)
        hashes = stream.paged("xxh3")[rows.start : rows.stop].tolist()
        with replacing(archived) as partial:
            self._encode(stream, rows, partial, frame_bytes)
            entry = FileEntry(bytes=partial.stat().st_size, xxh3=read_back(partial, self._pacer))
            decoded = []
            for number, image in read_segment(partial, stream.spec, 0, len(rows)):
                decoded.append((number, frame_hash(image)))
                self._pacer.advance(frame_bytes)
            if decoded != list(enumerate(hashes)):
                raise PulseboothError("Its FFV1 copy did not decode to the same frames. Check the disk.")
        return entry

    def _encode(self, stream: Stream, rows: range, path: Path, frame_bytes: float) -> None:
        layout = PlaneLayout(stream.spec)
        planes = layout.new_frame()
        with av.open(f"file:{path}", "w", "matroska") as container:
            video = container.add_stream("ffv1", layout.rate, dict(_FFV1))
            codec = video.codec_context
            codec.width, codec.height = layout.width, layout.height
            codec.pix_fmt = _PACKED.get(layout.format, layout.format)
            for frame in stream.frames(rows.start, rows.stop):
                layout.fill(planes, frame.image)
                planes.pts = frame.row - rows.start
                container.mux(video.encode(planes))
                self._pacer.advance(frame_bytes)
            container.mux(video.encode(None))

    def _commit(self, segment: Segment, entry: FileEntry) -> None:
        with self._committing:
            del self._manifest.files[segment.file]
            segment.file = segment.file.removesuffix(".nut") + ".mkv"
            self._manifest.files[segment.file] = entry
            write_manifest(self._take.path, self._manifest)
            self._result.frames += segment.frames

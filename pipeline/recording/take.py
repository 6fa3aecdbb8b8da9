"""Reading a take: frames as arrays and tables as Arrow, on the aligned clock."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import soundfile

from pulsebooth.pipeline.core.alignment import Alignment, read_alignment
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.gaps import Cause, Gap, find_gaps_in_parts, silence_limit_s
from pulsebooth.pipeline.core.stream import STAMP, Array, Kind, face_camera_name
from pulsebooth.pipeline.recording.finalise import wav_file
from pulsebooth.pipeline.recording.journal import Event, read_events
from pulsebooth.pipeline.recording.manifest import Manifest, read_manifest
from pulsebooth.pipeline.recording.paged import Paged
from pulsebooth.pipeline.recording.planes import frame_hash
from pulsebooth.pipeline.recording.segment_reader import read_segment
from pulsebooth.pipeline.recording.tables import TableFile, read_table, table_file, to_array, to_records

_SPAN_S = 120  # of a camera's stamps that are read at once


@dataclass(frozen=True, slots=True)
class Frame:
    row: int  # in the stream's table
    t_s: float
    image: Array  # as the device delivered it; `core.pictures.to_rgb` makes it a picture


def open_take(path: str | os.PathLike[str]) -> Take:
    """Open a finished take. Nothing but the manifest is read until it is asked for."""
    manifest = read_manifest(Path(path))
    if manifest.state != "complete":
        raise PulseboothError(
            f"{path} is not finished. If nothing is recording it, run: pulsebooth recover {path}"
        )
    return Take(Path(path), manifest)


class Take:
    """Times (`t_s`) are seconds from the take's start: aligned once `sync` has run, arrival times before."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path = path
        self.manifest = manifest
        self.derived = path / "derived"
        self.duration_s = self.time_of(manifest.end_host_ns or manifest.start_host_ns)
        self._all = {name: Stream(self, name) for name in manifest.streams}
        self.streams = {name: stream for name, stream in self._all.items() if stream.spec.kind != "live"}

    def stream(self, name: str) -> Stream:
        """A device's stream, or a live result such as `live_face`."""
        if name not in self._all:
            raise PulseboothError(f"{self.path} has no stream {name}. It has: {', '.join(self._all)}.")
        return self._all[name]

    def of_kind(self, kind: Kind) -> list[Stream]:
        return [stream for stream in self._all.values() if stream.spec.kind == kind]

    @property
    def videos(self) -> list[Stream]:
        """Every stream of frames, thermal ones included."""
        return [stream for stream in self.streams.values() if stream.spec.pixel_format]

    def live(self, name: str) -> Stream | None:
        """A result of live analysis, or None if there was none."""
        return self._all.get(name) or None

    def time_of(self, host_ns: int) -> float:
        return (host_ns - self.manifest.start_host_ns) / 1e9

    @cached_property
    def events(self) -> list[Event]:
        return [{**event, "t_s": self.time_of(event["host_ns"])} for event in read_events(self.path)]

    @cached_property
    def alignment(self) -> Alignment | None:
        return read_alignment(self.path)


class Stream:
    """`table`, `stamps`, `records`, `t_s` and `column` read all rows. What is `Paged` stays on disk."""

    def __init__(self, take: Take, name: str) -> None:
        self.name = name
        self._take = take
        self._entry = take.manifest.streams[name]
        self._table_path = take.path / table_file(name)
        self._columns: dict[str, Paged] = {}
        self.spec = self._entry.spec

    def __len__(self) -> int:
        return self._entry.stored

    @cached_property
    def raw_table(self) -> pa.Table:
        """The table as stored: one row for each sample."""
        return read_table(self._table_path)

    @cached_property
    def table(self) -> pa.Table:
        """The stored table with `t_s` added."""
        return self.raw_table.append_column("t_s", pa.array(self.t_s))

    @cached_property
    def stamps(self) -> Array:
        return self.paged_stamps[:]

    def column(self, name: str) -> Array:
        """One column, NaN for null, without reading the others. A field that is an array keeps its shape."""
        return self.paged(name)[:]

    @cached_property
    def records(self) -> Array:
        """The values of an oximeter, beacon, series or live stream as NumPy records, NaN for null."""
        return self.paged_records[:]

    @cached_property
    def t_s(self) -> Array:
        """Each sample's time: the middle of a frame's exposure, or the start of a block of sound."""
        return self.paged_t_s[:]

    @cached_property
    def arrival_s(self) -> Array:
        return self.paged_arrival_s[:]

    def pages(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Those columns of the stored table, in the same pages as everything that is `Paged`."""
        return (self._file.page(number, columns) for number in range(len(self._file.bounds) - 1))

    def paged(self, name: str) -> Paged:
        def load(number: int) -> Array:
            shape = self.spec.dtype[name].shape if name in (self.spec.dtype.names or ()) else ()
            return to_array(self._file.page(number, [name])[name]).reshape(-1, *shape)

        return self._columns.get(name) or self._columns.setdefault(name, Paged(self._file.bounds, load))

    @cached_property
    def paged_stamps(self) -> Paged:
        return self._paged_as(STAMP)

    @cached_property
    def paged_records(self) -> Paged:
        return self._paged_as(self.spec.dtype)

    @cached_property
    def paged_t_s(self) -> Paged:
        # A page of rare live results is small, and takes an hour of the camera's stamps to make.
        rare = self.spec.kind == "live" and not self.spec.rate_hz
        return Paged(self._file.bounds, cache(self._page_t_s) if rare else self._page_t_s)

    @cached_property
    def paged_arrival_s(self) -> Paged:
        start_ns = self._take.manifest.start_host_ns
        return Paged(self._file.bounds, lambda n: (self.paged_stamps.page(n)["host_ns"] - start_ns) / 1e9)

    @cached_property
    def _file(self) -> TableFile:
        return TableFile(self._table_path)

    def _paged_as(self, dtype: np.dtype[np.void]) -> Paged:
        return Paged(self._file.bounds, lambda n: to_records(self._file.page(n, dtype.names), dtype))

    def _page_t_s(self, number: int) -> Array:
        alignment = self._take.alignment
        if alignment and self.name in alignment.streams:
            return alignment.streams[self.name].times_s(
                self.paged_stamps.page(number), self._file.bounds[number]
            )
        arrival_s = self.paged_arrival_s.page(number)
        camera = self._take.streams.get(self.spec.device.get("camera", ""))
        if self.spec.kind == "live" and camera and len(arrival_s):
            # A live result carries the arrival time of its frame, so it moves as that frame does.
            spans = np.split(arrival_s, np.flatnonzero(np.diff(arrival_s // _SPAN_S)) + 1)
            return np.concatenate([camera._aligned_s(span_s) for span_s in spans])
        return arrival_s - (self.spec.shape[0] / self.spec.audio_rate_hz if self.spec.kind == "audio" else 0)

    def _aligned_s(self, arrival_s: Array) -> Array:
        """The times of the samples that arrived at those moments."""
        rows = self.paged_arrival_s.around(arrival_s.min(), arrival_s.max())
        near_s = self.paged_arrival_s[rows]
        return np.asarray(arrival_s + np.interp(arrival_s, near_s, self.paged_t_s[rows] - near_s))

    @cached_property
    def gaps(self) -> list[Gap]:
        """Every run of lost samples with its cause, in order."""
        stamps, t_s = self.paged_stamps, self.paged_t_s
        rate_hz, end_s = self.spec.rate_hz, self._take.duration_s
        cut_off: Cause | None = "interrupted" if self._take.manifest.interrupted else None

        def at_edge(row: int, unstored: int, start_s: float, stop_s: float, cause: Cause | None) -> list[Gap]:
            gaps = [Gap(row, unstored, cause or "overrun", False, start_s, stop_s)] if unstored else []
            if rate_hz and (silent_s := stop_s - start_s - unstored / rate_hz) > silence_limit_s(rate_hz):
                gaps.append(Gap(row, round(silent_s * rate_hz), cause or "restart", True, start_s, stop_s))
            return gaps

        if not len(stamps):
            return at_edge(0, self._entry.published, 0.0, end_s, cut_off)
        first, last = int(stamps[:1]["seq"][0]), int(stamps[-1:]["seq"][0])
        return [
            *at_edge(0, first, 0.0, t_s.at(0), None),
            *find_gaps_in_parts(zip(stamps.pages(), t_s.pages(), strict=True), rate_hz),
            *at_edge(len(stamps), self._entry.published - 1 - last, t_s.at(-1), end_s, cut_off),
        ]

    @property
    def lost(self) -> int:
        return sum(gap.lost for gap in self.gaps)

    def frame(self, row: int) -> Array:
        """One frame, checked against its hash. Safe from several threads."""
        row = range(len(self))[row]
        return list(self.frames(row, row + 1))[0].image  # noqa: RUF015 (running to the end closes the file)

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        """Frames in order, each checked against its hash. Raises PulseboothError at a damaged one."""
        rows = range(len(self))[start:stop]
        expected = rows.start
        for row, image in self.intact_frames(rows.start, rows.stop):
            if row != expected:
                break
            yield Frame(row, self.paged_t_s.at(row), image)
            expected += 1
        if expected < rows.stop:
            raise PulseboothError(
                f"Frame {expected} of {self.name} in {self._take.path} is damaged. Run `pulsebooth verify` "
                "to see what is affected, and restore it from a backup."
            )

    def intact_frames(self, start: int, stop: int) -> Iterator[tuple[int, Array]]:
        """The rows and images of the frames that match their hashes, leaving out damaged ones."""
        if not self.spec.pixel_format:
            raise PulseboothError(f"{self.name} is not a camera, so it has no frames. Read its `table`.")
        for file, rows in self.segment_rows().items():
            first, last = max(start, rows.start) - rows.start, min(stop, rows.stop) - rows.start
            if first < last:
                path = self._take.path / file
                if not path.exists():  # It may have been archived since the manifest was read.
                    path = path.with_suffix(".mkv")
                hashes = self.paged("xxh3")[rows.start + first : rows.start + last]
                for number, image in read_segment(path, self.spec, first, last):
                    if frame_hash(image) == int(hashes[number - first]):
                        yield rows[number], image

    def segment_rows(self) -> dict[str, range]:
        """The rows that each video file holds."""
        rows, start = {}, 0
        for segment in self._entry.segments:
            rows[segment.file] = range(start, start := start + segment.frames)
        return rows

    @property
    def wav_path(self) -> Path:
        return self._take.path / wav_file(self.name)

    def wav_frame_at(self, t_s: float) -> float:
        """Where in the WAV file the sound of time `t_s` is."""
        row = max(0, self.paged_t_s.search(np.nextafter(t_s, np.inf)) - 1)
        return self.paged("wav_frame").at(row) + (t_s - self.paged_t_s.at(row)) * self.spec.audio_rate_hz

    def sound(self, start_s: float, stop_s: float) -> Array:
        """16-bit sound, shaped (frames, channels), with silence where there is none."""
        out = np.zeros(
            (max(0, round((stop_s - start_s) * self.spec.audio_rate_hz)), self.spec.shape[1]), "i2"
        )
        if len(self):
            first = round(self.wav_frame_at(start_s))
            with self.wav_path.open("rb") as file:
                span = max(first, 0), max(first + len(out), 0)
                sound, _ = soundfile.read(file, start=span[0], stop=span[1], dtype="int16", always_2d=True)
            out[span[0] - first :][: len(sound)] = sound
        return out


def face_camera(take: Take) -> Stream:
    """The first colour camera, or else the first camera."""
    if not (name := face_camera_name({name: stream.spec for name, stream in take.streams.items()})):
        raise PulseboothError(f"{take.path} has no camera, so there is no face to analyse.")
    return take.stream(name)

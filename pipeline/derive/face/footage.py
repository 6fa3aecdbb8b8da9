"""A face track together with its frames, for models that look at the pictures a second time."""

from collections.abc import Callable, Container, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.read_ahead import read_ahead
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.core.video import VideoFile
from pulsebooth.pipeline.derive.face.decoding import tracker_frame
from pulsebooth.pipeline.derive.face.track import FaceTrack, track_take, track_video
from pulsebooth.pipeline.recording.take import Stream, Take, face_camera, open_take
from pulsebooth.pipeline.signals.face.frames import Frame, RawFrame

_Frames = Generator[tuple[int, Frame]]


@dataclass(frozen=True, slots=True)
class Footage:
    track: FaceTrack
    _decode: Callable[[Container[int]], _Frames]

    def frames(self, rows: Array, progress: Progress = silent) -> Iterator[tuple[int, Frame]]:
        """Those rows of the track with their frames, in order."""
        with closing(self._decode(set(rows.tolist()))) as decoded, closing(read_ahead(decoded)) as ready:
            for done, found in enumerate(ready, 1):
                yield found
                progress(done, len(rows))


def take_footage(take: Take, stream: str | None = None, progress: Progress = silent) -> Footage:
    camera = take.stream(stream) if stream else face_camera(take)
    return Footage(track_take(take, camera.name, progress), partial(_take_frames, camera))


def video_footage(path: Path, progress: Progress = silent, *, eyes: bool = True) -> Footage:
    return Footage(track_video(path, progress, eyes=eyes), partial(_video_frames, path))


def open_footage(path: Path, progress: Progress = silent, *, eyes: bool = True) -> Footage:
    """Of a take's folder or a video. A take's track is kept for all its uses, so it always has the eyes."""
    if path.is_dir():
        return take_footage(open_take(path), None, progress)
    return video_footage(path, progress, eyes=eyes)


def _take_frames(camera: Stream, rows: Container[int]) -> _Frames:
    for wanted, run in groupby(range(len(camera)), rows.__contains__):
        numbers = [*run]
        for frame in camera.frames(numbers[0], numbers[-1] + 1) if wanted else ():
            yield frame.row, RawFrame(frame.image, camera.spec.pixel_format or "")


def _video_frames(path: Path, rows: Container[int]) -> _Frames:
    with VideoFile(path) as video:
        for row, (_, decoded) in enumerate(video.frames()):
            if row in rows:
                yield row, tracker_frame(decoded)

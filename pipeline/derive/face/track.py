"""The face in every frame of a take's camera or of a video file."""

import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pulsebooth.pipeline.core.files import replacing
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.read_ahead import read_ahead, read_in_parallel
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.core.video import VideoFile
from pulsebooth.pipeline.derive.face.decoding import tracker_frame
from pulsebooth.pipeline.signals.face.frames import Frame, RawFrame
from pulsebooth.pipeline.signals.face.records import FACE
from pulsebooth.pipeline.signals.face.skin import Box
from pulsebooth.pipeline.signals.face.tracker import FaceTracker

if TYPE_CHECKING:  # A video has no need of what reads takes, which is slow to import.
    from pulsebooth.pipeline.recording.take import Take

TRACK_VERSION = 2
"""Raise it when the tracker's results change, so that cached tracks are made again."""

_MESH = np.dtype(("<f4", (468, 3)))
_FRAMES_A_READ = 8  # enough to pay for opening a file and seeking in it
_GREY_LEVELS = 2.5  # Skin whose channels differ by less comes from a mono camera.


@dataclass(frozen=True, slots=True)
class FaceTrack:
    t_s: Array
    faces: Array  # one FACE record for each frame
    mesh_rows: Array  # the frames on which the mesh network saw the face
    mesh: Array  # its 468 points for each of those: x, y and depth in pixels

    @property
    def colour(self) -> bool:
        return bool(np.any(np.ptp(self.faces["skin_rgb"], axis=2) > _GREY_LEVELS))


def track_video(
    path: Path, progress: Progress = silent, *, eyes: bool = True, whole_face: bool = True
) -> FaceTrack:
    """Times count from the first frame. It is much faster without `eyes` and the tracker's `whole_face`."""
    with VideoFile(path, blocky=not (eyes or whole_face)) as video:
        frames = ((t_s, tracker_frame(decoded)) for t_s, decoded in video.frames())
        with closing(read_ahead(frames)) as ready:
            return _track(ready, FaceTracker(eyes=eyes, whole_face=whole_face), progress, video.duration_s)


def track_take(
    take: Take, stream: str | None = None, progress: Progress = silent, *, pulse_only: bool = False
) -> FaceTrack:
    """The track of one camera, by default `face_camera`, on the aligned clock. Kept in `take.derived`.

    With `pulse_only` it has no more than the default heart rate needs.
    """
    from pulsebooth.pipeline.recording.take import face_camera

    camera = take.stream(stream) if stream else face_camera(take)
    aligned = take.alignment.streams.get(camera.name) if take.alignment else None
    keep_out: list[Box] = [aligned.box] if aligned and aligned.box else []
    cache = take.derived / f"{'skin' if pulse_only else 'face'}-{camera.name}.npz"
    made_from = repr((TRACK_VERSION, FACE, len(camera), keep_out))
    with suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile), cache.open("rb") as file:
        stored = np.load(file)
        if stored["made_from"] == made_from:
            return FaceTrack(camera.t_s, stored["faces"], stored["mesh_rows"], stored["mesh"])
    pixel_format = camera.spec.pixel_format or ""
    # Arrival times can step back when a camera is reopened, which must not pass for a new recording.
    rising_s = np.maximum.accumulate(camera.t_s).tolist()
    with closing(read_in_parallel(camera.frames, len(camera), _FRAMES_A_READ)) as stored:
        frames = ((rising_s[frame.row], RawFrame(frame.image, pixel_format)) for frame in stored)
        track = _track(
            frames,
            FaceTracker(keep_out, eyes=not pulse_only, whole_face=not pulse_only),
            progress,
            take.duration_s,
        )
    with suppress(OSError):  # A take on a read-only disk can still be analysed.
        take.derived.mkdir(exist_ok=True)
        with replacing(cache) as partial, partial.open("wb") as out:
            np.savez(out, made_from=made_from, faces=track.faces, mesh_rows=track.mesh_rows, mesh=track.mesh)
    return replace(track, t_s=camera.t_s)


def _track(
    frames: Iterator[tuple[float, Frame]], tracker: FaceTracker, progress: Progress, duration_s: float | None
) -> FaceTrack:
    times_s: list[float] = []
    mesh_rows: list[int] = []
    faces, mesh = bytearray(), bytearray()
    for row, (t_s, frame) in enumerate(frames):
        times_s.append(t_s)
        faces += tracker.track_frame(frame, t_s).tobytes()
        if tracker.mesh_s == t_s and (landmarks := tracker.landmarks) is not None:
            mesh_rows.append(row)
            mesh += landmarks.astype("<f4").tobytes()
        progress(min(max(t_s, 0), duration_s or t_s), duration_s)
    return FaceTrack(
        np.array(times_s), np.frombuffer(faces, FACE), np.array(mesh_rows, int), np.frombuffer(mesh, _MESH)
    )

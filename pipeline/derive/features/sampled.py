"""The optional face models by themselves, in one pass over only the frames that they measure."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np

from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.read_ahead import map_in_parallel
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.core.video import VideoFile
from pulsebooth.pipeline.derive.face.decoding import tracker_frame
from pulsebooth.pipeline.derive.features.store import Features
from pulsebooth.pipeline.recording.take import face_camera, open_take
from pulsebooth.pipeline.signals.face.frames import Frame, RawFrame
from pulsebooth.pipeline.signals.face.tracker import MESH_PERIOD_S, FaceTracker
from pulsebooth.pipeline.signals.learned import catalog

_Frames = Generator[tuple[float, Callable[[], Frame]]]
_Face = tuple[float, Frame, Array | None]


def model_features(path: Path, names: Sequence[str], progress: Progress = silent) -> Features:
    """The named models' columns for each frame of a take's folder or a video, joined by straight lines."""
    models = [catalog.load(name) for name in names]  # first, so that a wrong file is refused at once
    columns = [column for model in models for column in model.columns]
    idle = SimpleQueue[list[catalog.FaceModel]]()
    idle.put(models)

    def measure(face: _Face) -> list[float]:
        t_s, frame, mesh = face
        if mesh is None:
            return [t_s, *[np.nan] * len(columns)]
        try:
            own = idle.get_nowait()
        except Empty:  # A model serves one thread at a time.
            own = [catalog.load(name) for name in names]
        values = [value for model in own for value in model.measure(frame, mesh)]
        idle.put(own)
        return [t_s, *values]

    times_s: list[float] = []
    with closing((_take_frames if path.is_dir() else _video_frames)(path, progress)) as frames:
        faces = _faces(frames, times_s, fresh=any(model.reads_expression for model in models))
        measured = np.reshape([*map_in_parallel(measure, faces)], (-1, 1 + len(columns)))
    features = Features(np.array(times_s))
    series = {
        column: np.interp(features.t_s, measured[:, 0], values) if len(values) else values
        for column, values in zip(columns, measured.T[1:], strict=True)
    }
    for model in models:
        features.add({column: series[column] for column in model.columns}, model.made_by)
    return features


def _faces(frames: _Frames, times_s: list[float], *, fresh: bool) -> Iterator[_Face]:
    """The frames to measure, with the mesh if there is a face. Every frame's time goes into `times_s`.

    Unless it must be `fresh`, the mesh is an earlier one that has moved with the head.
    """
    tracker, last_s, before = FaceTracker(eyes=False, whole_face=False), -np.inf, None
    skipped: list[tuple[float, Callable[[], Frame]]] = []
    for t_s, load in frames:
        times_s.append(t_s)
        if t_s - last_s < MESH_PERIOD_S:
            skipped.append((t_s, load))
            continue
        tracker.track_frame(frame := load(), t_s)
        mesh = tracker.landmarks
        if fresh and mesh is not None and tracker.mesh_s < t_s:
            mesh = tracker.mesh_near(frame, mesh)
        seen = [each for each in (before, mesh) if each is not None]
        for skipped_s, load_skipped in skipped if len(seen) == 1 else ():  # The face came or went among them.
            yield skipped_s, (other := load_skipped()), tracker.mesh_near(other, seen[0])
        yield t_s, frame, mesh
        last_s, before, skipped = t_s, mesh, []


def _video_frames(path: Path, progress: Progress) -> _Frames:
    with VideoFile(path) as video:
        for t_s, decoded in video.frames():
            yield t_s, partial(tracker_frame, decoded)
            progress(min(t_s, video.duration_s or t_s), video.duration_s)


def _take_frames(path: Path, progress: Progress) -> _Frames:
    camera = face_camera(open_take(path))

    def load(row: int) -> Frame:
        return RawFrame(camera.frame(row), camera.spec.pixel_format or "")

    for row, t_s in enumerate(camera.t_s.tolist()):
        yield t_s, partial(load, row)
        progress(row, len(camera))

"""The recordings that the 3D-CNN can learn from, in a study or in a dataset's folder."""

from dataclasses import dataclass
from pathlib import Path

import xxhash

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.features.store import file_stamp, take_stamp
from pulsebooth.pipeline.derive.pulse.datasets import read_dataset
from pulsebooth.pipeline.derive.pulse.measuring import oximeter_wave
from pulsebooth.pipeline.interview.session import Session
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.recording.take import face_camera, open_take


@dataclass(frozen=True, slots=True)
class PulseRecording:
    name: str
    subject: str  # a session's id, or a dataset's folder
    path: Path  # a take or a video
    contact: tuple[Array, Array]  # the finger's times and wave
    stamp: object  # changes with the pictures and their times

    @property
    def key(self) -> str:
        digest = xxhash.xxh3_64(repr((self.name, self.stamp)).encode())
        for values in self.contact:
            digest.update(values.tobytes())
        return digest.hexdigest()


def included(study: Study) -> list[Session]:
    return [session for session in study.sessions() if not study.why_not_analysed(session)]


def study_recordings(study: Study) -> tuple[list[PulseRecording], dict[str, str]]:
    """The takes that have a camera and an oximeter, and why each other one is left out."""
    recordings, left_out = [], {}
    for session in included(study):
        for path in session.takes:
            name = f"{session.id}/{path.name}"
            try:
                take = open_take(path)
                if not (contact := oximeter_wave(take)):
                    raise PulseboothError("It has no oximeter.")
                recordings.append(
                    PulseRecording(name, session.id, path, contact, take_stamp(face_camera(take)))
                )
            except PulseboothError as error:
                left_out[name] = str(error)
    return recordings, left_out


def dataset_recordings(folder: Path) -> list[PulseRecording]:
    return [
        PulseRecording(
            one.name, one.name, one.video, (one.contact_t_s, one.contact_wave), file_stamp(one.video)
        )
        for one in read_dataset(folder, other="study")
    ]

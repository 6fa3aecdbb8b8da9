"""The heart rate by a trained 3D-CNN. Importing this needs no PyTorch; making a `CnnMethod` does."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from pulsebooth.pipeline.core.extras import require_extra
from pulsebooth.pipeline.core.files import checksum
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.derive.face.footage import Footage, take_footage, video_footage
from pulsebooth.pipeline.derive.features.store import Features, cached, take_stamp
from pulsebooth.pipeline.learn.faces import PICTURE, Faces, write_faces
from pulsebooth.pipeline.recording.take import Take, face_camera, open_take
from pulsebooth.pipeline.signals.models import models_folder
from pulsebooth.pipeline.signals.pulse.rates import WINDOW_S, Rates

NAME = "cnn"
CACHE_NAME = "pulse-cnn.parquet"


def default_weights() -> Path:
    return models_folder() / "pulse-cnn.safetensors"


class CnnMethod:
    def __init__(self, weights: Path | None = None) -> None:
        require_extra("torch")
        from pulsebooth.pipeline.learn.network import read_network

        weights = weights or default_weights()
        self._network, notes = read_network(weights)
        self._learnt_from = notes.get("sessions", [])
        self._checksum = checksum(weights)

    def __call__(self, source: Path, stream: str | None, window_s: float, progress: Progress) -> Rates:
        """The rates of a video, or of that stream of a take."""
        if source.is_dir():
            return self._rates(take_footage(open_take(source), stream, progress), window_s, progress)
        return self._rates(video_footage(source, progress, eyes=False), window_s, progress)

    def _rates(self, footage: Footage, window_s: float, progress: Progress = silent) -> Rates:
        span_s = np.unique(footage.track.t_s)
        if len(span_s) < 2:
            return Rates.empty()
        with tempfile.TemporaryFile() as file:  # An hour's pictures take over a gigabyte.
            t_s = write_faces(footage, file, progress)
            pictures = np.memmap(file, PICTURE, "r") if len(t_s) else np.empty(0, PICTURE)
            return self._network.rates(Faces(t_s, pictures), span_s, window_s)

    def add_to(self, methods: Features, take: Take) -> None:
        """Add the take's rates to the other methods', unless the network has learnt from its subject."""
        camera = face_camera(take)
        if take.manifest.session not in self._learnt_from and "chrom" in methods.series:  # Both need colour.
            made_from = repr((self._checksum, take_stamp(camera)))
            found = cached(take.derived / CACHE_NAME, made_from, partial(self._rates_at, methods, take))
            methods.add(found.series, NAME)

    def _rates_at(self, methods: Features, take: Take) -> Features:
        found = Features(methods.t_s)
        found.add({NAME: self._rates(take_footage(take), WINDOW_S).at(methods.t_s)}, NAME)
        return found

"""Heart rate from pixels: real footage with a known pulse added or none at all, and the simulator."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.markdown import print_table
from benchmarks.pulse import peer
from benchmarks.pulse.clips import photograph, with_pulse
from benchmarks.pulse.traces import LIVE
from pulsebooth.drivers.sim import Options, make_device
from pulsebooth.pipeline.derive.face.track import FaceTrack, track_video
from pulsebooth.pipeline.derive.pulse.measuring import measure, track_heart_rate
from pulsebooth.pipeline.signals.face.tracker import FaceTracker
from pulsebooth.pipeline.signals.pulse.evaluation import contact_rates, score
from pulsebooth.pipeline.signals.pulse.methods import METHODS
from pulsebooth.pipeline.signals.pulse.rates import Rates

_WINDOW_S = 15
_SIMULATED_S = 40


def real_footage(data: Path) -> None:
    header = [*METHODS, peer.NAME]
    with TemporaryDirectory() as scratch:
        rows = _added_pulse(data / "video" / "WolfgangLanger_Pexels.mp4", Path(scratch))
        title = "Real moving face with a 0.4 % pulse added: worst error over 15 s windows (bpm)"
        print_table(title, ["Saved as", "Pulse", *header], rows)
        print_table("Real still faces, 8 s windows: median rate (bpm)", ["Clip", *header], _still_faces(data))
        rows = _photographs(data / "video" / "single_face.mp4", Path(scratch))
        header = ["Scene", "default", LIVE, "pos", f"{peer.NAME} (bpm)"]
        print_table("A real photograph, filmed in simulation: rows given a rate", header, rows)


def simulated() -> None:
    scenes = {f"Skin tone {tone}": {"skin_tone": tone} for tone in (0, 0.25, 0.5, 0.75, 1)}
    scenes["Near-infrared"] = {"stream": "nir"}
    header = ["Scene", "MAE", "Given", "Live MAE", "Live given", "pos MAE"]
    print_table("Simulator, 640x360 at 30 fps, 15 s windows (bpm)", header, _with_truth(scenes))
    scenes = {
        "Empty chair": {"face": False},
        "Face with no pulse, talking": {"pulse_strength": 0},
        "The same, near-infrared": {"pulse_strength": 0, "stream": "nir"},
    }
    tracks = {name: _film(**options)[0] for name, options in scenes.items()}
    rows = (
        [name, *(_given(track_heart_rate(track, window_s=_WINDOW_S, live=live)) for live in (False, True))]
        for name, track in tracks.items()
    )
    print_table("Simulator with no pulse: rows given a rate", ["Scene", "default", LIVE], rows)


def _peer_bpm(video: Path) -> float:
    return peer.rates([video])[0] if peer.available() else np.nan


def _by_method(video: Path, window_s: float) -> list[np.ndarray]:
    """The rates that the command gives. The paper's methods share one track."""
    track = track_video(video, eyes=False)
    theirs = (track_heart_rate(track, method, window_s) for method in METHODS[1:])
    return [rates.hr_bpm for rates in (measure(video, window_s=window_s)[0].camera, *theirs)]


def _added_pulse(source: Path, scratch: Path) -> Iterator[list[object]]:
    for saved, crf in (("lossless", None), ("H.264, CRF 18", 18), ("H.264, CRF 23", 23)):
        for bpm in (45, 70, 105, 140, 175):
            video = with_pulse(source, scratch / "pulse.mp4", bpm, 0.004, crf)
            errors = (np.abs(hr_bpm - bpm).max() for hr_bpm in _by_method(video, _WINDOW_S))
            yield [saved, bpm, *errors, abs(_peer_bpm(video) - bpm)]


def _still_faces(data: Path) -> Iterator[list[object]]:
    for video in sorted(data.glob("video/mit_face*.mp4")):
        yield [video.stem, *map(np.median, _by_method(video, 8)), _peer_bpm(video)]


def _photographs(source: Path, scratch: Path) -> Iterator[list[object]]:
    scenes = {
        "Still": {},
        "Swaying in a hand": {"sway_px": 4},
        "Lit by the beacon": {"lit": 0.05},
        "A keyframe every second": {"gop": 30},
        "A keyframe 150 times a minute": {"gop": 12},
        "Under a wavering lamp": {"waver": 0.01},
    }
    for name, options in scenes.items():
        video = photograph(source, scratch / "photograph.mp4", 40, 18, **options)
        runs = (
            measure(video, window_s=_WINDOW_S, **how)[0] for how in ({}, {"live": True}, {"method": "pos"})
        )
        yield [name, *(_given(run.camera) for run in runs), _peer_bpm(video)]


def _given(rates: Rates) -> str:
    return f"{np.isfinite(rates.hr_bpm).mean():.0%}"


def _film(stream: str = "rgb", **scene: float) -> tuple[FaceTrack, np.ndarray]:
    """The track of a simulated camera, and the true pulse wave at its frames."""
    camera = make_device(Options(stream=stream, width=640, height=360, rate_hz=30, **scene))
    tracker, counts = FaceTracker(eyes=False), range(30 * _SIMULATED_S)
    t_s = np.array([camera.time_s(count) for count in counts])
    faces = np.array([tracker.track(camera.sample(n), camera.spec.pixel_format, t_s[n]) for n in counts])
    return FaceTrack(t_s, faces, np.empty(0, int), np.empty(0)), np.vectorize(camera.scene.pulse)(t_s)


def _with_truth(scenes: dict[str, dict]) -> Iterator[list[object]]:
    for seed, (name, options) in enumerate(scenes.items()):
        track, pulse = _film(seed=seed, **options)
        truth = contact_rates(track.t_s, pulse, _WINDOW_S)
        row: list[object] = [name]
        for live in (False, True):
            found = score(track_heart_rate(track, window_s=_WINDOW_S, live=live), truth)
            row += [found.mae_bpm, f"{found.coverage:.0%}"]
        yield [
            *row,
            score(track_heart_rate(track, "pos", _WINDOW_S), truth).mae_bpm if track.colour else np.nan,
        ]

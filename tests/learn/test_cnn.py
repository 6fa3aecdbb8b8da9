import shutil
from contextlib import contextmanager

import av
import numpy as np
import pytest
import torch

from pulsebooth.drivers.sim import Options, Scene
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import home
from pulsebooth.pipeline.core.pictures import to_rgb
from pulsebooth.pipeline.core.progress import silent
from pulsebooth.pipeline.core.sheets import read_sheet
from pulsebooth.pipeline.derive.face.track import track_take
from pulsebooth.pipeline.interview.erasure import erase
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.learn.examples import Example, finger_lag_s
from pulsebooth.pipeline.learn.faces import CLIP_S, Faces
from pulsebooth.pipeline.learn.fitting import Settings
from pulsebooth.pipeline.learn.network import PulseNetwork, negative_pearson, read_network, write_network
from pulsebooth.pipeline.learn.pulse import default_weights
from pulsebooth.pipeline.learn.train_pulse import train_pulse
from pulsebooth.pipeline.recording.take import open_take
from pulsebooth.pipeline.study.cohort import LabelledRecording, Span
from pulsebooth.pipeline.study.measuring import measure
from tests.learn.subjects import pulse_study, pulse_take
from tests.recording.takes import simulated, write_take

CAMERA = {"width": 320, "height": 240, "rate_hz": 15}
STRONG = {"pulse_strength": 5}  # so that a few seconds of training are enough


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    scenes = [{"seed": seed, "heart_rate_bpm": 66 + 3 * seed, **STRONG} for seed in range(5)]
    study = pulse_study(tmp_path_factory.mktemp("cnn") / "study", 7, CAMERA, scenes)
    for session in study.sessions():
        track_take(open_take(session.takes[0]))
    return study


@pytest.fixture
def study(recorded, tmp_path):
    return Study(shutil.copytree(recorded.folder, tmp_path / "study"))


def during_training(epoch, action):
    """A `stage` that calls `action` once that epoch has begun."""

    @contextmanager
    def stage(name):
        yield (lambda done, _: done >= epoch and action()) if name == "Training" else silent

    return stage


def interrupt():
    raise KeyboardInterrupt


def test_one_command_trains_a_network_that_reads_an_unseen_rate(study, tmp_path, command):
    trained = command("train", "cnn", study.folder, "--epochs", 5, "--learning-rate", 0.003)
    assert trained["subjects"] == {"train": 3, "validation": 1, "test": 1}
    assert trained["losses"][trained["best_epoch"] - 1] == min(trained["losses"]) < -0.5
    assert trained["test"]["mae_bpm"] < 3
    assert not list(study.derived.iterdir())

    fast = {**CAMERA, "rate_hz": 60}
    take = pulse_take(tmp_path / "take", 7, fast, {"seed": 9, "heart_rate_bpm": 125, **STRONG})
    assert command("pulse", take, "--method", "cnn", "--out", tmp_path / "a.csv")["score"]["mae_bpm"] < 3
    assert read_sheet(tmp_path / "a.csv", ["hr_bpm"]).numbers("hr_bpm") == pytest.approx([125], abs=5)

    learnt_from = read_network(default_weights())[1]["sessions"]
    (unseen,) = (session for session in study.sessions() if session.id not in learnt_from)
    seen_rates, unseen_rates = (
        measure(LabelledRecording(session.takes[0], [Span("a", session.id, "lie")])).pulse_methods.series
        for session in (study.session(learnt_from[0]), unseen)
    )
    assert "cnn" not in seen_rates
    assert unseen_rates["cnn"] == pytest.approx(unseen_rates["oximeter"], abs=3)
    assert [copy.place for copy in erase(study, learnt_from[0])] == [str(default_weights())]


def test_an_interrupted_run_ends_with_the_same_weights_and_is_not_discarded_unasked(study, tmp_path):
    settings, whole, resumed = Settings(epochs=2), tmp_path / "whole", tmp_path / "resumed"
    train_pulse(study.folder, whole, settings)
    with pytest.raises(KeyboardInterrupt):
        train_pulse(study.folder, resumed, settings, during_training(1.2, interrupt))
    with pytest.raises(PulseboothError, match="other recordings or settings"):
        train_pulse(study.folder, resumed, Settings(learning_rate=0.01))
    for video in study.folder.rglob("*.nut"):
        video.unlink()  # Going on must not decode anything again.
    assert train_pulse(study.folder, resumed, settings).resumed_after == 1
    assert resumed.read_bytes() == whole.read_bytes()


def test_a_subject_who_withdraws_is_not_learnt_from(study, tmp_path):
    for session in study.sessions()[3:]:
        study.withdraw(session.id)
    withdraw = during_training(0, lambda: study.withdraw(study.sessions()[0].id))
    with pytest.raises(PulseboothError, match="withdrew during"):
        train_pulse(study.folder, tmp_path / "model", Settings(epochs=1), withdraw)
    with pytest.raises(PulseboothError, match=r"at least 3 subjects.*there are 2"):
        train_pulse(study.folder, tmp_path / "model", Settings(epochs=1))
    assert not (tmp_path / "model").exists()


def test_a_datasets_folder_trains_too_without_its_subject_who_has_no_finger_pulse(
    recorded, tmp_path, command
):
    take, first = open_take(recorded.sessions()[0].takes[0]), tmp_path / "ubfc" / "subject1"
    first.mkdir(parents=True)
    with av.open(str(first / "vid.avi"), "w") as container:
        stream = container.add_stream("rawvideo", 15, width=320, height=240, pix_fmt="bgr24")
        for frame in take.stream("rgb").frames():
            container.mux(stream.encode(av.VideoFrame.from_ndarray(to_rgb(frame.image, "BayerRG8"), "rgb24")))
    finger = take.stream("oximeter")
    for number in range(1, 5):
        folder = first if number == 1 else shutil.copytree(first, first.with_name(f"subject{number}"))
        np.savetxt(
            folder / "ground_truth.txt", [finger.records["wave"] * (number < 4), finger.t_s, finger.t_s]
        )
    trained = command("train", "cnn", first.parent, "--epochs", 1, "--out", tmp_path / "model")
    assert (trained["subjects"], trained["test"]) == ({"train": 2, "validation": 1, "test": 0}, None)
    assert "finger pulse" in trained["left_out"]["subject4"]
    assert not list(home().rglob("*.faces"))
    shutil.rmtree(first.parent)


def test_the_method_says_what_it_lacks(tmp_path, command):
    def error(source, *options, status=1):
        return command(
            "pulse", source, "--out", tmp_path / "a.csv", "--method", "cnn", *options, status=status
        )["error"]

    grey = write_take(tmp_path / "grey", {"nir": simulated("nir", 1, **CAMERA)})
    assert "Make one with `pulsebooth train cnn`" in error(grey)
    write_network(default_weights(), PulseNetwork(), {})
    (tmp_path / "cut").write_bytes(default_weights().read_bytes()[:-100])
    assert "is damaged" in error(grey, "--weights", tmp_path / "cut")
    assert "needs colour" in error(grey)
    assert "--live" in error(grey, "--live", status=2)
    (tmp_path / "skin.csv").write_text("t_s,r,g,b\n")
    assert "needs pictures" in error(tmp_path / "skin.csv", status=2)
    empty = write_take(tmp_path / "empty", {"rgb": simulated("rgb", 1, face=False, **CAMERA)})
    assert command("pulse", empty, "--out", tmp_path / "a.csv", "--method", "cnn")["trusted"] == 0


@pytest.mark.parametrize("lag_s", [-0.7, 0.06, 0.4])
def test_the_fingers_delay_is_found_despite_gaps(lag_s):
    pulse, t_s = np.vectorize(Scene(Options(stream="rgb")).pulse), np.arange(0, 60, 1 / 30)
    rgb = 150 * (1 - np.outer(pulse(t_s), [0.0017, 0.004, 0.0028]))
    rgb += np.random.default_rng(0).normal(0, 0.02, rgb.shape)
    finger = 60 + 80 * pulse(t_s - lag_s)
    rgb[300:400], finger[900:1000] = np.nan, np.nan
    assert finger_lag_s(rgb, finger, 30) == pytest.approx(lag_s, abs=0.04)


def test_training_clips_cover_every_heart_rate_and_no_gap():
    t_s, random = np.arange(0, 30, 1 / 30), np.random.default_rng(0)
    example = Example(None, t_s, np.where((t_s > 10) & (t_s < 12), np.nan, t_s), bpm=70)
    drawn = np.array([example.random_times_s(random) for _ in range(500)])
    assert not ((drawn > 10) & (drawn < 12)).any()
    counts, _ = np.histogram(70 * np.ptp(drawn, axis=1) / CLIP_S[-1], 7, (40, 180))
    assert counts.sum() == 500
    assert counts.min() > 45
    np.testing.assert_allclose(example.target(drawn[0]), drawn[0], atol=1e-4)


def test_clips_are_joined_into_one_wave_whatever_their_scale():
    class Perfect(PulseNetwork):
        def forward(self, clips):
            return clips.flatten(1) * 10 ** (4 * torch.rand(len(clips), 1)) + torch.randn(len(clips), 1)

    t_s = np.arange(0, 40, 1 / 25)
    seen_s = t_s[t_s < 20]
    rates = Perfect().rates(Faces(seen_s, np.sin(seen_s * 2 * np.pi * 47 / 60).reshape(-1, 1, 1, 1)), t_s, 10)
    assert rates.hr_bpm[rates.t_s < 14] == pytest.approx(47, abs=0.5)
    assert np.isnan(rates.hr_bpm[rates.t_s > 21]).all()


def test_the_loss_is_minus_the_correlation():
    waves, targets = np.random.default_rng(0).normal(3, 2, (2, 1, 45))
    loss = negative_pearson(torch.from_numpy(waves), torch.from_numpy(targets))
    assert float(loss) == pytest.approx(-np.corrcoef(waves, targets)[0, 1])

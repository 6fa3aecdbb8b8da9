"""The default estimator, on traces whose truth is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.pulse.traces import read_traces, synthetic
from pulsebooth.pipeline.core import beacon
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.signals.pulse.evaluation import compare, pooled_score
from pulsebooth.pipeline.signals.pulse.keyframes import without_keyframe_beat
from pulsebooth.pipeline.signals.pulse.methods import METHODS, heart_rate

T_S = np.arange(0, 45, 1 / 30)


def regions(bpm, count=4, **options):
    return np.stack([synthetic(T_S, bpm, seed=seed, **options) for seed in range(count)], axis=1)


@pytest.mark.parametrize("noise", [0, 0.001])
@pytest.mark.parametrize("bpm", [40, 58, 120, 180])
@pytest.mark.parametrize("frame_hz", [15, 120])
def test_the_whole_range_is_read_at_any_frame_rate(frame_hz, bpm, noise):
    t_s = np.arange(0, 33, 1 / frame_hz)
    assert heart_rate(t_s, synthetic(t_s, bpm, noise=noise)).hr_bpm == pytest.approx([bpm] * 4, abs=0.5)


def test_rows_are_window_centres_a_second_apart():
    assert heart_rate(T_S + 100, synthetic(T_S, 70), window_s=20).t_s == pytest.approx(np.arange(110, 136))


@pytest.mark.parametrize("method", ["default", "pos"])
def test_real_times_are_used_when_frames_are_lost(method):
    kept = np.random.default_rng(0).random(len(T_S)) > 0.2
    assert heart_rate(T_S[kept], synthetic(T_S, 77)[kept], method).hr_bpm == pytest.approx(77, abs=0.5)


@pytest.mark.parametrize("channels", [[1], [1, 1, 1]])
def test_a_mono_camera_gives_a_rate_by_default_only(channels):
    skin = synthetic(T_S, 66)[:, channels]
    assert heart_rate(T_S, skin).hr_bpm == pytest.approx(66, abs=0.5)
    with pytest.raises(PulseboothError, match="needs colour"):
        heart_rate(T_S, skin, "pos")


def test_a_second_harmonic_that_stands_clearer_of_the_drift_does_not_double_the_rate():
    drift = np.exp(np.random.default_rng(1).normal(0, 2e-4, (len(T_S), 3)).cumsum(axis=0))
    skin = synthetic(T_S, 55, noise=0) * synthetic(T_S, 110, size=0.001, noise=0) * drift
    assert heart_rate(T_S, skin).hr_bpm == pytest.approx(55, abs=0.5)


def test_bursts_of_motion_that_mislead_pos_do_not_mislead_the_default():
    bursts = (T_S % 12 < 1.5) * 0.05 * np.sin(2 * np.pi * 2.2 * T_S)
    skin = synthetic(T_S, 72) * (1 + np.outer(bursts, [0.2, 1, 0.5]))
    assert heart_rate(T_S, skin).hr_bpm == pytest.approx(72, abs=1)
    assert np.abs(heart_rate(T_S, skin, "pos").hr_bpm - 72).max() > 10


def test_noisy_hidden_and_returning_regions_do_not_spoil_the_others():
    skin = regions(84)
    skin[:, 0] = synthetic(T_S, 84, noise=0.05)
    skin[:, 1] = np.nan
    skin[T_S % 7 < 2, 2] = np.nan
    assert heart_rate(T_S, skin).hr_bpm == pytest.approx(84, abs=0.5)


def test_a_pulse_that_compression_left_mostly_in_the_brightness_is_read():
    skin = synthetic(T_S, 95, size=0.0005) * (1 - 0.003 * np.sin(2 * np.pi * 95 / 60 * T_S))[:, None]
    assert np.mean(np.abs(heart_rate(T_S, skin, window_s=15).hr_bpm - 95) < 1) >= 0.9


def test_no_rate_is_given_while_the_face_is_away():
    skin = regions(70)
    skin[(T_S > 15) & (T_S < 30)] = np.nan
    rates = heart_rate(T_S, skin, window_s=8)
    assert np.isnan(rates.mean_between(16, 29))
    assert [rates.mean_between(0, 12), rates.mean_between(33, 45)] == pytest.approx([70, 70], abs=1)


def test_no_rate_between_the_two_is_invented_when_the_course_jumps():
    rates = heart_rate(T_S, synthetic(T_S, np.where(T_S < 22, 65, 150)), window_s=10)
    given = rates.hr_bpm[np.isfinite(rates.hr_bpm)]
    assert set(np.round(given / 5) * 5) == {65, 150}


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    "skin",
    [
        pytest.param(regions(0, size=0), id="photograph"),
        pytest.param(regions(0, size=0, noise=0), id="frozen picture"),
        pytest.param(regions(0) * np.nan, id="empty chair"),
        pytest.param(regions(0) * 0, id="lens cap"),
        pytest.param(
            regions(0, size=0) * (1 + beacon.lit_share(T_S, T_S + 0.01)[:, None, None] * [0.1, 0.03, 0.01]),
            id="beacon",
        ),
        pytest.param(regions(0, size=0) * (1 + 0.02 * np.sin(8 * T_S))[:, None, None], id="wavering lamp"),
    ],
)
def test_no_pulse_gives_no_rate(skin, live):
    rates = heart_rate(T_S, skin, live=live)
    assert len(rates.t_s) > 10
    assert np.isnan(rates.hr_bpm).all()
    assert rates.quality.max() < 0.5


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("bpm", [66, 132])
def test_a_rocking_head_is_no_pulse_and_hides_none(bpm, live):
    box = np.array([200, 100, 150, 180]) + np.outer(np.sin(2 * np.pi * 66 / 60 * T_S), [0, 3, 0, 0])
    artefact = 1 + np.outer(np.sin(2 * np.pi * bpm / 60 * T_S), [0.0003, 0.001, 0.0005])[:, None]
    photo, face = regions(0, size=0) * artefact, regions(95, size=0.001) * artefact
    assert heart_rate(T_S, photo, live=live).hr_bpm[-1] == pytest.approx(bpm, abs=1)
    assert np.isnan(heart_rate(T_S, photo, live=live, box=box).hr_bpm).all()
    assert heart_rate(T_S, face, live=live, box=box).hr_bpm[-10:] == pytest.approx(95, abs=1.5)


@pytest.mark.parametrize("live", [False, True])
def test_keyframes_are_no_pulse_but_a_pulse_at_their_pace_is(live):
    beat = (1 + 0.003 * np.outer(T_S % 1, [0.2, 1, 0.3]))[:, None]
    photo, face = regions(0, size=0, noise=0.0005) * beat, regions(60, size=0.004) * beat
    assert np.isfinite(heart_rate(T_S, photo, live=live).hr_bpm[5:]).all()
    photo, face = (without_keyframe_beat(T_S, skin, T_S[::30], live=live) for skin in (photo, face))
    assert np.isnan(heart_rate(T_S, photo, live=live).hr_bpm).all()
    assert heart_rate(T_S, face, live=live).hr_bpm[5:] == pytest.approx(60, abs=0.5)


def test_keyframes_that_tint_a_moving_face_are_no_pulse():
    shading = np.random.default_rng(3).normal(1, 0.03, (len(T_S), 4, 1))
    beat = (1 + 0.003 * np.outer(2 * T_S % 1, [1, 0, 1]))[:, None]
    skin = regions(83, size=0.001, noise=0.0005) * shading * beat
    assert heart_rate(T_S, skin).hr_bpm == pytest.approx(120, abs=1)
    assert heart_rate(T_S, without_keyframe_beat(T_S, skin, T_S[::15])).hr_bpm == pytest.approx(83, abs=1)


def test_later_frames_do_not_change_what_is_taken_out_live():
    skin = regions(60) * (1 + 0.003 * (T_S % 1))[:, None, None]
    whole, start = (without_keyframe_beat(T_S[:n], skin[:n], T_S[:n:30], live=True) for n in (None, 500))
    np.testing.assert_allclose(whole[:500], start)


def room(light=1.0):
    return np.random.default_rng(5).normal(80, 0.01, (len(T_S), 4)) * np.reshape(light, (-1, 1))


@pytest.mark.parametrize("channels", [1, 3])
def test_a_rhythm_in_brightness_alone_is_a_pulse_unless_the_room_shares_it(channels):
    light = 1 + 0.003 * np.sin(2 * np.pi * 75 / 60 * T_S)
    skin = (regions(0, size=0) * light[:, None, None])[..., :channels]
    assert heart_rate(T_S, skin, room=room()).hr_bpm == pytest.approx(75, abs=0.5)
    assert np.isnan(heart_rate(T_S, skin, room=room(light)).hr_bpm).all()


def test_chewing_which_lights_some_patches_and_shades_others_is_no_pulse():
    dice = np.random.default_rng(2)
    shading = np.outer(np.sin(2 * np.pi * 80 / 60 * T_S), dice.normal(0.001, 0.004, 28))
    skin = 100 * (1 + shading + dice.normal(0, 0.003, shading.shape))[..., None]
    assert np.isnan(heart_rate(T_S, skin, room=room()).hr_bpm).all()


def test_a_third_harmonic_that_stands_clearer_counts_for_its_pulse():
    phase, dice = 2 * np.pi * 48 / 60 * T_S, np.random.default_rng(3)
    drift = dice.normal(0, 0.0004, len(T_S)).cumsum()
    skin = 100 * (1 + 0.004 * np.sin(phase) + 0.003 * np.sin(3 * phase) + drift)
    assert heart_rate(T_S, skin).hr_bpm == pytest.approx(48, abs=0.5)


@settings(max_examples=60)
@given(
    steps_s=arrays(float, st.integers(0, 400), elements=st.sampled_from([0, 0.03, 0.05, 0.05, 0.4, -0.02])),
    levels=st.lists(st.sampled_from([np.nan, 0, -1, 100, 101, 65535]), min_size=1, max_size=40),
    method=st.sampled_from(METHODS),
    live=st.booleans(),
)
def test_any_trace_gives_sound_rows_or_a_sentence(steps_s, levels, method, live):
    try:
        rates = heart_rate(steps_s.cumsum(), np.resize(levels, (len(steps_s), 3)), method, 8, live=live)
    except PulseboothError:
        return
    assert (np.diff(rates.t_s) > 0).all()
    assert ((rates.quality >= 0) & (rates.quality <= 1)).all()
    assert not ((rates.hr_bpm < 40) | (rates.hr_bpm > 180)).any()


def test_real_traces_have_half_the_error_of_pos_and_live_is_no_worse(real_data):
    traces = read_traces(real_data / "skin_traces")
    default, pos, live = (
        pooled_score((heart_rate(trace.t_s, trace.rgb, **how), trace.contact) for trace in traces)
        for how in ({}, {"method": "pos"}, {"live": True})
    )
    assert pos.mae_bpm == pytest.approx(1.8, abs=0.15)
    assert default.mae_bpm <= pos.mae_bpm / 2
    assert default.coverage >= 0.9
    assert live.mae_bpm <= pos.mae_bpm


def test_a_pulse_too_faint_for_one_minute_is_found_in_five():
    t_s = np.arange(0, 300, 1 / 30)
    rates = heart_rate(t_s, synthetic(t_s, 75 + 2 * np.sin(t_s / 20), size=0.00032))
    assert np.mean(np.abs(rates.hr_bpm - 75 - 2 * np.sin(rates.t_s / 20)) < 3) >= 0.9


def test_nine_in_ten_rates_from_real_weak_traces_are_right(real_data):
    traces = read_traces(real_data / "skin_traces" / "weak")
    truth, camera, given = np.hstack([compare(heart_rate(t.t_s, t.rgb), t.contact) for t in traces])
    assert given.mean() > 0.2
    assert np.mean(np.abs(camera - truth)[given > 0] <= 5) >= 0.9

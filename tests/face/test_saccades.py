import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.saccades import people, scores
from benchmarks.saccades.matching import f1
from benchmarks.saccades.scenes import camera, follow, follow_turning_head, with_small_saccades
from pulsebooth.drivers.sim.script import Saccade
from pulsebooth.pipeline.derive.gaze.events import events_in
from pulsebooth.pipeline.derive.gaze.imported import GazeTrace
from pulsebooth.pipeline.signals.gaze.blinks import find_blinks
from pulsebooth.pipeline.signals.gaze.live import LiveSaccades
from pulsebooth.pipeline.signals.gaze.rates import rate_per_s, valid_time_s
from pulsebooth.pipeline.signals.gaze.saccades import find_saccades
from pulsebooth.pipeline.signals.gaze.steps import CAMERA

SCRIPT = [Saccade(1.0, (0, 0), (10, 0)), Saccade(2.0, (10, 0), (10, 3)), Saccade(3.0, (10, 3), (-4, -5))]


def scripted(rate_hz, noise_deg=0.05, script=SCRIPT):
    t_s = np.arange(0.003, 4, 1 / rate_hz)
    path = [next((s for s in script[::-1] if s.onset_s <= t), script[0]).gaze_deg(t) for t in t_s]
    return np.array([t_s, *np.random.default_rng(0).normal(np.transpose(path), noise_deg)])


@pytest.mark.parametrize("rate_hz", [15, 30, 90, 120, 500])
def test_saccades_are_measured_at_any_frame_rate(rate_hz):
    found = find_saccades(*scripted(rate_hz), limits=CAMERA)
    assert found["onset_s"] == pytest.approx([1, 2, 3], abs=0.01 + 1 / rate_hz)
    assert found["amplitude_deg"] == pytest.approx([s.amplitude_deg for s in SCRIPT], rel=0.15)
    assert found["direction_deg"] == pytest.approx([0, 90, -150], abs=5)
    if rate_hz == 500:
        assert found["peak_deg_s"] == pytest.approx([s.peak_deg_s for s in SCRIPT], rel=0.15)


@pytest.mark.parametrize(("rate_hz", "repeats"), [(30, 2), (60, 2), (60, 8)])
def test_repeated_frames_do_not_cut_a_saccade_in_two(rate_hz, repeats):
    yaw, pitch = scripted(rate_hz)[1:].repeat(repeats, axis=1)
    found = find_saccades(np.arange(len(yaw)) / rate_hz / repeats, yaw, pitch)
    assert found["amplitude_deg"] == pytest.approx([s.amplitude_deg for s in SCRIPT], rel=0.15)


def test_dropouts_that_are_mended_count_as_valid_time():
    t_s, yaw, pitch = scripted(90)
    yaw[5::10] = pitch[5::10] = np.nan
    events = events_in(GazeTrace(t_s, yaw, pitch, t_s * np.nan))
    assert events.saccade_rate_per_s() == pytest.approx(3 / 4, abs=0.01)


def test_the_papers_rule_is_fifty_degrees_a_second_after_a_three_frame_mean():
    t_s = np.arange(30) / 90
    step = (t_s > 0.15).astype(float)
    assert len(find_saccades(t_s, 1.6 * step, 0 * step, "ddpm")) == 0
    (found,) = find_saccades(t_s, 1.2 * step, 1.2 * step, "ddpm")
    assert found["peak_deg_s"] == pytest.approx(1.2 * 2**0.5 * 30)
    assert found["offset_s"] - found["onset_s"] == pytest.approx(3 / 90)


def test_blinks_gaps_glitches_and_pursuit_are_not_saccades():
    t_s, yaw, pitch = scripted(90, script=[Saccade(9, (0, 0), (0, 0))])
    pitch -= 20 * np.exp(-(((t_s - 1) / 0.06) ** 2))
    pitch[np.abs(t_s - 1) < 0.03] = np.nan
    yaw[t_s > 2] += 8
    yaw[140] += 15
    yaw += 25 * np.clip(t_s - 3, 0, 0.6)
    kept = np.abs(t_s - 2) > 0.05
    assert len(find_saccades(t_s[kept], yaw[kept], pitch[kept])) == 0
    assert len(find_saccades(t_s[kept], yaw[kept], pitch[kept], "ddpm")) >= 3


@pytest.mark.parametrize("rate_hz", [30, 90, 500])
def test_noise_alone_gives_no_saccade(rate_hz):
    t_s = np.arange(0, 120, 1 / rate_hz)
    assert len(find_saccades(t_s, *np.random.default_rng(0).normal(0, 0.15, (2, len(t_s))))) == 0


@pytest.mark.parametrize("rate_hz", [30, 90, 500])
def test_a_blink_that_the_tracker_missed_is_no_saccade_but_a_quick_glance_down_is_two(rate_hz):
    glance = [Saccade(2.5, (0, 0), (0, -15)), Saccade(2.7, (0, -15), (0, 0))]
    t_s, yaw, pitch = scripted(rate_hz, script=glance)
    pitch += np.interp(t_s, [0.5, 0.54, 0.68, 0.73], [0, -16, -11, 0])
    pitch += np.interp(t_s, [1.5, 1.54, 1.62], [0, -5, 0])
    assert find_saccades(t_s, yaw, pitch)["onset_s"] == pytest.approx([2.5, 2.7], abs=0.04)


def test_a_half_blink_is_no_saccade_but_lowered_lids_hide_none():
    t_s, yaw, pitch = scripted(90)
    eye_open = np.where((t_s > 1.5) | (np.abs(t_s - 0.5) < 0.04), 0.64, 1)
    pitch += np.interp(t_s, [0.47, 0.51, 0.9], [0, -7, 0])
    events = events_in(GazeTrace(t_s, yaw, pitch, eye_open))
    assert events.saccades["onset_s"] == pytest.approx([1, 2, 3], abs=0.02)


@pytest.mark.parametrize("rate_hz", [90, 500])
def test_a_correction_soon_after_a_large_saccade_counts_and_the_wobble_between_does_not(rate_hz):
    large = Saccade(1.0, (0, 0), (20, 0))
    correction = Saccade(large.offset_s + 0.1, (20, 0), (19, 0))
    t_s, yaw, pitch = scripted(rate_hz, script=[large, correction])
    since_s = np.maximum(t_s - large.offset_s, 0)
    yaw += 2 * np.sin(2 * np.pi * since_s / 0.045) * np.exp(-since_s / 0.02)
    assert find_saccades(t_s, yaw, pitch)["onset_s"] == pytest.approx([1, correction.onset_s], abs=0.02)


def test_single_lost_samples_hide_no_saccade():
    t_s, yaw, pitch = scripted(500)
    yaw[::37] = pitch[::37] = np.nan
    assert find_saccades(t_s, yaw, pitch)["onset_s"] == pytest.approx([1, 2, 3], abs=0.015)


def test_rates_count_valid_time_only():
    t_s = np.concatenate([np.arange(0, 4, 0.02), np.arange(6, 8, 0.02)])
    values = np.where((t_s > 0.99) & (t_s < 1.99), np.nan, 0)
    assert valid_time_s(t_s, values) == pytest.approx(5, abs=0.07)
    assert rate_per_s(np.array([0.5, 2.5, 7]), t_s, values, 0, 3) == pytest.approx(1, abs=0.02)
    assert np.isnan(rate_per_s(np.array([0.5]), t_s, values, 4.5, 5.5))


def test_a_blink_is_a_brief_and_full_closing():
    t_s, eye_open = np.arange(0, 6, 0.02), np.ones(300)
    eye_open[50:58], eye_open[100:108], eye_open[150:220], eye_open[250:255] = 0.1, 0.65, 0, np.nan
    assert find_blinks(t_s, eye_open).tolist() == [(t_s[49], t_s[58])]


@pytest.mark.parametrize("rate_hz", [30, 90])
def test_live_reports_each_saccade_once_and_within_100_ms(rate_hz):
    live, reported_s = LiveSaccades(), []
    assert live.rate_per_min is None
    for sample in scripted(rate_hz).T:
        reported_s += [sample[0]] * len(live.push(*sample))
    assert np.array(reported_s) - [s.offset_s for s in SCRIPT] == pytest.approx([0.05] * 3, abs=0.05)
    assert live.rate_per_min == pytest.approx(45, rel=0.02)


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0.011, 0.033, 1]), st.floats(-60, 60) | st.just(np.nan)), max_size=40
    ),
    st.sampled_from(["adaptive", "ddpm"]),
)
def test_any_trace_gives_ordered_and_finite_saccades(samples, method):
    intervals_s, yaw = np.reshape(samples, (-1, 2)).T
    found = find_saccades(np.cumsum(intervals_s), yaw, np.zeros_like(yaw), method)
    assert np.isfinite(found.tolist()).all()
    assert (np.diff(np.column_stack([found["onset_s"], found["offset_s"]]).ravel()) >= 0).all()


def test_real_gaze_agrees_with_its_coder_however_lost_samples_are_stored(real_data):
    recordings = people.read_recordings(real_data / "gaze")
    empty, bridged = (
        people.noisy_traces(recordings, resample=way) for way in (people.linear, people.across_losses)
    )
    for traces in (empty, people.without_lost_rows(empty), bridged):
        assert f1(*people.outcome(traces)) >= 0.92


def test_three_degree_saccades_and_blinks_are_found_from_pixels():
    device = with_small_saccades(camera(seed=2), 4.5)
    events = events_in(follow(device, 4.5))
    assert scores.scores_by_direction(device.scene.saccades(0, 4.5), events.saccades) == [1, 1]
    assert events.saccades["amplitude_deg"] == pytest.approx(3, abs=0.6)
    (blink,) = device.scene.blinks(0, 4.5)
    assert events.blinks["onset_s"] == pytest.approx([blink.onset_s], abs=0.06)


def test_a_head_turn_under_steady_fixation_is_no_saccade():
    events = events_in(follow_turning_head(camera(seed=1, width=800, height=600, rate_hz=30), 3))
    assert events.valid_s > 2.5
    assert len(events.saccades) == 0

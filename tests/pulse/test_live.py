"""The rate that the dashboard shows."""

import subprocess
import sys

import numpy as np
import pytest

from benchmarks.pulse.traces import synthetic
from pulsebooth.pipeline.signals.pulse.live import WAVE_HZ, WAVE_SAMPLES, LivePulse
from pulsebooth.pipeline.signals.pulse.methods import heart_rate

T_S = np.arange(0, 40, 1 / 30)


def feed(pulse, t_s, rgb):
    readings = (pulse.add(now_s, colour[None]) for now_s, colour in zip(t_s, rgb, strict=True))
    return [reading for reading in readings if reading]


@pytest.mark.parametrize(("before", "after"), [(70, 90), (80, 60)])
def test_the_first_reading_and_a_step_each_take_under_ten_seconds(before, after):
    readings = feed(LivePulse(), T_S, synthetic(T_S, np.where(T_S < 25, before, after)))
    assert [r.hr_bpm for r in readings if 10 <= r.t_s <= 25] == pytest.approx([before] * 61, abs=2)
    assert [r.hr_bpm for r in readings if r.t_s >= 35] == pytest.approx([after] * 20, abs=2)


@pytest.mark.parametrize("method", ["default", "pos"])
def test_later_frames_change_no_live_row(method):
    calm, racing = (synthetic(T_S, np.where(T_S <= 20.1, 70, later)) for later in (70, 130))
    one, other = (heart_rate(T_S, skin, method, 10, live=True) for skin in (calm, racing))
    past = one.shown_s <= 20
    assert one.shown_s - one.t_s == pytest.approx(5)
    assert np.isfinite(one.hr_bpm[past]).sum() >= 10
    np.testing.assert_array_equal(one.hr_bpm[past], other.hr_bpm[past])
    assert other.hr_bpm[-1] == pytest.approx(130, abs=1)


def test_the_wave_rises_as_the_skin_darkens():
    last = feed(LivePulse(), T_S[:500], synthetic(T_S[:500], 72))[-1]
    times_s = last.t_s - (np.arange(WAVE_SAMPLES)[::-1] + 0.5) / WAVE_HZ
    green = np.interp(times_s, T_S, synthetic(T_S, 72, noise=0)[:, 1])
    assert np.corrcoef(last.wave, green)[0, 1] < -0.9


def test_the_rate_goes_soon_after_the_face_and_comes_back_with_it():
    skin = synthetic(T_S, 72)
    skin[(T_S > 12) & (T_S < 24)] = np.nan
    rates = {r.t_s: r.hr_bpm for r in feed(LivePulse(), T_S, skin)}
    assert np.isnan([rate for t_s, rate in rates.items() if 14.5 <= t_s <= 24]).all()
    assert [rates[12], rates[34]] == pytest.approx([72, 72], abs=2)


def test_the_rate_goes_with_the_pulse_although_the_face_stays():
    skin = np.where(T_S[:, None] < 25, synthetic(T_S, 72), synthetic(T_S, 72, size=0))
    rates = {r.t_s: r.hr_bpm for r in feed(LivePulse(), T_S, skin)}
    assert rates[25] == pytest.approx(72, abs=1)
    assert np.isnan([rate for t_s, rate in rates.items() if t_s >= 37]).all()


@pytest.mark.parametrize("jump_s", [1e6, -1e3])
def test_a_clock_that_jumps_starts_afresh(jump_s):
    pulse, t_s = LivePulse(), T_S[:330]
    feed(pulse, t_s, synthetic(t_s, 60))
    readings = feed(pulse, t_s + jump_s, synthetic(t_s, 100))
    assert np.isnan(readings[0].hr_bpm)
    assert readings[-1].hr_bpm == pytest.approx(100, abs=2)


def test_live_analysis_does_not_wait_for_scipy():
    code = "import sys, pulsebooth.pipeline.signals.pulse.live; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

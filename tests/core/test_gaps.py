import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsebooth.pipeline.core.gaps import find_gaps, find_gaps_in_parts
from pulsebooth.pipeline.core.stream import RESUMED, UNKNOWN
from tests.recording.takes import even_stamps


def gaps_of(stamps):
    return [(gap.row, gap.lost, gap.cause, gap.estimated) for gap in find_gaps(stamps, 30, stamps["host_ns"])]


def renumbered(stamps):
    stamps["seq"] = np.arange(len(stamps))
    return stamps


@given(st.lists(st.sampled_from(["stored", "device", "overrun"]), max_size=60))
def test_stored_plus_lost_equals_produced_cause_by_cause(middle):
    fates = np.array(["stored", *middle, "stored"])
    published = renumbered(even_stamps(len(fates), 30)[fates != "device"])
    gaps = gaps_of(published[fates[fates != "device"] == "stored"])
    for cause in ("device", "overrun"):
        assert sum(lost for _, lost, why, _ in gaps if why == cause) == (fates == cause).sum()


@pytest.mark.parametrize("counted", [True, False])
def test_a_long_stream_has_the_same_gaps_in_parts_as_whole(counted):
    random = np.random.default_rng(0)
    stamps = even_stamps(80_000, 30)[np.repeat(random.random(20_000) > 0.01, 4)]
    stamps["seq"] = np.cumsum(random.choice([1, 3], len(stamps), p=[0.99, 0.01]))
    if not counted:
        stamps["device_count"] = UNKNOWN
    parts = [(part, part["host_ns"]) for part in np.split(stamps, [0, 1, 5000, 30_000, 30_001, 55_000])]
    whole = find_gaps(stamps, 30, stamps["host_ns"])
    assert len(whole) > 500
    assert find_gaps_in_parts(parts, 30) == whole


def test_a_restart_that_resets_the_counter_is_estimated_from_time():
    stamps = renumbered(even_stamps(200, 30)[np.r_[0:50, 140:200]])
    stamps["device_count"][50:], stamps["epoch"][50:] = np.arange(60), 1
    assert gaps_of(stamps) == [(50, 90, "restart", True)]


def test_a_clock_reset_alone_loses_nothing():
    stamps = even_stamps(100, 30)
    stamps["epoch"][50:] = 1
    assert gaps_of(stamps) == []


def test_without_a_counter_late_samples_are_no_loss_and_missing_ones_are():
    stamps = renumbered(even_stamps(300, 30)[np.r_[0:200, 210:300]])
    stamps["device_count"] = UNKNOWN
    stamps["host_ns"][50:110] = stamps["host_ns"][110]
    assert gaps_of(stamps) == [(200, 10, "device", True)]


def test_what_a_dead_recorder_missed_is_put_down_to_its_restart():
    stamps = even_stamps(20, 30)[np.r_[0:5, 9:20]]
    stamps["flags"][5] = RESUMED
    assert gaps_of(stamps) == [(5, 4, "restart", False)]

"""A seeded part of `python -m benchmarks.faults`, leaving out the promises that need an idle machine."""

import random
import shutil

import pytest

from benchmarks.faults import files, kills, mishaps
from benchmarks.faults.full_disk import can_mount, full_disk


@pytest.mark.parametrize(
    ("victim", "phase"),
    [
        ("all", "starting the take"),
        ("all", "recording"),
        ("all", "closing"),
        ("engine", "recording"),
        ("recorder rgb", "closing"),
    ],
)
def test_a_kill_leaves_a_whole_take_with_every_mark_and_no_process(tmp_path, victim, phase):
    assert kills.kill(tmp_path, random.Random(f"{victim} {phase}"), victim, phase).broken == []


def test_a_power_cut_leaves_a_prefix_and_rot_is_named(tmp_path):
    killed, dice = files.killed_take(tmp_path), random.Random(0)
    outcomes = [*files.power_cuts(killed, dice, 15), *files.rot(killed, dice, 25)]
    assert [fault for outcome in outcomes for fault in outcome.broken] == []
    assert any(outcome.frames for outcome in outcomes)


def test_a_disk_that_another_program_fills_stops_the_take_cleanly(tmp_path):
    if not can_mount(tmp_path):
        pytest.skip("This system does not let a user mount a small disk.")
    assert full_disk(tmp_path, "at once").broken == []


@pytest.mark.skipif(not shutil.which("cc"), reason="This needs a C compiler.")
def test_the_engine_keeps_going_when_the_wall_clock_steps(tmp_path):
    assert mishaps.wall_clock_steps(tmp_path).broken == []

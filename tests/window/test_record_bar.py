"""The record control."""

from types import SimpleNamespace

import pytest

from pulsebooth.app.gui.record_bar import RecordBar
from tests.interview.operating import choosing


@pytest.mark.parametrize(
    ("drivers", "answer", "records"),
    [
        (("sim", "audio"), "Cancel", False),
        (("sim", "audio"), "No subject is here: record", True),
        (("sim", "video"), "Cancel", True),
    ],
)
def test_a_rig_test_with_any_real_device_needs_the_operators_word_that_no_subject_is_there(
    qtbot, drivers, answer, records
):
    settings = {driver: {"driver": driver} for driver in drivers}
    state = SimpleNamespace(
        take=None, rig_settings=settings, buffer_share=0, disk_left_s=None, recording=False, streams={}
    )
    started = []
    qtbot.addWidget(
        bar := RecordBar(SimpleNamespace(state=lambda: state, start_rig_test=lambda: started.append(1)))
    )
    with choosing(answer):
        bar.button.click()
    assert bool(started) == records

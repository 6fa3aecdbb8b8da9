import psutil
import pytest

from pulsebooth.app.engine import rings
from pulsebooth.app.engine.engine import Engine
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.ring import Ring
from pulsebooth.pipeline.recording.verify import verify
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE
from tests.engine.station import child, finish, matches_the_scene, run_rig, sim, until, wait_for_samples


@pytest.fixture
def engine():
    with Engine(live=False) as engine:
        yield engine


def test_killed_sources_and_recorders_come_back_and_only_the_source_leaves_a_gap(engine, tmp_path):
    run_rig(engine, rgb=sim("rgb"), oximeter=sim("oximeter"))
    engine.start_rig_test(tmp_path / "take")
    wait_for_samples(engine, "rgb", 15)
    child(engine, "source oximeter").kill()
    child(engine, "recorder rgb").kill()
    assert "oximeter" in until(engine, lambda state: state.alerts).alerts[0]
    engine.mark({"type": "mark", "word": "kept"})
    until(engine, lambda state: state.ready)
    wait_for_samples(engine, "oximeter", 10)
    take = finish(engine)

    rgb, entry = take.stream("rgb"), take.manifest.streams["rgb"]
    assert matches_the_scene(rgb)
    assert len(rgb.segment_rows()) == 2
    assert len(rgb) + sum(gap.lost for gap in rgb.gaps if gap.cause == "restart") == entry.published
    assert [gap.cause for gap in take.stream("oximeter").gaps] == ["restart"]
    assert [e["type"] for e in take.events if "stream" in e or "word" in e] == [
        "stream_down",
        "mark",
        "stream_running",
    ]
    assert verify(take.path).ok


def test_a_stall_longer_than_the_ring_is_counted_to_the_frame(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(rings, "BUFFER_S", 1)
    monkeypatch.setattr(rings, "_HISTORY_S", 1)
    run_rig(engine, rgb=sim("rgb"))
    engine.start_rig_test(tmp_path / "take")
    wait_for_samples(engine, "rgb", 10)
    recorder = psutil.Process(child(engine, "recorder rgb").pid)
    recorder.suspend()
    wait_for_samples(engine, "rgb", 60)
    assert "not keeping up" in until(engine, lambda state: state.alerts).alerts[0]
    recorder.resume()
    shown = until(engine, lambda state: state.streams["rgb"].lost and state.buffer_share < 0.5)
    take = finish(engine)

    rgb = take.stream("rgb")
    assert {gap.cause for gap in rgb.gaps} == {"overrun"}
    assert len(rgb) + rgb.lost == take.manifest.streams["rgb"].published
    assert rgb.lost >= shown.streams["rgb"].lost >= 30
    assert matches_the_scene(rgb)


def test_live_analysis_waits_while_a_recorder_is_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(rings, "_HISTORY_S", 1)
    with Engine() as engine:
        run_rig(engine, rgb=sim("rgb"))
        faces = Ring(until(engine, lambda state: state.live.analysed_share).live.rings[LIVE_FACE])
        engine.start_rig_test(tmp_path / "take")
        recorder = psutil.Process(child(engine, "recorder rgb").pid)
        recorder.suspend()
        until(engine, lambda state: state.alerts)
        wait_for_samples(engine, "rgb", 30)
        analysed = faces.head
        wait_for_samples(engine, "rgb", 15)
        assert faces.head == analysed
        recorder.resume()
        until(engine, lambda state: faces.head > analysed and not state.alerts)


def test_a_device_that_comes_late_joins_the_take(engine, tmp_path):
    engine.load_rig(
        "test", {"oximeter": sim("oximeter"), "rgb": sim("rgb", faults=[{"kind": "unplug", "for_s": 4}])}
    )
    until(engine, lambda state: state.streams["oximeter"].status == "running")
    engine.start_rig_test(tmp_path / "take")
    until(engine, lambda state: state.ready)
    wait_for_samples(engine, "rgb", 5)
    rgb = finish(engine).stream("rgb")
    assert len(rgb) >= 5
    assert matches_the_scene(rgb)


def test_a_second_start_a_second_instance_and_a_take_too_long_for_the_disk_are_refused(engine, tmp_path):
    run_rig(engine, oximeter=sim("oximeter"))
    with pytest.raises(PulseboothError, match="has room for"):
        engine.start_rig_test(tmp_path / "long", planned_s=1e15)
    engine.start_rig_test(tmp_path / "take")
    with pytest.raises(PulseboothError, match="Stop it first"):
        engine.start_rig_test(tmp_path / "second")
    with Engine(live=False) as other, pytest.raises(PulseboothError, match="in use"):
        other.load_rig("test", {"oximeter": sim("oximeter")})
    assert [path.name for path in tmp_path.iterdir()] == ["take"]


def test_too_little_memory_is_refused_with_the_remedy(engine, monkeypatch):
    monkeypatch.setattr(rings, "BUFFER_S", 1e9)
    engine.load_rig("test", {"rgb": sim("rgb")})
    assert "Close other programs" in until(engine, lambda state: state.alerts).alerts[0]


def test_closing_leaves_no_process():
    with Engine(live=False) as engine:
        run_rig(engine, oximeter=sim("oximeter", faults=[{"kind": "hang_close"}]))
        pids = [each.pid for each in engine.children()]
    assert len(pids) == 2
    assert not any(map(psutil.pid_exists, pids))

"""The `saccades` command and the face track, on each kind of input."""

import csv
import json

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.saccades.scenes import camera
from pulsebooth.app.cli import main
from pulsebooth.drivers.sim import Scene
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.pictures import to_rgb
from pulsebooth.pipeline.derive.face.temperature import face_temperature
from pulsebooth.pipeline.derive.face.track import track_take, track_video
from pulsebooth.pipeline.derive.gaze.events import eye_events
from pulsebooth.pipeline.recording.take import open_take
from pulsebooth.pipeline.signals.face.records import has_face
from pulsebooth.pipeline.signals.face.tracker import FaceTracker
from tests.recording.takes import simulated, write_take

SMALL = {"width": 640, "height": 360, "rate_hz": 30}


def run(source, out, capsys, *more):
    assert main(["saccades", str(source), "--out", str(out), "--json", *more]) == 0
    with out.open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["onset_s", "offset_s", "amplitude_deg", "peak_deg_s"]
    return json.loads(capsys.readouterr().out), np.array(rows, float).reshape(-1, 4)


def write_video(path, pictures, ticks, pixel_format="yuv420p", degrees=0):
    with av.open(path, "w") as container:
        height, width, _ = np.rot90(pictures[0], -degrees // 90).shape
        stream = container.add_stream(
            "libx264", 30, {"crf": "10", "preset": "ultrafast"}, width=width, height=height
        )
        stream.codec_context.pix_fmt = pixel_format
        stream.set_display_rotation(degrees)
        for tick, picture in zip(ticks, pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.rot90(picture, -degrees // 90).copy(), "rgb24")
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def test_a_take_gives_its_saccades_and_temperature_and_is_tracked_only_once(tmp_path, capsys):
    streams = {
        "nir": simulated("nir", 0.1, **SMALL),
        "rgb": simulated("rgb", 3, **SMALL),
        "thermal": simulated("thermal", 3),
    }
    take = open_take(write_take(tmp_path / "take", streams))
    summary, rows = run(take.path, tmp_path / "out.csv", capsys)

    assert rows[:, 0] == pytest.approx([s.onset_s for s in Scene().saccades(0, 2.9)], abs=0.06)
    assert summary["face_celsius"] == pytest.approx(34.2, abs=0.2)
    assert summary["blinks_per_min"] == 0
    for segment in (take.path / "rgb").glob("*.nut"):
        segment.unlink()
    cached = track_take(take)
    assert cached.colour and has_face(cached.faces).all() and cached.mesh.shape[1:] == (468, 3)

    track_take(take, "nir")
    (take.derived / "face-nir.npz").write_bytes(b"damaged")
    assert has_face((again := track_take(take, "nir")).faces).all() and not again.colour


def test_temperature_needs_a_radiometric_camera_a_face_and_a_fresh_frame(tmp_path):
    def celsius(name, radiometric=True, **options):
        spec, stamps, samples = simulated("thermal", 1, **options)
        if not radiometric:
            del spec.device["kelvin_per_count"]
        return face_temperature(open_take(write_take(tmp_path / name, {"thermal": (spec, stamps, samples)})))

    assert celsius("plain", radiometric=False) is None
    assert np.isnan(celsius("empty", face=False)[1]).all()
    t_s, frozen = celsius("frozen", faults=[{"kind": "freeze", "at_s": 0.5}])
    assert np.isfinite(frozen[t_s < 0.5]).all() and np.isnan(frozen[t_s > 0.7]).all()


@pytest.mark.parametrize(("pixel_format", "degrees"), [("yuv420p", 0), ("yuvj420p", 90), ("yuv444p", 180)])
def test_a_video_keeps_its_colours_its_times_and_its_way_up(tmp_path, pixel_format, degrees):
    picture = to_rgb(camera(**SMALL).sample(0), "BayerRG8")
    track = track_video(write_video(tmp_path / "v.mp4", [picture] * 4, [0, 1, 2, 5], pixel_format, degrees))
    expected = FaceTracker().track(picture, "RGB8", 0)

    assert track.t_s == pytest.approx(np.array([0, 1, 2, 5]) / 30, abs=1e-3)
    assert track.faces["box"][0] == pytest.approx(expected["box"], abs=2)
    assert track.faces["skin_rgb"][0] == pytest.approx(expected["skin_rgb"], abs=2.5)


def test_a_video_of_an_empty_chair_has_no_rate(tmp_path, capsys):
    picture = to_rgb(camera(face=False, **SMALL).sample(0), "BayerRG8")
    summary, rows = run(
        write_video(tmp_path / "v.mp4", [picture] * 3, range(3)), tmp_path / "out.csv", capsys
    )
    assert len(rows) == 0
    assert summary["saccades_per_s"] is summary["blinks_per_min"] is None


@pytest.mark.parametrize("eyes", [True, False])
def test_a_real_face_is_followed_until_it_is_gone(real_data, eyes):
    seen = has_face(track_video(real_data / "video" / "face_noface.mov", eyes=eyes).faces)
    assert seen[:72].all() and not seen[72:].any()


def test_openface_blinks_failures_and_second_faces_give_no_saccades(tmp_path, capsys):
    lines = ["frame, face_id, timestamp, confidence, success, gaze_angle_x, gaze_angle_y, AU45_r"]
    for n in range(120):
        blink, failed = 60 <= n < 65, 90 <= n < 94
        x, y = 0 if failed else 0.3 if n > 30 else 0.1, 0.4 if blink else 0.1
        lines.append(f"{n + 1}, 0, {n / 30:.3f}, 0.98, {int(not failed)}, {x}, {y}, {2.5 * blink}")
        if n > 100:
            lines.append(f"{n + 1}, 1, {n / 30:.3f}, 0.98, 1, -0.5, 0, 0")
    (table := tmp_path / "openface.csv").write_text("\n".join(lines), encoding="utf-8")

    summary, rows = run(table, tmp_path / "out.csv", capsys)
    assert rows[:, :3].tolist() == [[1.0, 1.033, 11.46]]
    assert summary["blinks_per_min"] == pytest.approx(60 / 3.8, rel=0.01)
    assert len(run(table, tmp_path / "out.csv", capsys, "--method", "ddpm", "--force")[1]) == 3


@pytest.mark.parametrize(("decimals", "ahead_deg"), [(2, 20), (3, 0)])
def test_repeated_times_and_angles_up_to_360_give_whole_saccades(tmp_path, capsys, decimals, ahead_deg):
    t_s = np.arange(500) / 250
    yaw_deg = (ahead_deg + np.interp(t_s, (1, 1.04), (-5, 5))) % 360
    lines = (f"{t:.{decimals}f},{yaw},0" for t, yaw in zip(t_s, yaw_deg, strict=True))
    (table := tmp_path / "gaze.csv").write_text(
        "\n".join(["t_s,yaw_deg,pitch_deg", *lines]), encoding="utf-8"
    )
    assert run(table, tmp_path / "out.csv", capsys)[1][:, 2] == pytest.approx([10], abs=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t_s,yaw_deg\n0,1", "pitch_deg"),
        ("t_s,yaw_deg,pitch_deg\n", "no samples"),
        ("t_s,yaw_deg,pitch_deg\n0,0,0\n,0,0", "row 3, column t_s: the time is missing"),
        ("t_s,yaw_deg,pitch_deg\n0,0,0\n0.02,0,0\n0.01,0,0", "row 4, column t_s: time goes back"),
        ("t_s,yaw_deg,pitch_deg\n0,0,0\n11,0,0\n22,0,0", "is in seconds"),
        ("t_s,yaw_deg,pitch_deg\n0,1,\n0.02,2,", "column pitch_deg is empty"),
        ("t_s,yaw_deg,pitch_deg\n0,0,0\n0.02,-999,-999", "row 3, column yaw_deg: -999 is no angle"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, capsys, text, cause):
    (tmp_path / "gaze.csv").write_text(text, encoding="utf-8")
    assert main(["saccades", str(tmp_path / "gaze.csv"), "--out", str(tmp_path / "out.csv")]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()


def test_nothing_is_overwritten_unasked(tmp_path):
    text = "t_s,yaw_deg,pitch_deg\n0,0,0"
    table, out = tmp_path / "gaze.csv", tmp_path / "out.csv"
    for path in (table, out):
        path.write_text(text, encoding="utf-8")
    assert main(["saccades", str(table), "--out", str(out)]) == 1
    assert main(["saccades", str(table), "--out", str(table), "--force"]) == 2
    assert table.read_text(encoding="utf-8") == out.read_text(encoding="utf-8") == text


@settings(max_examples=60)
@given(st.lists(st.tuples(*[st.sampled_from(["", "0", "0.01", "0.02", "-3", "1e300", "x"])] * 3), max_size=8))
def test_any_table_gives_events_or_a_sentence(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any-gaze.csv"
    path.write_text("\n".join(["t_s,yaw_deg,pitch_deg", *map(",".join, rows)]), encoding="utf-8")
    try:
        assert eye_events(path).valid_s >= 0
    except PulseboothError as error:
        assert str(path) in str(error)

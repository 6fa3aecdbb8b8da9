"""An export takes any rig, overwrites nothing, leaves nothing half-made and needs little memory."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import pyxdf

from pulsebooth.pipeline.core.stream import StreamSpec
from pulsebooth.pipeline.export.formats import FORMATS, export
from pulsebooth.pipeline.interview.copies import copies
from pulsebooth.pipeline.interview.study import find_session
from tests.recording.takes import even_stamps, simulated, write_take
from tests.review.readers import pulsebooth
from tests.review.speech import sound_stream

SMALL = {"width": 64, "height": 48, "rate_hz": 10}


def listing(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize(
    ("stream", "seconds", "refused"),
    [
        ("nir", 1, ()),
        ("nir", 0.1, ()),
        ("thermal", 1, ("ddpm",)),
        ("oximeter", 1, ("video",)),
        ("audio", 1, ("ddpm",)),
        ("beacon", 9, ("ddpm", "video")),
        ("rgb", 0, ("ddpm", "video")),
        ("audio", 0, ("ddpm", "video")),
    ],
)
def test_a_rig_of_one_stream_exports_what_it_has(tmp_path, capsys, stream, seconds, refused):
    take = write_take(tmp_path / "take", {stream: simulated(stream, seconds, **SMALL)})

    for form in FORMATS:
        status = pulsebooth("export", take, "--format", form, "--out", tmp_path / form, "--json")
        result = json.loads(capsys.readouterr().out)
        if form in refused:
            assert (status, (tmp_path / form).exists()) == (1, False)
            assert "Export it as csv" in result["error"]
        else:
            assert status == 0, result
            assert sorted(listing(tmp_path / form)) == sorted(result["files"])


def test_another_programs_markers_stay_text(tmp_path):
    spec = StreamSpec.of_records("series", np.dtype([("marker", "<U64")]), None, {})
    markers = np.array([("=1+1",), ('naïve, "quoted"',)], spec.dtype)
    take = write_take(tmp_path / "take", {"task": (spec, even_stamps(2, 1), markers)})

    export(take, "csv", tmp_path / "out")
    export(take, "xdf", tmp_path / "out")

    assert pd.read_csv(tmp_path / "out/task.csv").marker.tolist() == ["'=1+1", 'naïve, "quoted"']
    assert pyxdf.load_xdf(tmp_path / "out/take.xdf")[0][0]["time_series"] == [["=1+1"], ['naïve, "quoted"']]


def test_nothing_is_overwritten_unasked(interview, tmp_path, capsys):
    (out := tmp_path / "out").mkdir()
    (out / "gaps.csv").write_text("mine")

    assert pulsebooth("export", interview, "--format", "csv", "--out", out) == 1
    assert "gaps.csv already exists. Choose another name, or add --force" in capsys.readouterr().err
    assert listing(out) == {"gaps.csv": b"mine"}
    assert pulsebooth("export", interview, "--format", "csv", "--out", out, "--force") == 0
    assert listing(out)["gaps.csv"].startswith(b"stream,")
    assert pulsebooth("export", interview, "--format", "video", "--out", interview / "audio", "--force") == 2
    assert pulsebooth("export", interview, "--format", "avi", "--out", out) == 2
    assert pulsebooth("export", interview, "--format", "xdf", "--out", out / "gaps.csv") == 1


def test_a_damaged_frame_fails_the_export_and_leaves_nothing(interview, tmp_path, capsys):
    video = bytearray((interview / "nir/0000.nut").read_bytes())
    video[len(video) // 2] ^= 0xFF
    (interview / "nir/0000.nut").write_bytes(video)

    assert pulsebooth("export", interview, "--format", "video", "--out", tmp_path / "new/out") == 1

    assert "of nir" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
    assert copies(find_session(interview)[0]) == []


def test_an_interrupted_export_leaves_nothing_and_a_killed_one_is_cleared_by_the_next(interview, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(interview, "video", out := tmp_path / "out", interrupt)
    assert not out.exists()

    (out / ".pulsebooth-partial-0/files").mkdir(parents=True)
    export(interview, "xdf", out)
    assert [path.suffix for path in out.iterdir()] == [".xdf"]


def test_an_export_is_noted_so_that_a_withdrawal_can_follow_it(interview, tmp_path):
    export(interview, "xdf", tmp_path / "out")

    assert [(copy.kind, copy.place) for copy in copies(find_session(interview)[0])] == [
        ("export", str(tmp_path / "out"))
    ]


def test_memory_does_not_grow_with_the_length_of_a_take(tmp_path):
    spec = StreamSpec.of_frames("camera", "Mono8", 320, 240, 2, {})
    peaks = []

    def watch(done, total):
        if not tracemalloc.is_tracing():
            tracemalloc.start()

    for seconds in (20, 100):
        frames = np.zeros((2 * seconds, *spec.shape), np.uint8)
        streams = {"cam": (spec, even_stamps(len(frames), 2), frames)}
        streams["audio"] = sound_stream(np.zeros((seconds * 48000, 2)), 48000)
        take = write_take(tmp_path / f"take-{seconds}", streams)
        for form in ("csv", "xdf", "ddpm"):
            export(take, form, tmp_path / f"out-{seconds}", watch)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()

    # The longer take has 15 MB more sound and 12 MB more pictures.
    assert max(np.subtract(peaks[3:], peaks[:3])) < 2e6

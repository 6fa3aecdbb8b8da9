"""The session report."""

import re

import numpy as np
import pytest

from pulsebooth.pipeline.core.stream import StreamSpec
from pulsebooth.pipeline.export.report import write_report
from pulsebooth.pipeline.interview.copies import copies
from pulsebooth.pipeline.interview.study import find_session
from pulsebooth.pipeline.signals.face.records import FACE
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE
from tests.recording.takes import even_stamps, simulated, write_take
from tests.review.readers import pulsebooth


def test_a_sessions_report_stands_alone_and_shows_text_as_text_and_no_label(interview, tmp_path):
    out = tmp_path / "report.html"
    assert pulsebooth("report", interview, "--out", out) == 0

    html = out.read_text(encoding="utf-8")
    words = re.sub(r"<style>.*</style>|<[^>]*>", " ", html, flags=re.DOTALL)
    assert "=&lt;b&gt;Tea &amp; &#34;cake&#34;?&lt;/b&gt; Ça va" in html
    assert re.search(r"rgb\s+225\s+15\s+1\s+0.53\s+not measured", words)
    assert re.search(r"2\.8\s+3\.7\s+70\s+7\d\s", words)
    assert "Declined" in words
    assert not re.search(r"\b(lie|truth|belief)\b", words, re.IGNORECASE)
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', html))
    assert pulsebooth("report", interview, "--out", out) == 1
    assert [copy.place for copy in copies(find_session(interview)[0])] == [str(out)]
    assert pulsebooth("report", interview, "--out", out, "--force") == 0
    assert [pulsebooth("report", interview) for _ in range(2)] == [0, 0]


def test_a_rig_test_gets_sync_residuals_and_the_camera_against_the_oximeter(tmp_path, capsys):
    streams = {
        name: simulated(name, 16, width=256, height=144, rate_hz=12)
        for name in ("rgb", "oximeter", "audio", "beacon")
    }
    take = write_take(tmp_path / "take", streams)

    assert pulsebooth("report", take) == 0

    assert capsys.readouterr().out.strip() == str(take / "derived/report.html")
    html = (take / "derived/report.html").read_text(encoding="utf-8")
    assert html.count("<img") == 2
    assert "Sync residuals" in html
    assert float(re.search(r"absolute error <b>([\d.]+) bpm", html)[1]) < 3


FIRST_FACE = np.dtype(FACE.descr[: FACE.names.index("quarter_rgb")])  # as release 0.1 stored it


@pytest.mark.parametrize(("record", "skin"), [(FACE, "quarter_rgb"), (FIRST_FACE, "skin_rgb")])
def test_a_nodding_head_gives_the_report_no_heart_rate(tmp_path, record, skin):
    stamps = even_stamps(40 * 30, 30)
    nod = np.sin(2 * np.pi * 66 / 60 * np.arange(len(stamps)) / 30)
    faces = np.zeros(len(stamps), record)
    spec = StreamSpec.of_records("live", record, 30, {"camera": "rgb"})
    noise = np.random.default_rng(0).normal(0, 0.001, faces[skin].shape)
    faces[skin] = [180, 130, 110] * (1 + noise + np.outer(nod, [0.0003, 0.001, 0.0005])[:, None])

    def compared(name, nod_px):
        faces["box"] = np.array([200, 100, 150, 180]) + np.outer(nod, [0, nod_px, 0, 0])
        streams = {
            "rgb": simulated("rgb", 40, width=64, height=48, rate_hz=1),
            "oximeter": simulated("oximeter", 40),
            LIVE_FACE: (spec, stamps, faces),
        }
        html = write_report(write_take(tmp_path / name, streams)).read_text(encoding="utf-8")
        return bool(re.search(r"absolute error <b>[\d.]+ bpm", html))

    assert compared("still", 0)
    assert not compared("nodding", 3)

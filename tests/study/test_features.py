import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.spatial.transform import Rotation

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.sheets import write_csv
from pulsebooth.pipeline.derive.face.track import track_take
from pulsebooth.pipeline.derive.features import proxies
from pulsebooth.pipeline.derive.features.extraction import SACCADE_ONSET, file_features, take_features
from pulsebooth.pipeline.derive.features.imported import read_imported
from pulsebooth.pipeline.derive.features.pulse import take_pulse_methods
from pulsebooth.pipeline.recording.take import open_take
from pulsebooth.pipeline.signals.face import topology
from tests.recording.takes import simulated, write_take

OPENFACE = "frame, face_id, timestamp, confidence, success, pose_Ry, AU12_r, AU12_c\n"
PY_FEAT = ",FaceRectX,FaceScore,Pitch,AU12,happiness,input,frame\n"


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    streams = {
        "rgb": simulated("rgb", 12, width=480, height=270, rate_hz=15),
        "oximeter": simulated("oximeter", 12),
    }
    return open_take(write_take(tmp_path_factory.mktemp("features") / "take", streams))


def test_a_take_gives_every_modality_for_each_frame_and_says_what_made_it(take):
    features = take_features(take)
    assert {name.split("_")[0][:2] for name in features.series} == {"po", "ga", "bl", "pu", "au"}
    assert np.isfinite(features.series["au12_proxy"]).mean() > 0.9
    assert np.nansum(features.series[SACCADE_ONSET]) > 0
    stored = pq.read_table(take.derived / "features.parquet")
    assert len(stored) == len(take.stream("rgb"))
    assert b"not FACS" in stored.field("au12_proxy").metadata[b"made_by"]
    assert stored["pulse_bpm"].null_count == 0  # even at the ends, which no window is centred on

    methods = take_pulse_methods(take).series
    assert {"oximeter", "default", "pos", "chrom", "poh10", "poh11"} <= set(methods)
    assert np.nanmean(features.series["pulse_bpm"]) == pytest.approx(np.nanmean(methods["oximeter"]), abs=4)


def test_a_file_put_in_a_takes_imports_adds_its_emotions(take):
    frames = range(0, len(take.stream("rgb")), 2)
    imported = take.path / "imports" / "fex.csv"
    imported.parent.mkdir()
    try:
        write_csv(imported, ["frame", "FaceScore", "Happy"], [(frame, 1, 0.5) for frame in frames])
        features = take_features(take)
        np.testing.assert_array_equal(features.series["emotion_happiness"][:4], [0.5, np.nan, 0.5, np.nan])
        assert features.made_by["emotion_happiness"] == "py-feat"
        assert pq.read_table(take.derived / "features.parquet")["emotion_happiness"].null_count > 0
        write_csv(imported, ["frame", "FaceScore", "Happy"], [(900, 1, 0.5)])
        with pytest.raises(PulseboothError, match="901 frames"):
            take_features(take)
    finally:
        imported.unlink()


@pytest.mark.parametrize(
    ("unit", "points", "upwards"),
    [
        ("au01", proxies.INNER_BROWS, 1),
        ("au02", proxies.OUTER_BROWS, 1),
        ("au04", proxies.BROW_HEADS, -1),
        ("au06", proxies.CHEEKS, 1),
        ("au09", proxies.NOSE_WINGS, 1),
        ("au12", topology.MOUTH_CORNERS, 1),
        ("au25", topology.INNER_LIPS[1:], -1),
    ],
)
def test_a_proxy_rises_with_its_action_in_any_pose_and_size(take, unit, points, upwards):
    rest = track_take(take).mesh[0].astype(float)
    acted = rest.copy()
    acted[points] -= upwards * 0.05 * topology.span_px(rest) * topology.head_axes(rest)[1]
    turned = 3 * Rotation.from_euler("xyz", [20, -30, 15], degrees=True).apply(acted)
    before, after, elsewhere = proxies.action_proxies(np.array([rest, acted, turned]))[f"{unit}_proxy"]
    assert after - before == pytest.approx(0.05, abs=0.015)
    assert elsewhere == pytest.approx(after)


def test_a_face_that_openface_doubts_is_unknown(tmp_path):
    (tmp_path / "a.csv").write_text(OPENFACE + "1, 0, 0, 0.98, 1, 0, 2, 1\n2, 0, 0.04, 0.5, 1, 0, 3, 1\n")
    np.testing.assert_array_equal(read_imported(tmp_path / "a.csv").series["au12_intensity"], [2, np.nan])


def test_openface_gives_degrees_and_nothing_where_it_lost_the_face(tmp_path):
    (tmp_path / "a.csv").write_text(OPENFACE + "1, 0, 0.0, .98, 1, 0.5, 2.5, 1\n2, 0, 0.04, 0, 0, 0, 0, 0\n")
    features = read_imported(tmp_path / "a.csv")
    np.testing.assert_allclose(features.series["pose_yaw_deg"], [-28.648, np.nan], atol=0.001)
    np.testing.assert_array_equal(features.series["au12_intensity"], [2.5, np.nan])
    assert features.made_by == {"pose_yaw_deg": "OpenFace", "au12_intensity": "OpenFace"}


def test_py_feat_gives_probabilities_at_the_videos_rate(tmp_path):
    (tmp_path / "a.csv").write_text(PY_FEAT + "0,9,0.99,3,0.5,0.25,a.mp4,0\n1,,,,,,a.mp4,5\n")
    features = read_imported(tmp_path / "a.csv", fps=25)
    assert features.t_s.tolist() == [0, 0.2]
    assert {name: values[0] for name, values in features.series.items()} == {
        "au12_probability": 0.5,
        "emotion_happiness": 0.25,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PY_FEAT + "0,9,0.99,3,0.5,0.25,a.mp4,0\n", "fps"),
        (OPENFACE + "1,0,0,1,1,0,0,0\n1,1,0,1,1,0,0,0\n", "several faces"),
        (OPENFACE + "1,0,0,1,1,0,0,0\n2,0,1e9,1,1,0,0,0\n", "times"),
        (OPENFACE, "no frames"),
    ],
)
def test_an_import_that_would_be_misread_is_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(PulseboothError, match=cause):
        read_imported(tmp_path / "a.csv")


def test_a_cache_is_made_again_only_when_damaged_or_out_of_date(tmp_path):
    def smile(value):
        (tmp_path / "a.csv").write_text(OPENFACE + f"1,0,0,1,1,0,{value},0\n")

    def read():
        return file_features(tmp_path / "a.csv", tmp_path / "cache").series["au12_intensity"][0]

    smile(1)
    assert read() == 1
    (cache,) = (tmp_path / "cache").iterdir()
    written = cache.stat()
    assert read() == 1
    assert (cache.stat().st_ino, cache.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
    cache.write_bytes(cache.read_bytes()[:100])
    assert read() == 1
    smile(2.5)
    assert read() == 2.5


def test_openfaces_own_file_is_read_whole(tmp_path, real_data):
    features = file_features(real_data / "features" / "openface_unchanged.csv.gz", tmp_path)
    assert sum(name.endswith("_intensity") for name in features.series) == 17
    angles = np.ma.masked_invalid([features.series["gaze_yaw_deg"], features.series["pose_yaw_deg"]])
    assert np.ma.corrcoef(angles)[0, 1] > 0

import cv2
import numpy as np
import pytest

from benchmarks.saccades.scenes import camera
from pulsebooth.pipeline.core.pictures import to_rgb
from pulsebooth.pipeline.signals.face.records import REGIONS, has_face
from pulsebooth.pipeline.signals.face.tracker import FaceTracker

SMALL = {"width": 640, "height": 360, "rate_hz": 30}


def track(pictures, pixel_format="RGB8", rate_hz=30, **options):
    tracker = FaceTracker(**options)
    return np.array([tracker.track(picture, pixel_format, n / rate_hz) for n, picture in enumerate(pictures)])


def centres(faces):
    return faces["box"][:, :2] + faces["box"][:, 2:] / 2


def moved(picture, x=0.0, y=0.0, degrees=0.0, scale=1.0):
    matrix = cv2.getRotationMatrix2D((320, 180), degrees, scale) + np.array([[0, 0, x], [0, 0, y]])
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


@pytest.fixture(scope="module")
def mosaic():
    return camera(**SMALL).sample(0)


@pytest.fixture(scope="module")
def portrait(mosaic):
    return to_rgb(mosaic, "BayerRG8")


def test_every_pixel_format_gives_the_same_skin_colour(mosaic, portrait):
    expected = track([portrait])["face_rgb"][0]
    assert expected[0] > expected[1] > expected[2]
    for pixel_format, image in {
        "BayerRG8": mosaic,
        "BayerGR8": mosaic[:, 1:-1],
        "BayerBG12": mosaic[1:-1, 1:-1].astype("<u2") << 4,
        "BGRa8": cv2.cvtColor(portrait, cv2.COLOR_RGB2BGRA),
    }.items():
        assert track([image], pixel_format)["face_rgb"][0] == pytest.approx(expected, abs=2), pixel_format
    mono = track([portrait[..., 1].astype("<u2") << 8], "Mono16")["face_rgb"][0]
    assert mono == pytest.approx([expected[1]] * 3, abs=8)


@pytest.mark.parametrize("options", [{"skin_tone": 0}, {"skin_tone": 1}, {"stream": "nir"}], ids=str)
def test_the_skin_shows_the_pulse_and_no_step_at_an_inference(options):
    device = camera(width=960, height=720, rate_hz=30, pulse_strength=3, **options)
    faces = track(map(device.sample, range(90)), device.spec.pixel_format)
    green = faces["skin_rgb"][..., 1].mean(axis=1)
    pulse = [device.scene.pulse(device.time_s(n)) for n in range(90)]

    assert faces["skin_share"].min() > 0.7
    assert np.corrcoef(green, pulse)[0, 1] < -0.85
    leftover = green - np.polyval(np.polyfit(pulse, green, 1), pulse)
    assert np.abs(np.diff(leftover)).max() < 0.005 * green.mean()


def test_regions_stay_on_their_skin_through_quick_movement_and_skipped_frames(portrait):
    steps = np.sin(np.array([0, 1, 2, 3, 6, 7, 8, 12, 13, 14, 15, 19, 20, 21]) / 5)
    faces = track([moved(portrait, 40 * s, 10 * s, 10 * s, 1 + 0.1 * s) for s in steps], rate_hz=15)
    assert faces["skin_rgb"] == pytest.approx(
        np.broadcast_to(faces["skin_rgb"][0], faces["skin_rgb"].shape), rel=0.02
    )
    assert faces["head_roll_deg"] - faces["head_roll_deg"][0] == pytest.approx(-10 * steps, abs=1.5)


def test_a_lamp_in_a_kept_out_box_never_reaches_the_skin_colour(portrait):
    x, y = track([portrait])["skin_outline"][0, REGIONS.index("left_forehead")].mean(axis=0).astype(int)
    lit = portrait.copy()
    lit[y - 2 : y + 2, x - 3 : x + 3] += 25

    def swing(keep_out):
        return np.ptp(track([portrait, lit] * 3, keep_out=keep_out)["skin_rgb"][:, 1, 1])

    assert swing([(x - 3, y - 2, 6, 4)]) < 0.15 < 0.6 < swing([])


def test_hair_over_the_forehead_is_not_skin(portrait):
    bare = track([portrait])[0]
    x, y = bare["skin_outline"][0].mean(axis=0).astype(int)
    fringe = cv2.rectangle(portrait.copy(), (x - 5, y - 30), (x + 5, y + 6), (40, 30, 25), -1)
    covered = track([fringe])[0]
    assert covered["skin_share"][0] < 0.8
    assert covered["skin_rgb"][0] == pytest.approx(bare["skin_rgb"][0], rel=0.06)


def test_the_subject_is_kept_when_a_larger_face_enters_and_stays(portrait):
    subject, other = moved(portrait, -150), moved(portrait, 160, scale=1.3)
    both = np.hstack([subject[:, :320], other[:, 320:]])
    other_alone = np.hstack([np.zeros_like(subject[:, :320]), other[:, 320:]])
    tracker = FaceTracker()
    pictures = [subject] * 3 + [both] * 12 + [other_alone] * 10 + [both] * 5
    faces = np.array([tracker.track(picture, "RGB8", n / 10) for n, picture in enumerate(pictures)])

    assert has_face(faces[:15]).all() and not has_face(faces[16:25]).any() and has_face(faces[-2:]).all()
    assert np.nanmax(centres(faces)[:, 0]) < 200
    tracker.choose_again()
    assert tracker.track(both, "RGB8", 3.0)["box"][0] > 320


def test_a_subject_who_comes_back_takes_over_from_a_visitor(portrait):
    subject, visitor = moved(portrait, -150), moved(portrait, 160)
    alone = np.hstack([np.zeros_like(subject[:, :320]), visitor[:, 320:]])
    both = np.hstack([subject[:, :320], visitor[:, 320:]])
    faces = track([subject] * 2 + [0 * subject] * 2 + [alone] * 3 + [both] * 8, rate_hz=4)
    assert centres(faces)[-3:, 0] == pytest.approx(centres(faces)[0, 0], abs=5)


def test_without_a_face_everything_is_unknown(portrait):
    empty = to_rgb(camera(face=False, **SMALL).sample(0), "BayerRG8")
    gone = [moved(portrait, 700), empty, 0 * empty, empty[:4, :4], empty[:30]]
    faces = track([portrait, portrait, *gone], rate_hz=5)
    assert has_face(faces[:2]).all()
    assert np.isnan(faces[2:].view("<f4")).all()


def test_a_face_that_slides_out_of_the_frame_is_followed_until_it_is_gone(portrait):
    faces = track([moved(portrait, 12 * n) for n in range(45)])
    assert centres(faces[:22])[:, 0] - centres(faces)[0, 0] == pytest.approx(12 * np.arange(22), abs=3)
    assert not has_face(faces[-5:]).any()

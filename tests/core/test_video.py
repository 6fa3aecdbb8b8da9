import subprocess

import av
import numpy as np
import pytest

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.video import VideoFile, upright


@pytest.mark.parametrize("name", ["clip.avi", "clip.mp4", "clip.mkv"])
def test_frames_keep_their_own_times_whatever_order_they_are_stored_in(tmp_path, name):
    make = "ffmpeg -v error -f lavfi -i testsrc=s=64x48:r=25:d=1 -c:v libx264 -bf 3 -pix_fmt yuv420p"
    subprocess.run([*make.split(), tmp_path / name], check=True)
    with VideoFile(tmp_path / name) as video:
        assert [t_s for t_s, _ in video.frames()] == pytest.approx(np.arange(25) / 25)


@pytest.mark.parametrize("name", ["clip.avi", "clip.mp4", "clip.mkv"])
def test_a_file_that_was_cut_short_is_refused_but_longer_sound_is_not(tmp_path, name):
    path = tmp_path / name
    make = "ffmpeg -v error -f lavfi -i testsrc=s=64x48:r=25:d=6 -f lavfi -i sine=d=9 -c:a ac3 -b:a 32k"
    subprocess.run([*make.split(), "-c:v", "mjpeg", "-movflags", "faststart", path], check=True)
    with VideoFile(path) as video:
        assert len(list(video.frames())) == 150
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with VideoFile(path) as video, pytest.raises(PulseboothError, match=r"cut short|cannot be read"):
        list(video.frames())


def made(path, *options):
    source = "ffmpeg -v error -f lavfi -i testsrc=s=64x48:r=30:d=2"
    subprocess.run([*source.split(), *options, path], check=True)
    return path


def times_s(path):
    with VideoFile(path) as video, VideoFile(path) as again:
        return [t_s for t_s, _ in video.frames()], again.keyframes_s()


def test_a_bare_stream_has_its_codecs_rate_or_is_refused(tmp_path):
    frames_s, keyframes_s = times_s(made(tmp_path / "clip.h264", "-g", "30"))
    assert frames_s == pytest.approx(np.arange(60) / 30) and keyframes_s == pytest.approx([0, 1])
    with pytest.raises(PulseboothError, match="how fast"):
        VideoFile(made(tmp_path / "clip.mjpeg"))


def test_the_clock_runs_on_through_files_that_were_joined(tmp_path):
    path = made(tmp_path / "clip.ts", "-c:v", "libx264", "-g", "30")
    path.write_bytes(2 * path.read_bytes())
    frames_s, keyframes_s = times_s(path)
    assert frames_s == pytest.approx(np.arange(120) / 30) and keyframes_s == pytest.approx([0, 1, 2, 3])


def test_a_cover_picture_is_not_the_video(tmp_path):
    cover = (
        "-f lavfi -i color=s=32x32:d=0.04 -map 1 -map 0 -c:v:0 mjpeg -c:v:1 libx264 -disposition:1 default"
    )
    assert len(times_s(made(tmp_path / "clip.mkv", *cover.split()))[0]) == 60


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_picture_is_turned_and_mirrored_as_a_player_shows_it(tmp_path, degrees, mirrored):
    with av.open(tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream("mpeg4", 30, width=16, height=16)
        stream.set_display_rotation(degrees, hflip=mirrored)
        container.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode()])
    picture = np.arange(6).reshape(2, 3)
    with VideoFile(tmp_path / "clip.mp4") as video:
        shown = upright(picture, next(video.frames())[1])
    assert shown.tolist() == np.rot90(picture, degrees // 90)[:, :: -1 if mirrored else 1].tolist()

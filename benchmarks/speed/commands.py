"""Commands that read video, each beside the bare codec doing the same decoding and encoding on every core."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av

from benchmarks.markdown import print_table
from benchmarks.pulse import peer
from benchmarks.speed.timing import command, cost_of
from pulsebooth.drivers.sim import Options, make_device
from pulsebooth.pipeline.core.pictures import to_rgb

_VIDEO_S = 60
_TAKE_S = 20


def _write_video(path: Path) -> None:
    camera = make_device(Options(stream="rgb", rate_hz=30))
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "libx264", 30, {"crf": "18", "preset": "veryfast"}, width=1920, height=1080
        )
        for count in range(30 * _VIDEO_S):
            picture = to_rgb(camera.sample(count), "BayerRG8")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode(None))


def _decode(path: Path) -> None:
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def _codec_s(decoded: list[Path], encoded: list[Path] = (), frames: int = 60) -> float:
    """The codecs' own time, spread over every core, to decode some files and to encode others as they are.

    Encoding is timed on the first frames, and scaled.
    """
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        seconds = cost_of(lambda: list(pool.map(_decode, decoded))).wall_s
    for path in encoded:
        with av.open(path) as container:
            source = container.streams.video[0].codec_context
            packets = [packet for packet in container.demux(video=0) if packet.size]
            pictures = [frame for packet in packets[:frames] for frame in packet.decode()]
            codec = av.CodecContext.create(source.name, "w")
            codec.width, codec.height, codec.pix_fmt = source.width, source.height, source.pix_fmt
            codec.time_base, codec.thread_count, codec.gop_size = pictures[0].time_base, 1, 1
        start_s = time.process_time()
        for picture in pictures:
            codec.encode(picture)
        seconds += (time.process_time() - start_s) * len(packets) / len(pictures) / os.process_cpu_count()
    return seconds


def report(folder: Path) -> None:
    rows = []

    def add(name: str, cost, codec_s: float) -> None:
        rows.append((name, cost.wall_s, cost.cpu_s / cost.wall_s, codec_s, cost.wall_s / codec_s))

    video = folder / "face.mp4"
    _write_video(video)
    decoding_s = _codec_s([video])
    add(
        f"`pulse`, {_VIDEO_S} s of 1080p30 H.264",
        command("pulse", video, "--out", folder / "hr.csv"),
        decoding_s,
    )
    if peer.available():
        add(f"{peer.NAME}, the same", cost_of(lambda: peer.rates([video])), decoding_s)
    add("`saccades`, the same", command("saccades", video, "--out", folder / "eyes.csv"), decoding_s)

    take = folder / "take"
    command("record", "--rig", "sim", "--no-live", "--seconds", _TAKE_S, "--out", take)
    cameras = [take / name / "0000.nut" for name in ("rgb", "nir")]
    command("verify", take)  # so that the files are in the page cache for both sides
    decoding_s = _codec_s(cameras)
    add(f"`verify`, {_TAKE_S} s of `sim`", command("verify", take), decoding_s)
    add(
        "`pulse`, the same",
        command("pulse", take, "--window", 10, "--out", folder / "t.csv"),
        _codec_s(cameras[:1]),
    )
    cost = command("export", take, "--format", "video", "--out", folder / "export")
    written = [path for path in (folder / "export").iterdir() if path.suffix == ".mkv"]
    add("`export --format video`, the same", cost, decoding_s + _codec_s([], written))
    shutil.rmtree(folder / "export")
    cost = command("archive", take)
    archived = [path.with_suffix(".mkv") for path in cameras]
    add("`archive`, the same", cost, decoding_s + _codec_s(archived, archived))
    print_table("Reading video", ["Command", "Seconds", "Cores busy", "Codec alone, s", "Ratio"], rows)

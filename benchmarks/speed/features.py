"""`features` beside the bare codec and the bare network, on a video and on a take.

It uses the networks in the models folder. Without any, it makes one of MobileNet's shape with random weights,
which is about as light as the lightest published one, so that it hides little of the other work.
"""

import itertools
import os
import shutil
import time
from pathlib import Path

import av
import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.markdown import print_table
from benchmarks.speed.timing import command
from pulsebooth.drivers.sim import Options, make_device
from pulsebooth.pipeline.core.pictures import to_rgb
from pulsebooth.pipeline.signals.learned import catalog
from pulsebooth.pipeline.signals.learned.networks import Network
from pulsebooth.pipeline.signals.models import models_folder
from tests.recording.takes import even_stamps, write_take

_SECONDS, _LOOP_S, _RATE_HZ = 60, 4, 30
_MEASURED_HZ = 10
_WIDTHS = (32, 64, 128, 128, 256, 256, *[512] * 6, 1024, 1024)


def _write_network(path: Path) -> None:
    random, nodes, weights = np.random.default_rng(0), [], []

    def add(kind: str, shape: tuple[int, ...] = (), **settings) -> None:
        inputs, name = [nodes[-1].output[0] if nodes else "input"], f"layer{len(nodes)}"
        if shape:
            values = random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape).astype("f4")
            weights.append(numpy_helper.from_array(values, f"{name}_weights"))
            inputs.append(weights[-1].name)
        nodes.append(helper.make_node(kind, inputs, [name], **settings))

    add("Conv", (_WIDTHS[0], 3, 3, 3), strides=[2, 2], pads=[1] * 4, kernel_shape=[3, 3])
    for given, made in itertools.pairwise(_WIDTHS):
        stride = 2 if made > given > _WIDTHS[0] else 1
        add("Conv", (given, 1, 3, 3), group=given, strides=[stride] * 2, pads=[1] * 4, kernel_shape=[3, 3])
        add("Conv", (made, given, 1, 1), kernel_shape=[1, 1])
        add("Relu")
    add("GlobalAveragePool")
    add("Flatten")
    add("Gemm", (10, _WIDTHS[-1]), transB=1)
    ends = (("input", (1, 3, 224, 224)), (nodes[-1].output[0], (1, 10)))
    given, made = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in ends)
    graph = helper.make_graph(nodes, path.stem, given, made, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)


def _write_inputs(video: Path, take: Path) -> None:
    """A few seconds, again and again."""
    camera = make_device(Options(stream="rgb", rate_hz=_RATE_HZ))
    loop, loops = [camera.sample(count) for count in range(_RATE_HZ * _LOOP_S)], _SECONDS // _LOOP_S
    write_take(take, {"rgb": (camera.spec, even_stamps(loops * len(loop), _RATE_HZ), loop * loops)})
    with av.open(video, "w") as container:
        options = {"crf": "18", "preset": "veryfast"}
        stream = container.add_stream("libx264", _RATE_HZ, options, width=1920, height=1080)
        pictures = (av.VideoFrame.from_ndarray(to_rgb(image, "BayerRG8"), "rgb24") for image in loop)
        packets = [
            packet for picture in itertools.chain(pictures, [None]) for packet in stream.encode(picture)
        ]
        for number, packet in itertools.product(range(loops), packets):
            again, shift = av.Packet(bytes(packet)), round(number * _LOOP_S / packet.time_base)
            again.pts, again.dts, again.time_base = packet.pts + shift, packet.dts + shift, packet.time_base
            again.is_keyframe, again.stream = packet.is_keyframe, stream
            container.mux(again)


def _decoding_s(path: Path, frames: int) -> float:
    """On one core, timed on one loop and scaled."""
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        start_s = time.process_time()
        timed = sum(1 for _ in itertools.islice(container.decode(video=0), _RATE_HZ * _LOOP_S))
        return (time.process_time() - start_s) * frames / timed


def _network_s(network: Network, runs: int) -> float:
    """On one core, timed on a few runs and scaled."""
    cv2.setNumThreads(1)
    blob, start_s = network._input(np.zeros((network.size, network.size, 3), np.float32)), time.process_time()
    for _ in range(20):
        network._run(blob)
    return (time.process_time() - start_s) * runs / 20


def report(folder: Path) -> None:
    usual = models_folder()
    os.environ["PULSEBOOTH_MODELS"] = str(shutil.copytree(usual, folder / "models"))
    catalog.model_file("svr").unlink(missing_ok=True)
    if not catalog.installed():
        _write_network(catalog.model_file("emotiefflib"))
    _write_inputs(video := folder / "face.mp4", take := folder / "take")
    measured = _SECONDS * _MEASURED_HZ
    networks_s = sum(_network_s(catalog.load(name), measured) for name in catalog.installed())

    def rows():
        # Each frame of a take stands alone, so only those that are measured need decoding.
        for name, path, codec_s in (
            ("H.264", video, _decoding_s(video, _SECONDS * _RATE_HZ)),
            ("A take", take, _decoding_s(take / "rgb" / "0000.nut", measured)),
        ):
            cost = command("features", path, "--out", folder / "features.csv", "--force")
            alone_s = (codec_s + networks_s) / os.process_cpu_count()
            busy = cost.cpu_s / cost.wall_s
            yield name, cost.wall_s, busy, alone_s, cost.wall_s / alone_s, cost.cpu_s / (codec_s + networks_s)

    header = ["Input", "Seconds", "Cores busy", "Codec and network alone, s", "Ratio", "Ratio of CPU time"]
    print_table(f"`features` with {', '.join(catalog.installed())}, {_SECONDS} s of 1080p30", header, rows())
    os.environ["PULSEBOOTH_MODELS"] = str(usual)

"""The whole workstation at full rate with its window open, and how soon it starts."""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.markdown import print_table
from benchmarks.speed.timing import command
from pulsebooth.app.engine import window_child
from pulsebooth.app.engine.engine import Engine
from pulsebooth.app.engine.rig_test import wait_until_settled
from pulsebooth.app.engine.workstation import show_window
from pulsebooth.drivers.sim import replay
from pulsebooth.pipeline.core.clock import host_ns
from pulsebooth.pipeline.core.files import home
from pulsebooth.pipeline.recording.take import Take, open_take
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE, LIVE_PULSE

_PROBE = "benchmarks.speed.probe:run"
_PROBED_DEMO = f"""
from pulsebooth.app.cli import main
from pulsebooth.app.engine import window_child
window_child.ENTRY = {_PROBE!r}
main(["demo"])
"""


def _noted(kind: str) -> np.ndarray:
    """(since, until) in host nanoseconds of what the probe noted."""
    path = home() / "probe.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return np.array([note[1:] for note in map(json.loads, lines) if note[0] == kind]).reshape(-1, 2)


def _usage(engine: Engine) -> dict[str, tuple[float, float]]:
    """Processor seconds so far, and megabytes of memory other than rings, of each process."""
    names = {child.pid: child.name for child in engine.children()} | {psutil.Process().pid: "engine"}
    usage = {}
    for process in (psutil.Process(), *psutil.Process().children()):
        if "resource_tracker" not in process.cmdline()[-1]:
            memory = process.memory_info()
            usage[names.get(process.pid, "window")] = (
                sum(process.cpu_times()[:2]),
                (memory.rss - memory.shared) / 1e6,
            )
    return usage


def _live_error_bpm(take: Take) -> np.ndarray:
    device, pulse = take.stream("rgb").spec.device, take.stream(LIVE_PULSE)
    scene, origin_s = replay(device).scene, take.time_of(device["origin_host_ns"])
    errors = np.abs(pulse.records["hr_bpm"] - [scene.heart_rate_bpm(t_s - origin_s, 1) for t_s in pulse.t_s])
    return errors[np.isfinite(errors)] if np.isfinite(errors).any() else np.array([np.nan])


def report(folder: Path, seconds: float) -> None:
    with Engine() as engine:
        engine.load_rig("sim")
        window_child.ENTRY = _PROBE
        window = threading.Thread(target=show_window, args=(engine,))
        window.start()
        state = wait_until_settled(engine)
        engine.wait_for(lambda _: len(_noted("frame")), 60)
        engine.start_rig_test(folder / "take", seconds)
        start_ns, first, fullest = host_ns(), _usage(engine), 0.0
        while (left_s := seconds - (host_ns() - start_ns) / 1e9) > 0:
            fullest = max(fullest, engine.state().buffer_share)
            time.sleep(min(left_s, 0.5))
        last, stop_ns = _usage(engine), host_ns()
        engine.stop_take()
        engine.wait_for(lambda state: not state.recording, 60)
        stop_s = (host_ns() - stop_ns) / 1e9
        engine.wait_for(lambda state: state.take.phase == "done", 60)
        aligned_s = (host_ns() - stop_ns) / 1e9
        (home() / "close").touch()
        window.join()

    take = open_take(folder / "take")
    frames, clicks = (n[(n[:, 0] > start_ns) & (n[:, 1] < stop_ns)] for n in map(_noted, ("frame", "click")))
    age_ms, click_ms = np.diff(frames).ravel() / 1e6, np.diff(clicks).ravel() / 1e6
    rgb, errors = take.stream("rgb"), _live_error_bpm(take)
    size = sum(path.stat().st_size for path in take.path.glob("*/*.nut"))
    rows = {
        "Frames stored by each camera": f"{len(rgb)}, {len(take.stream('nir'))}",
        "Samples lost, all streams": sum(stream.lost for stream in take.streams.values()),
        "Size, of raw": size / (2 * len(rgb) * rgb.spec.sample_bytes),
        "Fullest buffer": f"{fullest:.0%}",
        "Frames analysed live": f"{len(take.stream(LIVE_FACE)) / len(rgb):.1%}",
        "Live heart rate against the truth, bpm: mean, worst": f"{errors.mean():.2f}, {errors.max():.2f}",
        "Previews a second": len(frames) / seconds,
        "Camera to screen, ms: median, 95 %": "{:.0f}, {:.0f}".format(*np.percentile(age_ms, [50, 95])),
        "Click to answer, ms: median, 95 %, worst": "{:.0f}, {:.0f}, {:.0f}".format(
            *np.percentile(click_ms, [50, 95, 100])
        ),
        "Stop to saved, to aligned, s": f"{stop_s:.1f}, {aligned_s:.1f}",
        "Rings, MB": f"{sum(stream.ring.size for stream in state.streams.values()) / 1e6:.0f}",
    }
    print_table(f"Full rig, window and live analysis, {seconds:g} s", ["Measure", "Result"], rows.items())
    usage = [(n, (last[n][0] - first[n][0]) / seconds, round(first[n][1]), round(last[n][1])) for n in first]
    usage.append(("all", *map(sum, list(zip(*usage, strict=True))[1:])))
    print_table("Its processes", ["Process", "Cores", "MB at the start", "MB at the end"], usage)


def report_start(folder: Path) -> None:
    def demo_s() -> float:
        for name in ("close", "probe.jsonl"):
            (home() / name).unlink(missing_ok=True)
        start_ns = host_ns()
        with subprocess.Popen([sys.executable, "-c", _PROBED_DEMO]) as demo:
            while demo.poll() is None and not len(_noted("frame")):
                time.sleep(0.1)
            (home() / "close").touch()
        return (_noted("frame")[0, 1] - start_ns) / 1e9

    rows = [
        ("`--help`", float(np.median([command("--help").wall_s for _ in range(5)]))),
        ("`demo`, to the first picture", float(np.median([demo_s() for _ in range(5)]))),
    ]
    print_table("Start (median of five)", ["Command", "Seconds"], rows)

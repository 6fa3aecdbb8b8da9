"""Checks that every kind of device gets: it runs, at its rate, without loss, on locked settings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from pulsebooth.app.preflight.findings import Finding, from_message, judged
from pulsebooth.app.station import StreamState
from pulsebooth.pipeline.core.stream import StreamSpec

RATE_SHARE = 0.95
THERMAL_RATE_SHARE = 0.85  # Those sold as 9 fps run a little under it, and a few frames make a rough measure.

_CAMERA_REMEDY = "Shorten its exposure, give it its own USB 3 controller, and close other programs."
_OTHER_REMEDY = "Check its cable, plug it straight into the computer, and close other programs."


def check_stream(name: str, before: StreamState, after: StreamState) -> Iterator[Finding]:
    """Judge one stream by its states at the start and at the end of the watch."""
    if after.status != "running" or not after.ring:
        message = after.problem or f"{name} has not started. Wait a moment, or plug it in again."
        yield from_message("problem", name, "running", message)
        return
    spec = after.ring.spec
    yield Finding("ok", name, "running", f"{describe_stream(spec)}.")
    remedy = _CAMERA_REMEDY if spec.kind == "camera" else _OTHER_REMEDY
    if spec.rate_hz:
        rate_hz = after.rate_hz or 0
        share = THERMAL_RATE_SHARE if spec.kind == "thermal" else RATE_SHARE
        scale, decimals = (spec.shape[0], 0) if spec.kind == "audio" else (1, 1)
        unit = "frames" if spec.pixel_format else "samples"
        text = f"Delivers {rate_hz * scale:.{decimals}f} of {spec.rate_hz * scale:.5g} {unit} a second."
        yield judged(name, "rate", text, rate_hz >= share * spec.rate_hz, remedy)
        if (lost := after.lost - before.lost) > 0:
            yield Finding("problem", name, "losses", f"Lost {lost} samples during the check.", remedy)
    if automatic := spec.device.get("automatic"):
        yield Finding(
            "problem",
            name,
            "automatic",
            f"Automatic {' and '.join(automatic)} is still on, which drowns the pulse in the skin.",
            "Switch it off in the camera maker's own program, or use a camera that can be locked.",
        )
    for warning in spec.device.get("warnings", ()):
        yield from_message("warning", name, "device", warning)


def check_usb(specs: Mapping[str, StreamSpec]) -> Iterator[Finding]:
    sharing = defaultdict(list)
    for name, spec in specs.items():
        if controller := spec.device.get("usb_controller"):
            sharing[controller].append(name)
    for first, *others in sharing.values():
        if others:
            text = f"Shares one USB controller with {' and '.join(others)}, which can stall both."
            yield Finding("warning", first, "usb", text, "Move one to another controller or a USB 3 card.")


def stand_ins(rig_settings: Mapping[str, Mapping[str, object]]) -> list[str]:
    """The streams that are simulated or replayed."""
    return [name for name, keys in rig_settings.items() if keys["driver"] in ("sim", "video")]


def check_stand_ins(
    rig_settings: Mapping[str, Mapping[str, object]], *, real_subject: bool = False
) -> Iterator[Finding]:
    """In an interview, or beside real devices, a simulated or replayed stream would pass for real."""
    unreal = stand_ins(rig_settings)
    if unreal and real_subject:
        text = f"Simulated or replayed, so not this subject's: {', '.join(unreal)}."
        yield Finding(
            "problem", "rig", "real", text, "Open the real rig on the Rig page, or run a rehearsal."
        )
    elif len(unreal) < len(rig_settings):
        for name in unreal:
            text = "This stream is simulated or replayed, while others are real."
            yield Finding("warning", name, "real", text, "Remove it from the rig before an interview.")


def describe_stream(spec: StreamSpec) -> str:
    parts = [spec.device.get("model") or spec.kind.capitalize()]
    if spec.pixel_format:
        parts.append(f"{spec.shape[1]}×{spec.shape[0]} {spec.pixel_format}")
    elif spec.kind == "audio":
        parts.append("1 channel" if spec.shape[1] == 1 else f"{spec.shape[1]} channels")
    elif protocol := spec.device.get("protocol"):
        parts.append(f"{protocol} protocol")
    return ", ".join(parts)

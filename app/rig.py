"""Rig files: which driver and settings each stream has."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pulsebooth.app.rigs import BUILT_IN_RIGS, built_in_rig_names
from pulsebooth.drivers.catalog import DRIVERS, load_driver
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.source import Source, SourceContext
from pulsebooth.pipeline.core.stream import STREAM_NAME
from pulsebooth.pipeline.core.validation import Settings, read_toml, validate

MAX_STREAMS = 32
# Names that takes and exports use themselves, and those that Windows forbids.
_RESERVED = r"tables|derived|events|gaps|answers|turns|live_.*|con|prn|aux|nul|(com|lpt)\d"


@dataclass(frozen=True, slots=True)
class StreamConfig:
    driver: str
    options: Settings

    def make_source(self, context: SourceContext) -> Source:
        source: Source = load_driver(self.driver).make_source(self.options, context)
        return source

    def adjusted(self, settings: dict[str, Any]) -> StreamConfig:
        values = self.options.model_dump(exclude_unset=True) | settings
        return StreamConfig(self.driver, validate(type(self.options), values, "The new setting"))


@dataclass(frozen=True, slots=True)
class Rig:
    name: str  # a built-in name, or the path of its file
    streams: dict[str, StreamConfig]

    def settings(self) -> dict[str, dict[str, Any]]:
        """The `streams` table of a rig file that gives this rig."""
        return {
            name: {"driver": config.driver, **config.options.model_dump(mode="json", exclude_unset=True)}
            for name, config in self.streams.items()
        }


class _RigFile(Settings):
    streams: dict[str, dict[str, Any]]


def load_rig(name: str) -> Rig:
    """Read a built-in rig or a rig file."""
    built_in = name in built_in_rig_names()
    path = BUILT_IN_RIGS / f"{name}.toml" if built_in else Path(name).absolute()
    if not path.is_file():
        raise PulseboothError(
            f"There is no rig {name}. Give a rig file, or one of: {', '.join(built_in_rig_names())}."
        )
    streams = validate(_RigFile, read_toml(path), str(path)).streams
    return make_rig(name if built_in else str(path), streams, path.parent)


def make_rig(name: str, streams: dict[str, dict[str, Any]], folder: Path) -> Rig:
    """Check every stream's settings. Paths in them are relative to `folder`."""
    if not 1 <= len(streams) <= MAX_STREAMS:
        raise PulseboothError(f"{name} must have 1 to {MAX_STREAMS} [streams.NAME] tables.")
    return Rig(name, {stream: _stream_config(name, stream, keys, folder) for stream, keys in streams.items()})


def _stream_config(rig: str, stream: str, keys: dict[str, Any], folder: Path) -> StreamConfig:
    where = f"{rig}, [streams.{stream}]"
    if not re.fullmatch(STREAM_NAME, stream) or re.fullmatch(_RESERVED, stream):
        raise PulseboothError(
            f"{where}: a stream's name becomes a folder's. Use up to 40 lower-case letters, digits, - and _, "
            "starting with a letter, and none of "
            "tables, derived, events, gaps, answers, turns, aux or live_…"
        )
    driver = str(keys.get("driver", "")).strip().lower()
    if driver not in DRIVERS:
        raise PulseboothError(f"{where}: driver is {driver or 'missing'}. Use one of: {', '.join(DRIVERS)}.")
    options = validate(load_driver(driver).Options, {k: v for k, v in keys.items() if k != "driver"}, where)
    paths = {key: folder / value.expanduser() for key, value in options if isinstance(value, Path)}
    return StreamConfig(driver, options.model_copy(update=paths))

"""Settings that people type: strict models, and errors that name the key."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from pulsebooth.pipeline.core.errors import PulseboothError

MAX_TOML_BYTES = 4_000_000


class Settings(BaseModel):
    """A frozen model that refuses unknown keys, so that a typo cannot pass for a default."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


def validate[Model: BaseModel](model: type[Model], values: object, where: str) -> Model:
    """Build `model`, or list everything that is wrong with `values`, which came from `where`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            text = fault["msg"].removeprefix("Value error, ").rstrip(".")
            if fault["type"] == "extra_forbidden":
                text = "no such setting"
                if len(fault["loc"]) == 1:
                    text += f" (known: {', '.join(model.model_fields)})"
            faults.append(f"{key}: {text}" if key else text)
        raise PulseboothError(f"{where}: {'; '.join(faults)}. Correct it and try again.") from None


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_TOML_BYTES:
        raise PulseboothError(f"{path} is over {MAX_TOML_BYTES // 10**6} MB, so it is not a settings file.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise PulseboothError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise PulseboothError(
            f"{path} is not TOML: {error}. Put text in straight quotes, Windows paths in 'single' ones."
        ) from None

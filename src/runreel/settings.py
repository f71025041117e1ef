"""Where settings come from: the environment and the nearest `runreel.toml`.

Each package declares the struct for its own table, with `forbid_unknown_fields`, and reads it with `section`.
"""

import ipaddress
import os
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from runreel.model import RunreelError

T = TypeVar("T")

FILE_NAME = "runreel.toml"
DEFAULT_URL = "http://127.0.0.1:4318"


def server_url() -> str:
    return (os.environ.get("RUNREEL_URL") or DEFAULT_URL).strip().rstrip("/")


def api_key() -> str | None:
    return os.environ.get("RUNREEL_API_KEY", "").strip() or None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def state_folder() -> Path:
    """The folder for what belongs to this user and machine, such as the spool. It may not exist yet."""
    if chosen := os.environ.get("RUNREEL_HOME"):
        return Path(chosen)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "runreel"


def settings_file(folder: Path | None = None) -> Path | None:
    """`RUNREEL_CONFIG`, or the first `runreel.toml` from `folder`, by default the current one, upwards."""
    if chosen := os.environ.get("RUNREEL_CONFIG"):
        return Path(chosen)
    here = (folder or Path.cwd()).absolute()
    return next((path for above in (here, *here.parents) if (path := above / FILE_NAME).is_file()), None)


def section(name: str, kind: type[T], folder: Path | None = None) -> T:
    """Read the table `[name]` as `kind`. A missing file or table gives the defaults."""
    path = settings_file(folder)
    try:
        tables: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        return msgspec.convert(tables.get(name, {}), kind)
    except msgspec.ValidationError as error:
        raise RunreelError(f"{path}: in [{name}]: {error}") from None
    except (OSError, ValueError) as error:
        raise RunreelError(f"{path} cannot be read as UTF-8 TOML: {error}") from None

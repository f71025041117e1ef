"""`[monitoring]` in the server's own runreel.toml: the only source of code that rules and alerts may run."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from runreel import settings


class MonitoringSettings(Struct, forbid_unknown_fields=True):
    evaluators: list[str] = []
    """Each as `module:function`."""
    commands: dict[str, Annotated[list[str], Meta(min_length=1)]] = {}
    command_minutes: Annotated[float, Meta(gt=0)] = 60


def monitoring_settings() -> MonitoringSettings:
    return settings.section("monitoring", MonitoringSettings)


def home() -> Path:
    file = settings.settings_file()
    return file.absolute().parent if file else Path.cwd()

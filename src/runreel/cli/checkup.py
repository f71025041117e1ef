"""Check this machine's set-up, and the server's as far as it shows from here."""

import os
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from runreel import settings
from runreel.client import Client
from runreel.client.operations import status
from runreel.conventions import Pricing
from runreel.masking import Masker
from runreel.masking.key import key_check
from runreel.model import RunreelError
from runreel.sdk.export import spool

CLOCKS_APART = 30  # seconds
LONG_LAG = 10
LITTLE_ROOM = 1 << 30

_TRY_LANDLOCK = (
    "import pathlib, sys; from runreel.replay.sandbox import landlock, libc, system_calls; "
    "libc.gain_no_privileges(); landlock.restrict(pathlib.Path('.')); sys.exit(not system_calls.machine())"
)


class Check(Struct):
    name: str
    result: Literal["ok", "warning", "failed"]
    message: str


def this_machine() -> Iterator[Check]:
    try:
        Masker.from_settings()
        Pricing.from_settings()
        yield Check("settings", "ok", str(settings.settings_file() or "No runreel.toml; the defaults apply."))
    except RunreelError as error:
        yield Check("settings", "failed", str(error))
    yield _spool()
    if subprocess.run([sys.executable, "-c", _TRY_LANDLOCK], capture_output=True).returncode:
        weaker = (
            "This system lacks Landlock or seccomp, so a replay is held less firmly. Replay on Linux 5.13+."
        )
        yield Check("sandbox", "warning", weaker)
    else:
        yield Check("sandbox", "ok", "The kernel can confine a replay.")


def the_server(client: Client) -> Iterator[Check]:
    try:
        found = status(client)
    except RunreelError as error:
        yield Check("server", "failed", str(error))
        return
    store = f"a shared store with {found.servers} up" if found.shared else "an embedded store"
    yield Check("server", "ok", f"Runreel {found.version} at {client.url}, on {store}.")
    apart = abs((found.time - datetime.now(UTC)).total_seconds())
    troubles = {
        "version": found.version != version("runreel")
        and f"This is Runreel {version('runreel')}. Install the server's version.",
        "tls": not (
            client.url.startswith("https") or settings.is_loopback(urlsplit(client.url).hostname or "")
        )
        and "Keys and runs cross the network in the clear. Put a TLS proxy before the server.",
        "masking key": found.masking_key != key_check()
        and "This machine's is not the server's. Runs sent from here will not be found, or erased, "
        "by a real phone number or name. Set the same RUNREEL_MASKING_KEY on both.",
        "clock": apart > CLOCKS_APART
        and f"This machine's is {apart:.0f} s from the server's, which shifts its runs in lists. Use NTP.",
        "lists": found.lag_seconds > LONG_LAG
        and f"They are {found.lag_seconds:.0f} s behind. If that lasts, read the log or add a server.",
        "disk": found.free_bytes < LITTLE_ROOM
        and f"The server has {found.free_bytes >> 20} MiB left. Add room, or shorten `runreel retention`.",
        "servers": not found.settings_agree
        and "Their [masking] or [prices] differ. Give all the same runreel.toml.",
    }
    yield from (Check(name, "warning", message) for name, message in troubles.items() if message)


def _spool() -> Check:
    folder = Path(os.environ.get("RUNREEL_SPOOL") or spool.default_folder())
    waiting, refused = (len(list(folder.rglob(f"*{suffix}"))) for suffix in (spool.WAITING, spool.REFUSED))
    if waiting or refused:
        return Check(
            "spool",
            "warning",
            f"{folder} holds {waiting} unsent and {refused} refused batches. "
            "The application sends the unsent when it next reaches the server.",
        )
    return Check("spool", "ok", "No batch waits to be sent.")

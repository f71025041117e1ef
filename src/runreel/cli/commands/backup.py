"""Back up a running server, restore a backup, or move a data folder to a cluster."""

from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from runreel.cli.administering import Json, local_time, report
from runreel.cli.saving import save
from runreel.client import Client, operations
from runreel.model import RunreelError

if TYPE_CHECKING:
    from runreel.store.restoring import Filled

app = App(help=__doc__)


@app.command
def create(file: Path, *, json: Json = False) -> None:
    """Write every project's runs and the catalog of the server at RUNREEL_URL to FILE, as an owner."""
    with Client() as client:
        size = save(file, operations.backup(client))
        status = operations.status(client)
    lines = [
        f"Wrote {file} ({size:,} bytes, {'encrypted' if status.encrypted else 'not encrypted'}).",
        f"  The masking key is not in it. Keep that apart; its check is {status.masking_key}.",
        "  Erasure and expiry do not reach this file. Delete it within your term for content.",
    ]
    result = {
        "path": str(file),
        "bytes": size,
        "encrypted": status.encrypted,
        "masking_key": status.masking_key,
    }
    report(result, json, "\n".join(lines))


@app.command
def restore(
    file: Path,
    *,
    data: Path | None = None,
    catalog: str | None = None,
    clickhouse: str | None = None,
    erasures_from: str | None = None,
    no_later_erasures: bool = False,
    json: Json = False,
) -> None:
    """Fill a new data folder, or new databases, from the backup FILE.

    Parameters
    ----------
    data
        The data folder, as for `runreel serve`.
    catalog
        The postgresql:// URL of an empty database. By default RUNREEL_CATALOG_URL, or the data folder.
    clickhouse
        The URL of an empty database. By default RUNREEL_CLICKHOUSE_URL, or the data folder.
    erasures_from
        The old data folder, its catalog's URL or a newer backup. What it erased, held or shut out stays so.
    no_later_erasures
        Restore without --erasures-from. Runs that were erased after the backup come back.
    """
    from runreel.server.auth.options import catalog_url
    from runreel.server.serving import default_folder
    from runreel.store import restoring
    from runreel.store.deployment import placement_of

    if not erasures_from and not no_later_erasures:
        raise RunreelError(
            "A backup cannot know what was erased after it, and brings that back. Nothing was restored.\n"
            "  Give --erasures-from with the old data folder, its catalog's URL or a newer backup.\n"
            "  If none is left, or nothing was erased since, give --no-later-erasures."
        )
    url = catalog_url(catalog)
    target = restoring.Target(data or default_folder(), url, placement_of(clickhouse, url))
    filled = restoring.restore(file, target, erasures_from or None)
    since = (
        "Runs erased since then are back, whoever was shut out can get in, and later holds are gone."
        if filled.erased_again is None
        else f"Later erasures ({filled.erased_again:,}), holds, revoked keys and disabled users still stand."
    )
    lines = [
        f"Restored {_counted(filled)}, as of {local_time(filled.made_at)}.",
        f"  {since}",
        "  Users, passwords and terms are as they were then. A server purges what is past those terms.",
    ]
    report(filled, json, "\n".join(lines + _about_the_keys(filled)))


@app.command
def move(
    *,
    data: Path | None = None,
    catalog: str | None = None,
    clickhouse: str | None = None,
    from_catalog: str | None = None,
    json: Json = False,
) -> None:
    """Copy a stopped server's runs and catalog to ClickHouse and PostgreSQL. The folder is left as it is.

    Parameters
    ----------
    data
        The data folder. By default, `data` in Runreel's state folder.
    catalog
        The postgresql:// URL of an empty database. By default RUNREEL_CATALOG_URL.
    clickhouse
        The URL of an empty database. By default RUNREEL_CLICKHOUSE_URL.
    from_catalog
        The URL of the catalog that the folder was served with, if that was not its own file.
    """
    from runreel.server.auth.options import catalog_url
    from runreel.server.serving import default_folder
    from runreel.store import restoring
    from runreel.store.deployment import placement_of

    url, folder = catalog_url(catalog), data or default_folder()
    if not (placement := placement_of(clickhouse, url)) or not url:
        raise RunreelError("Say where to move it, with --clickhouse URL and --catalog URL.")
    filled = restoring.move(folder, from_catalog, url, placement)
    lines = [
        f"Moved {_counted(filled)} to {placement}, and counted them there.",
        f"  Start the servers with both URLs. Then delete {folder}: erasure and expiry no longer reach it.",
    ]
    report(filled, json, "\n".join(lines + _about_the_keys(filled)))


def _counted(filled: "Filled") -> str:
    totals = filled.totals
    return f"{totals.runs:,} runs with {totals.spans:,} spans and {totals.scores:,} scores, and the catalog"


def _about_the_keys(filled: "Filled") -> list[str]:
    if filled.masking_key_matches:
        lines = [
            "  The runs were masked with this machine's key. Each server needs it as RUNREEL_MASKING_KEY."
        ]
    else:
        lines = [
            "  The runs were masked with another key than this machine's. Set it as RUNREEL_MASKING_KEY,",
            "  or search and erasure by a real phone number or name will miss them.",
        ]
    if filled.decrypted:
        lines.append(
            "  The data is not encrypted there, unless ClickHouse's disks are. Unset the encryption key."
        )
    return lines

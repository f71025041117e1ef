"""Fill an empty store from a backup or from a data folder.

Until the catalog's one transaction ends the work, the store is marked as being filled: no server starts on
it, and a second try begins afresh.
"""

import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from runreel.masking.key import key_check
from runreel.model import RunreelError
from runreel.store import clock, schema
from runreel.store.aftermath import Aftermath, erase_again, erasures
from runreel.store.archive import Archive, Piece
from runreel.store.backup import telemetry
from runreel.store.catalog import Catalog, copying, servers
from runreel.store.catalog.audit import Actor, record
from runreel.store.catalog.database import FILE
from runreel.store.deployment import OWNER_MARK, open_shared
from runreel.store.embedded import Embedded
from runreel.store.engine import Engine
from runreel.store.folder import VERSION_FILE, DataFolder
from runreel.store.indexer import stored_mark
from runreel.store.migrations import steps_after
from runreel.store.placement import Placement

_OPERATOR = Actor("runreel:operator")
_TOTALS = (
    "SELECT (SELECT count() FROM runs FINAL) AS runs, (SELECT count() FROM spans FINAL) AS spans, "
    "(SELECT count() FROM logs FINAL) AS logs, (SELECT count() FROM scores) AS scores, "
    "(SELECT count() FROM contents FINAL) + (SELECT count() FROM blobs FINAL) AS contents"
)


class Target(Struct):
    folder: Path
    catalog: str | None = None
    placement: Placement | None = None


class Totals(Struct):
    runs: int
    spans: int
    logs: int
    scores: int
    contents: int


class Filled(Struct):
    totals: Totals
    masking_key_matches: bool
    """Whether this machine has the key that the data was masked with."""
    decrypted: bool
    """Whether encrypted data went to a ClickHouse server, which Runreel's key does not cover."""
    made_at: datetime | None = None
    erased_again: int | None = None
    """Runs that were erased after the backup. None if that is not known."""


def restore(file: Path, target: Target, erasures_from: str | None = None) -> Filled:
    """`erasures_from` is a newer backup, data folder or catalog URL, whose `Aftermath` is applied."""
    with (
        Archive(file) as archive,
        tempfile.TemporaryDirectory(prefix="runreel-restore-") as passing,
        closing(DataFolder(Path(passing) if target.placement else target.folder)) as folder,
    ):
        manifest = archive.manifest
        later = None if erasures_from is None else _aftermath(erasures_from, folder.inserts)
        with _catalog_in(archive, folder.inserts) as source, _emptied(target, folder, "restore") as opened:
            engine, catalog = opened
            _load(engine, _upgraded(archive.pieces(catalog=False), manifest.schema))
            again = erase_again(engine, later.erasures if later else {})
            erase_again(engine, erasures(source))  # those that were logged while the backup began
            with catalog.write():
                _finish(engine, source, catalog, target, manifest.masking_key)
                (later or Aftermath()).apply(catalog)
                record(catalog, _OPERATOR, None, "backup.restore", made_at=manifest.made_at)
                for project, ids in again.items():
                    record(
                        catalog, _OPERATOR, project, "erase", by="restore", runs=len(ids), traces=sorted(ids)
                    )
            count = None if later is None else sum(map(len, again.values()))
            same_key, decrypted = (
                manifest.masking_key == key_check(),
                bool(manifest.salt and target.placement),
            )
            return Filled(_totals(engine), same_key, decrypted, manifest.made_at, count)


def move(origin: Path, own_catalog: str | None, catalog_url: str, placement: Placement) -> Filled:
    """Copy a stopped server's folder to ClickHouse and PostgreSQL. `own_catalog` is where its catalog is."""
    if not (origin.expanduser() / VERSION_FILE).exists():
        raise RunreelError(f"{origin} is not a data folder. Give the server's own --data.")
    with ExitStack() as stack:
        folder = stack.enter_context(closing(DataFolder(origin)))
        if not own_catalog and not (folder.path / FILE).exists():
            raise RunreelError(f"{origin} holds no catalog. Give the one that it used as --from-catalog.")
        source = stack.enter_context(Catalog(folder.path, own_catalog))
        old = stack.enter_context(closing(Embedded(folder)))
        target = Target(folder.path, catalog_url, placement)
        key = servers.facts(source).get("masking_key", "")
        engine, catalog = stack.enter_context(_emptied(target, folder, "move"))
        _load(engine, telemetry(old, stored_mark(old)))
        if (totals := _totals(engine)) != (expected := _totals(old)):
            raise RunreelError(f"The folder has {expected}, but ClickHouse has {totals}. Run the move again.")
        with catalog.write():
            _finish(engine, source, catalog, target, key)
            record(catalog, _OPERATOR, None, "store.move")
        return Filled(totals, key == key_check(), decrypted=folder.key is not None)


@contextmanager
def _emptied(target: Target, folder: DataFolder, command: str) -> Iterator[tuple[Engine, Catalog]]:
    with ExitStack() as stack:
        catalog = stack.enter_context(Catalog(folder.path, target.catalog))
        again = "filling" in servers.facts(catalog)
        if not copying.is_empty(catalog) or any(server.is_alive for server in servers.every(catalog)):
            raise RunreelError(
                "The target's catalog is in use, and was left as it is. Give a new, empty one."
            )
        engine = open_shared(catalog, target.placement) if target.placement else Embedded(folder)
        stack.callback(engine.close)
        for table in schema.TABLES:
            if table != "marks" and engine.select(dict[str, int], f"SELECT 1 AS one FROM {table} LIMIT 1"):
                if not again:
                    raise RunreelError("The target holds runs, and was left as it is. Give a new, empty one.")
                engine.command(f"TRUNCATE TABLE {table}")
        if again:
            sql = "ALTER TABLE marks DELETE WHERE NOT startsWith(name, {owner:String})"
            engine.command(f"{sql} SETTINGS mutations_sync = 1", owner=OWNER_MARK)
        servers.note(catalog, filling=command)
        yield engine, catalog


def _load(engine: Engine, pieces: Iterable[Piece]) -> None:
    for table, lines in pieces:
        if table not in schema.TABLES:
            raise RunreelError(f"The backup holds {table!r}, which is no table of this Runreel.")
        engine.insert_encoded(table, lines, "JSONEachRow")


def _upgraded(pieces: Iterable[Piece], version: int) -> Iterator[Piece]:
    steps = [step for _, step in steps_after(version, "The backup")]
    for table, lines in pieces:
        if steps:
            rows = msgspec.json.Decoder().decode_lines(lines)
            for step in steps:
                rows = [step.row(table, row) for row in rows] if step.row else rows
                rows = [row | {"prices": ""} for row in rows] if step.summarise and table == "runs" else rows
            lines = msgspec.json.Encoder().encode_lines(rows)
        yield table, lines


def _finish(engine: Engine, source: Catalog, catalog: Catalog, target: Target, masking_key: str) -> None:
    copying.copy(source, catalog)
    if target.placement:  # as if a server had died here, so that the first to start does what it left undone
        left = servers.Server(
            secrets.token_hex(8), "the source", "", clock.EPOCH, stored_mark(engine), clock.EPOCH
        )
        with catalog.write() as db:
            db.execute(servers.SERVERS.insert().values(msgspec.structs.asdict(left)))
    servers.note(catalog, filling=None, masking_key=masking_key or None)


def _totals(engine: Engine) -> Totals:
    return engine.select(Totals, _TOTALS)[0]


@contextmanager
def _catalog_in(archive: Archive, scratch: Path) -> Iterator[Catalog]:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        Path(folder, FILE).parent.mkdir()
        with Path(folder, FILE).open("wb") as file:
            file.writelines(data for _, data in archive.pieces(catalog=True))
        with Catalog(Path(folder)) as catalog:
            yield catalog


def _aftermath(place: str, scratch: Path) -> Aftermath:
    path = Path(place).expanduser()
    if "://" in place or (path / FILE).exists():
        with Catalog(path, place if "://" in place else None) as catalog:
            return Aftermath.of(catalog)
    if not path.is_file():
        raise RunreelError(f"{place} is no backup, no data folder with a catalog, and no catalog's URL.")
    with Archive(path) as archive, _catalog_in(archive, scratch) as catalog:
        return Aftermath.of(catalog)

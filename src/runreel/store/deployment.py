"""Check that a server, its catalog and its telemetry belong together, before anything is stored."""

import logging
import os
import secrets

from runreel.masking.key import key_check
from runreel.model import RunreelError
from runreel.store import clock, encryption, schema
from runreel.store.catalog import Catalog, servers
from runreel.store.migrations import steps_after
from runreel.store.placement import Placement
from runreel.store.remote import Remote

log = logging.getLogger(__name__)

URL_VARIABLE = "RUNREEL_CLICKHOUSE_URL"
OWNER_MARK = "catalog "  # in `marks`, followed by the fact `shared`


def placement_of(given: str | None, catalog_url: str | None) -> Placement | None:
    url = given or os.environ.get(URL_VARIABLE, "").strip()
    if url and not catalog_url:
        raise RunreelError(
            "Servers that share a ClickHouse need a shared catalog too.\n"
            "  Give a postgresql:// URL as --catalog, or set RUNREEL_CATALOG_URL."
        )
    return Placement.parse(url) if url else None


def admit_alone(catalog: Catalog) -> None:
    """For a server with an embedded store."""
    facts = servers.facts(catalog)
    if "shared" in facts:
        raise RunreelError(
            "This catalog's servers share a ClickHouse, and this one would keep its runs apart.\n"
            f"  Give it the same --clickhouse URL, or set {URL_VARIABLE}."
        )
    _refuse_unfinished(facts)
    if (before := facts.get("masking_key")) != key_check():
        if before:
            log.warning(
                "The masking key is not the one of the last start (its check is %s, and was %s). Search and "
                "erasure by a real phone number or name will miss earlier runs. Check RUNREEL_MASKING_KEY.",
                key_check(),
                before,
            )
        servers.note(catalog, masking_key=key_check())


def admit_shared(catalog: Catalog, placement: Placement, *, new_masking_key: bool = False) -> Remote:
    """Open the shared telemetry, making or migrating its tables if need be."""
    if any(name in os.environ for name in (encryption.KEY_VARIABLE, encryption.KEY_FILE_VARIABLE)):
        raise RunreelError(
            "An encryption key is set, but it applies to the embedded store only.\n"
            "  Give ClickHouse an encrypted disk or volume, and unset the key."
        )
    with servers.exclusive(catalog, "set-up"):
        clock.follow(servers.common_time(catalog))
        facts = servers.facts(catalog)
        _refuse_unfinished(facts)
        if new_masking_key and facts.get("masking_key") != key_check():
            _refuse_beside_others(catalog, "The masking key can be changed")
        elif facts.get("masking_key", key_check()) != key_check():
            raise RunreelError(
                "This server's masking key is not the one that the store was masked with "
                f"(its check is {key_check()}; the store's is {facts['masking_key']}).\n"
                "  One person would get two stand-ins, and search and erasure would miss runs.\n"
                "  Set RUNREEL_MASKING_KEY to the same value on every server. "
                "A server that had none set keeps its key in masking.key in its state folder.\n"
                "  If the key is lost, stop all servers and start one with --new-masking-key."
            )
        engine = open_shared(catalog, placement)
        servers.note(catalog, masking_key=key_check())
    return engine


def open_shared(catalog: Catalog, placement: Placement) -> Remote:
    engine = Remote(placement)
    try:
        _prepare(catalog, engine)
    except BaseException:
        engine.close()
        raise
    return engine


def _prepare(catalog: Catalog, engine: Remote) -> None:
    facts, placement = servers.facts(catalog), engine.placement
    version = int(facts.get("schema", schema.VERSION))
    steps_after(version, placement)
    if facts.get("cluster", placement.cluster or "") != (placement.cluster or ""):
        was = f"cluster={facts['cluster']}" if facts["cluster"] else "no cluster"
        raise RunreelError(
            f"The tables were made with {was} in the ClickHouse URL. Give the same.\n"
            "  To change it, make a backup and restore it into a new database."
        )
    sql = "SELECT DISTINCT name FROM marks WHERE startsWith(name, {mark:String})"
    found = engine.select(dict[str, str], sql, mark=OWNER_MARK) if engine.has_tables() else []
    owners = {row["name"].removeprefix(OWNER_MARK) for row in found}
    if owners - {facts.get("shared")}:
        raise RunreelError(f"The tables at {placement} belong to another catalog. Check both URLs.")
    if "schema" in facts and not owners:
        raise RunreelError(
            f"This catalog's runs are not at {placement}, but in another ClickHouse. Check both URLs."
        )
    if version < schema.VERSION:
        _refuse_beside_others(catalog, "The tables can be migrated")
        engine.upgrade(version, placement, lambda reached: servers.note(catalog, schema=str(reached)))
    if facts.get("schema") != str(schema.VERSION):
        name = facts.get("shared") or secrets.token_hex(8)
        engine.create_tables()
        servers.note(catalog, shared=name, cluster=placement.cluster or "")
        engine.insert("marks", [{"name": OWNER_MARK + name, "reached": clock.now()}])
        servers.note(catalog, schema=str(schema.VERSION))
    if placement.tier and placement.tier != facts.get("tier"):
        engine.set_tier()
        servers.note(catalog, tier=placement.tier)


def _refuse_unfinished(facts: dict[str, str]) -> None:
    if command := facts.get("filling"):
        raise RunreelError(
            f"`runreel {command}` into this store has not finished. Let it end, or run it again."
        )


def _refuse_beside_others(catalog: Catalog, what: str) -> None:
    if alive := [server.host for server in servers.every(catalog) if server.is_alive]:
        raise RunreelError(f"{what} only while no other server runs. Stop those on {', '.join(alive)} first.")

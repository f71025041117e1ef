"""What was decided after a backup and must outlast its restore: erasures, holds and withdrawn access."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import select

from runreel.store import clock
from runreel.store.catalog import Catalog, projects
from runreel.store.catalog.audit import AUDIT_LOG
from runreel.store.catalog.holds import HOLDS
from runreel.store.catalog.keys import KEYS
from runreel.store.catalog.users import USERS
from runreel.store.engine import Engine

IDS_AT_ONCE = 2000
_NAMED = "project = {project:String} AND trace_id IN {traces:Array(String)}"
_NOT_YET_ERASED = (
    "SELECT trace_id, max(run_id) AS run_id FROM ("
    "SELECT arrayJoin({traces:Array(String)}) AS trace_id, '' AS run_id, 0 AS erased UNION ALL "
    f"SELECT trace_id, run_id, 0 FROM runs WHERE {_NAMED} UNION ALL "
    f"SELECT trace_id, run_id, 1 FROM removals WHERE {_NAMED} AND reason = 'erased') "
    "GROUP BY trace_id HAVING max(erased) = 0"
)

Erasures = dict[str, set[str]]  # trace ids by project


class Aftermath(Struct):
    erasures: Erasures = {}
    holds: list[dict[str, Any]] = []
    revoked: dict[str, datetime] = {}
    """When each key was revoked, by its id."""
    disabled: list[str] = []

    @classmethod
    def of(cls, newer: Catalog) -> "Aftermath":
        with newer.read() as db:
            holds = [dict(row) for row in db.execute(select(HOLDS)).mappings()]
            revoked = {key.id: key.revoked_at for key in db.execute(select(KEYS)) if key.revoked_at}
            disabled = list(db.scalars(select(USERS.c.name).where(USERS.c.disabled)))
        return cls(erasures(newer), holds, revoked, disabled)

    def apply(self, catalog: Catalog) -> None:
        """All but its erasures. A hold that was released since stays, which loses nothing."""
        with catalog.write() as db:
            known = projects.names(catalog)
            held = {(hold.project, hold.trace_id) for hold in db.execute(select(HOLDS))}
            for hold in self.holds:
                if hold["project"] in known and (hold["project"], hold["trace_id"]) not in held:
                    db.execute(HOLDS.insert(), hold)
            for id, at in self.revoked.items():
                db.execute(KEYS.update().filter_by(id=id).values(revoked_at=at))
            db.execute(USERS.update().where(USERS.c.name.in_(self.disabled)).values(disabled=True))


def erasures(catalog: Catalog) -> Erasures:
    """From the audit log, which names each run before it is erased."""
    found: Erasures = {}
    with catalog.read() as db:
        for entry in db.execute(select(AUDIT_LOG).filter_by(action="erase")):
            found.setdefault(entry.project, set()).update(entry.details.get("traces", ()))
    return found


def erase_again(engine: Engine, wanted: Erasures) -> Erasures:
    """Hide those that are not hidden yet, and return them. The first server takes them off the disk."""
    done: Erasures = {}
    for project, ids in wanted.items():
        stamp, ordered = {"project": project, "reason": "erased", "decided_at": clock.now()}, sorted(ids)
        for start in range(0, len(ordered), IDS_AT_ONCE):
            some = ordered[start : start + IDS_AT_ONCE]
            if rows := engine.select(dict[str, str], _NOT_YET_ERASED, project=project, traces=some):
                engine.insert("removals", [stamp | row for row in rows])
                done.setdefault(project, set()).update(row["trace_id"] for row in rows)
    return done

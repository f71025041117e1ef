"""Show who read, downloaded or changed what."""

from typing import Annotated

import msgspec
from cyclopts import Parameter

from runreel.cli.administering import InProject, Json, administer, listing, local_time, report
from runreel.cli.filters import read_time
from runreel.client.access import AuditEntry


def command(
    *,
    actor: str | None = None,
    action: str | None = None,
    target: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = 50,
    cursor: int | None = None,
    whole_server: Annotated[bool, Parameter(name="--all")] = False,
    project: InProject = None,
    json: Json = False,
) -> None:
    """Show a project's audit log, newest first.

    Parameters
    ----------
    actor
        A user's name, or key:NAME.
    action
        An action such as content.read, or its first word.
    target
        A trace id, a key's id, a user or a policy.
    since
        A date, an ISO time, or a time ago such as 24h. Local unless it names a zone.
    until
        The same, for the end.
    limit
        How many entries, at most 1000.
    cursor
        Where the page before ended.
    whole_server
        Every project, with logins and changes to users. For owners.
    """
    with administer(project) as admin:
        page = admin.audit(
            whole_server=whole_server,
            actor=actor,
            action=action,
            target=target,
            since=read_time(since),
            until=read_time(until),
            limit=limit,
            cursor=cursor,
        )
    heads = ("TIME", "PROJECT", "ACTOR", "FROM", "ACTION", "TARGET", "DETAILS")
    more = f"\nOlder entries: --cursor {page.next}" if page.next else ""
    report(page, json, listing(heads, [_row(entry) for entry in page.entries], "No entries.") + more)


def _row(entry: AuditEntry) -> tuple[str, ...]:
    details = [
        f"{name}={msgspec.json.encode(v).decode()}" for name, v in entry.details.items() if v is not None
    ]
    who = (entry.project or "", entry.actor, entry.address or "")
    return local_time(entry.at), *who, entry.action, entry.target, " ".join(details)

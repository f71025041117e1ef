"""Show or set how long runs are kept, and verify their content."""

from datetime import timedelta

from cyclopts import App

from runreel.cli.administering import InProject, Json, policies_of, report
from runreel.client.policies import MAX_DAYS, length_of
from runreel.model import RunreelError

app = App(help=__doc__)


@app.default
@app.command
def show(*, project: InProject = None, json: Json = False) -> None:
    """Show a project's terms."""
    with policies_of(project) as policies:
        retention = policies.retention()
    report(retention, json, f"Keeping {retention.text()}.")


@app.command(name="set")
def change(
    *, content: str | None = None, metadata: str | None = None, project: InProject = None, json: Json = False
) -> None:
    """Set a project's terms. They apply at once to stored runs, and what expires is gone for good.

    Parameters
    ----------
    content
        How long messages, documents, tool data and notes are kept, such as 30d or 12h.
    metadata
        How long steps, figures, checksums and scores are kept, such as 400d.
    """
    if content is None and metadata is None:
        raise RunreelError("Give --content, --metadata or both, such as --content 30d.")
    days = [None if text is None else length_of(text) / timedelta(days=1) for text in (content, metadata)]
    if not all(term is None or 0 < term <= MAX_DAYS for term in days):
        raise RunreelError(f"A term is longer than 0, such as 1s, and at most {MAX_DAYS}d.")
    with policies_of(project) as policies:
        retention = policies.set_retention(*days)
    report(retention, json, f"Keeping {retention.text()}.")


@app.command
def verify(*, project: InProject = None, json: Json = False) -> int:
    """Check all stored content against its checksums. Exits with 1 if any is damaged."""
    with policies_of(project) as policies:
        found = policies.verify()
    verdict = "These traces are damaged; restore a backup, or erase them:" if found.damaged else "All match."
    report(
        found, json, "\n  ".join([f"Checked {found.checked:,} pieces of content. {verdict}", *found.damaged])
    )
    return 1 if found.damaged else 0

"""Promote the bad run to a case, and run the suite on the faulty version and on the fixed one."""

import shutil
from pathlib import Path

import msgspec

from runreel.demo.application import Application
from runreel.demo.checks import current_product
from runreel.demo.session import PRODUCT, Session, shown
from runreel.evals.promotion import Wishes, promote
from runreel.evals.reports import html, view
from runreel.evals.reports.report import Report
from runreel.evals.session import Options, run_suite
from runreel.evals.suite import Suite
from runreel.replay import Bundle
from runreel.replay.phrases import some

SUITE = "suite.yaml"


def gate(session: Session, bundle: Path, fixed: Application) -> tuple[Report, Report]:
    tell, faulty = session.tell, session.faulty
    tell.heading("Promote the bad run to a golden case, and gate both versions")
    wishes = Wishes(
        id="complaint", expected=f"{current_product(faulty, PRODUCT).rate_percent:g}%", tags=["rates"]
    )
    file, (case,) = promote(faulty.folder / SUITE, [Bundle.read(bundle)], wishes)
    shutil.copy(file, fixed.folder)
    shutil.copytree(faulty.folder / "bundles", fixed.folder / "bundles")
    tell.fact("Case", f"{case.id}, in {shown(file)}: the answer must hold {case.expected}")

    before = _evaluate(session, faulty, "Faulty", None)
    baseline = session.folder / "faulty.json"
    baseline.write_bytes(msgspec.json.encode(before))
    after = _evaluate(session, fixed, "Fixed", baseline)
    (page := session.folder / "gate.html").write_text(html.render(after), encoding="utf-8")
    tell.fact("Report", shown(page))
    return before, after


def _evaluate(session: Session, application: Application, label: str, baseline: Path | None) -> Report:
    """A real model takes time and money, so it gets the promoted case alone."""
    with session.models.reachable() as variables:
        suite = Suite.read(application.folder / SUITE, env=variables)
        suite = suite if session.models.scripted else suite.only([], ["complaint"])
        report = run_suite(
            suite, Options(baseline=str(baseline) if baseline else None, server=session.client.url)
        )
    counts = f"{report.candidate.passed} of {len(report.cases)} cases pass"
    changes = [
        f"{name.capitalize()}: {some(ids)}." for name in ("broken", "fixed") if (ids := getattr(report, name))
    ]
    session.tell.fact(
        label, " ".join([f"{view.headline(report)}: {counts}.", *report.gate.reasons, *changes])
    )
    return report

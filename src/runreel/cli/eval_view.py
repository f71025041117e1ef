"""An eval's report in the terminal."""

from collections.abc import Iterator

from runreel.cli.table import one_line, table
from runreel.evals.reports import view
from runreel.evals.reports.report import Report
from runreel.replay.phrases import some

WIDTH = 160
MOST = {"broken": 10, "fixed": 5, "error": 5, "failed": 5, "flaky": 0}


def report_lines(report: Report) -> Iterator[str]:
    for section in view.sections(report, list(MOST)):
        # Beside a baseline, a case that failed before too is no news.
        most = 0 if section.key == "failed" and report.baseline else MOST[section.key]
        yield section.title
        for card in section.cards[:most]:
            yield from _card(card)
        if rest := [card.id for card in section.cards[most:]]:
            yield f"  {'Also: ' if most else ''}{some(rest, 20)}"
        yield ""
    for found in view.tables(report):
        yield from table_lines(found)
        yield ""
    yield from view.remarks(report)
    yield view.footer(report)
    yield f"\n{view.headline(report)}. {view.subtitle(report)}."
    yield from (f"  {reason}" for reason in report.gate.reasons)


def table_lines(found: view.Table) -> list[str]:
    return table([[one_line(cell, 60) for cell in row] for row in (found.header, *found.rows)])


def _card(card: view.Card) -> Iterator[str]:
    yield f"  {one_line(card.id, WIDTH)}" + (f"  [{one_line(', '.join(card.tags), 60)}]" if card.tags else "")
    yield f"    Input   {one_line(card.input, WIDTH)}"
    for output in card.outputs:
        record = f"  ({output.record})" if output.record else ""
        yield f"    {output.label:<7} {one_line(output.text, WIDTH) or '(nothing)'}{record}"
        for line in (*output.faults, *filter(None, (output.url, output.bundle))):
            yield f"            {one_line(line, 3 * WIDTH)}"

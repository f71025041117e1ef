"""The report as a comment on a pull request. Users' text is only ever inside code, so it stays text."""

import re

from runreel.evals.reports import view
from runreel.evals.reports.report import Report
from runreel.replay.phrases import some

MOST_CASES, MOST_TEXT, MOST_IN_ALL = 10, 600, 45_000
"""GitHub refuses a comment of more than 65,536 characters."""


def render(report: Report) -> str:
    lines = [f"## {view.headline(report)}", "", _text(view.subtitle(report)), ""]
    lines += [f"- {_text(reason)}" for reason in report.gate.reasons]
    ending = []
    for table in view.tables(report):
        rows = [table.header, *table.rows[:60]]
        cells = ["| " + " | ".join(map(_text, row)) + " |" for row in rows]
        ending += ["", f"### {table.title}", "", cells[0], "|" + "---|" * len(table.header), *cells[1:]]
    for section in view.sections(report, ("broken", "fixed", "error", "failed", "flaky")):
        place = lines if section.key in ("broken", "fixed") else ending
        place += ["", f"### {section.title}"]
        for number, card in enumerate(section.cards):
            if number == MOST_CASES or section.key == "flaky" or sum(map(len, lines + ending)) > MOST_IN_ALL:
                rest = some([card.id for card in section.cards[number:]], 30)
                place += ["", ("Also: " if number else "") + _text(rest)]
                break
            place += _card(card)
    remarks = [f"- {_text(remark)}" for remark in view.remarks(report)]
    return "\n".join([*lines, *ending, "", *remarks, "", view.footer(report), ""])


def _card(card: view.Card) -> list[str]:
    links = [f"[trace {output.label.lower()}](<{output.url}>)" for output in card.outputs[:2] if output.url]
    facts = [("Input", card.input), *([("Expected", card.expected)] if card.expected else [])]
    for output in card.outputs:
        facts += [(output.label, output.text), *(("", fault) for fault in output.faults[:3])]
    body = [f"{label:<9} {_cut(text)}".replace("\n", "\n" + " " * 10) for label, text in facts]
    fence = "`" * max([3, *(len(run) + 1 for line in body for run in re.findall("`+", line))])
    return ["", " · ".join([f"**{_text(card.id)}**", *links]), f"{fence}text", *body, fence]


def _cut(text: str) -> str:
    return "\n".join(text[:MOST_TEXT].splitlines()) + "…" * (len(text) > MOST_TEXT)


def _text(text: str) -> str:
    """A zero-width space keeps mentions, references and addresses from becoming links."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(_cut(text).split()))
    return re.sub(r"[@#!](?=\w)|:(?=//)|www(?=\.)|^(?=/)", "\\g<0>\u200b", escaped)

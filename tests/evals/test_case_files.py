import json
import os
import subprocess
import sys

import pytest

from runreel.evals import Sample, evaluate, find_evaluator
from runreel.evals.cases.files import read_cases
from runreel.evals.suite import Suite
from runreel.model import RunreelError


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return [case for _, case in read_cases(tmp_path / name)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffid,input,expected\r\n1234567890123456789,"Ставка, годовых?",007\r\n',
        "sep=;\nID ; Input ; Expected\n1234567890123456789;Ставка, годовых?;007\n;;\n",
        "Golden set\n\nid\tQuestion\tExpected answer\t\n1234567890123456789\tСтавка, годовых?\t007\t\n",
        ',id,input,expected\n0,1234567890123456789, "Ставка, годовых?",007',
    ],
)
def test_a_spreadsheet_is_read_whole_and_its_cells_stay_text(read, text):
    (case,) = read("cases.csv", text)
    assert (case.id, case.input, case.expected) == ("1234567890123456789", "Ставка, годовых?", "007")


def test_one_column_keeps_its_commas_and_gets_ids_that_survive_reordering(read):
    cases = read("a.csv", 'input\nHello, world; again\n"two\nlines"\n')
    assert [case.input for case in cases] == ["Hello, world; again", "two\nlines"]
    assert read("b.csv", 'input\n"two\nlines"')[0].id == cases[1].id


def test_yaml_keeps_what_was_typed(read):
    cases = read(
        "cases.yaml", "- {id: 007, input: 12:30, expected: no}\n- {input: {sum: 1.50}, expected: 14.50}"
    )
    assert [(c.input, c.expected) for c in cases] == [("12:30", "no"), ({"sum": 1.5}, "14.50")]
    assert cases[0].id == "007"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "input,expected\na,b\nc, d,e\n", r"a.csv, line 3: the cell 'e' is under no heading"),
        ("a.csv", 'input,expected\n"a,b\nc,d\n', "line 2: a cell begins with a quote"),
        ("a.csv", "input\nвклад".encode("cp1251"), "line 2: the file is not UTF-8"),
        ("a.csv", "id,input\n1.23457E+18,a", "line 2: a spreadsheet has rounded the id"),
        ("a.csv", "What is the rate?\nAnd the term?", "no column is called `input`"),
        ("a.csv", "q,__expected\na,javascript: output.length", "line 2: the assertion javascript has no"),
        ("a.jsonl", '{"input": "a"}\n\n{"input": "b"\n{"input": "c"}', "line 3: this is not JSON"),
        ("a.jsonl", '{"input": "a", "expcted": "b"}', "Did you mean expected"),
        ("a.jsonl", '{"input": "a", "kind": "odd"}', "typical, edge or adversarial"),
        ("a.jsonl", '{"input": "a", "format": 2}', "newer Runreel"),
        ("a.yaml", "- input: a\n- input: b\n  input: c", "line 3: 'input' is given twice"),
        ("a.yaml", "- input: a\n- expected: b", "line 2: the case has no input"),
    ],
)
def test_what_cannot_be_read_is_named_by_file_line_and_cause(read, name, text, message):
    with pytest.raises(RunreelError, match=message):
        read(name, text)


def test_promptfoo_assertions_become_evaluators(read):
    (case,) = read(
        "tests.csv",
        "language,text,__expected1,__expected2,__expected3,__expected4\n"
        'fr,Hello,icontains: BONJOUR,"contains-any: monde, tous",not-contains: Hello,grade: Is polite\n',
    )
    assert (case.input, case.rubric) == ({"language": "fr", "text": "Hello"}, "Is polite")

    def passes(output):
        return [evaluate(find_evaluator(e), Sample.of_row("", None, output)).passed for e in case.evaluators]

    assert passes("Bonjour à tous") == [True, True, True]
    assert passes("Hello") == [False, False, False]


def test_deepeval_and_ragas_data_give_the_reference_and_never_the_old_response(read):
    golden = {"input": "q", "actual_output": "old", "expected_output": "right", "context": ["a", "b"]}
    sample = {"user_input": "q", "response": "old", "reference": "right", "retrieved_contexts": ["a", "b"]}
    found = [
        *read("deepeval.json", json.dumps([golden | {"source_file": None}], indent=4)),
        *read("deepeval.csv", "input,actual_output,expected_output,context\nq,old,right,a|b"),
        *read("ragas.jsonl", json.dumps(sample)),
        *read("ragas.csv", "question,answer,contexts,ground_truth\nq,old,\"['a', 'b']\",right"),
    ]
    assert [(c.input, c.expected, c.context) for c in found] == [("q", "right", ["a", "b"])] * 4
    assert read("old.csv", "question,answer,contexts\nq,old,a")[0].expected is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("evaluator: [equals]", "Did you mean evaluators"),
        ("gate: {quality_drop: 2}", "fraction such as 0.02"),
        ("cases: [{id: a, input: x}, {id: a, input: y}]", "the id 'a' is also at"),
        ("cases: gone.csv", "gone.csv cannot be read"),
    ],
)
def test_a_faulty_suite_is_refused(tmp_path, text, message):
    (tmp_path / "suite.yaml").write_text(f"target: app:answer\n{text}")
    with pytest.raises(RunreelError, match=message):
        Suite.read(tmp_path / "suite.yaml")


def test_check_reports_duplicates_rubrics_age_and_mix(project):
    same = {"input": "What is the rate?"}
    old = {"input": "what is the RATE", "rubric": "Right", "added": "2020-01-01"}
    project.cases(10, c0=same, c1=old, c2={"kind": "edge"}, c3={"kind": "edge"}, c4={"kind": "adversarial"})
    found = json.loads(project.runreel("suite", "check", "suite.yaml", "--json").out)
    assert (found["size"], found["duplicates"], found["age"]["stale"]) == (10, [["c0", "c1"]], ["c1"])
    assert len(found["without_rubric"]) == 9
    assert all(share["ok"] for share in found["mix"].values())
    assert project.runreel("suite", "check", "--strict").status == 1


def test_importing_twice_adds_once(project):
    project.write("tests.csv", "question,__expected\nHi,contains: hello\n")
    for _ in range(2):
        assert project.runreel("suite", "import", "tests.csv", "-o", "cases.jsonl").status == 0
    assert len(Suite.read(project.folder / "suite.yaml").cases) == 11


def test_printed_cases_are_utf_8_in_any_locale(project):
    project.write("tests.csv", "question\nСколько?\n")
    command = [sys.executable, "-m", "runreel", "suite", "import", "tests.csv"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert json.loads(printed)["input"] == "Сколько?"


def test_a_report_is_never_written_over_the_cases_or_another_report(project):
    before = project.read("cases.jsonl")
    for options in (["--report", "cases.jsonl"], ["--report", "out", "--html", "out"]):
        done = project.runreel("eval", "suite.yaml", "--no-server", *options)
        assert (done.status, "cannot be written" in done.err) == (2, True)
    assert project.read("cases.jsonl") == before

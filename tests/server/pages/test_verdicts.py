from runreel.model import attributes as names
from tests.support.faults import run_with


def test_likely_cause_outweighs_a_passed_check_for_a_viewer_and_in_a_conversation(project, viewer):
    (run,) = project.send(run_with("invented", root={names.CONVERSATION_ID: "c1"}))
    project.client.score(run, kind="code", evaluator="is_short", version="1", passed=True)
    project.work()
    for client in (project.client, viewer):
        for path in ("/", f"/runs/{run}", "/conversation?id=c1"):
            assert "Likely wrong" in client.download(path).decode(), path
    assert "Generation ungrounded" in viewer.download(f"/runs/{run}").decode()


def test_complaint_shows_beside_a_failed_check(project):
    (run,) = project.send(run_with())
    project.client.score(run, kind="code", evaluator="helpful", version="1", passed=False)
    project.client.call(dict, "POST", "/api/v1/complaints", {"run_id": run, "text": "Another rate"})
    page = project.client.download(f"/runs/{run}").decode()
    assert "The user complained:</b> Another rate" in page and "helpful failed" in page

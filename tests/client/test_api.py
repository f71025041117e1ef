import pytest

from runreel.client import Client
from runreel.model import RunreelError
from tests.support.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.mark.parametrize("url", ["localhost:4318", "http://", "http://[", "ftp://127.0.0.1"])
def test_bad_address_is_explained(url):
    with pytest.raises(RunreelError, match="no server address"):
        Client(url)


def test_loopback_goes_past_a_proxy(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "unknown-scheme://127.0.0.1")
    monkeypatch.setenv("NO_PROXY", "")
    with Client(server.url) as client:
        assert client.runs(app="none").runs == []


@pytest.mark.parametrize("id", ["missing", "a?b#c", "a/b", "..", ""])
def test_unknown_run_says_how_to_find_one(server, id):
    with pytest.raises(RunreelError, match="runreel runs"):
        server.client.run(id)


@pytest.mark.parametrize("key", ["rr_secret\nmore", "rr_secret…"])
def test_mangled_key_is_named_and_not_quoted(key):
    with pytest.raises(RunreelError, match="Check RUNREEL_API_KEY") as refusal:
        Client(api_key=key)
    assert "secret" not in str(refusal.value)

import io
import json
import time

import pytest

from runreel.cli.main import run
from runreel.client import Client
from runreel.client.admin import Admin
from runreel.model import RunreelError
from runreel.replay import Bundle
from runreel.server.auth.access import Access, AccessOptions
from runreel.server.auth.caller import Denied
from tests.support.access import PASSWORD, browser, csrf_in
from tests.support.postgres import postgres, postgres_url  # noqa: F401
from tests.support.server import Server


@pytest.mark.parametrize(
    ("host", "options", "login"),
    [
        ("127.0.0.1", AccessOptions(), False),
        ("::1", AccessOptions(), False),
        ("127.0.0.1", AccessOptions(auth=True), True),
        ("127.0.0.1", AccessOptions(public_url="https://runreel.example"), True),
        *((host, AccessOptions(), True) for host in ("0.0.0.0", "::", "", "192.0.2.1", "runreel.example")),
    ],
)
def test_login_is_on_wherever_others_could_come(tmp_path, host, options, login):
    with Access(tmp_path, host, options) as access:  # this opens no socket
        assert access.settings.enabled == login


def test_only_the_first_start_shows_a_password(tmp_path):
    with Access(tmp_path, "0.0.0.0") as access:
        first, second = access.welcome("http://0.0.0.0:1"), access.welcome("http://0.0.0.0:1")
    assert first.password in first.text() and first.key in first.text() and "no TLS" in first.text()
    assert second.password is None and "users recover" in second.text()


def test_behind_a_tls_proxy_with_postgresql(tmp_path, postgres_url):  # noqa: F811
    public = "https://runreel.example"
    arguments = ["--public-url", "https://Runreel.example:443/", "--catalog", postgres_url]
    with (
        Server(tmp_path, {"RUNREEL_ADMIN_PASSWORD": PASSWORD}, arguments) as server,
        browser(server.url) as http,
    ):
        assert server.ready["login"] == {"url": public, "user": "admin"}
        token = csrf_in(http.get("/login"))
        form = {"csrf": token, "name": "admin", "password": PASSWORD}
        headers = {"Origin": public, "Cookie": f"__Host-runreel_login={token}"}
        assert http.post("/login", data=form, headers=headers | {"Origin": server.url}).status_code == 403
        reply = http.post("/login", data=form, headers=headers)
        cookie = reply.headers["set-cookie"]
        assert cookie.startswith("__Host-runreel_session=") and "Secure" in cookie
        assert "strict-transport-security" in reply.headers

        admin = Admin(Client(server.url, Admin(server.client).log_in("admin", PASSWORD).secret))
        issued = admin.create_key("app", ["ingest"])
        call = {"authorization": f"Bearer {issued.secret}"}
        with Access(tmp_path, "127.0.0.1", AccessOptions(True, postgres_url)) as second:
            assert second.admit_call(call, "ingest").project == "default"
            admin.revoke_key(issued.key.id)
            with pytest.raises(Denied, match="revoked"):
                for _ in range(600):
                    second.admit_call(call, "ingest")
                    time.sleep(0.05)
    assert not (tmp_path / "catalog").exists()


@pytest.fixture
def runreel(guarded, monkeypatch, capsys):
    monkeypatch.setenv("RUNREEL_URL", guarded.url)

    def command(line, *, key=guarded.key, stdin="", status=0):
        monkeypatch.setenv("RUNREEL_API_KEY", key)
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        assert run(line.split()) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in line else printed.out + printed.err

    return command


def test_team_is_set_up_from_the_command_line(runreel):
    assert "runreel users login" in runreel("projects", key="", status=2)
    runreel("projects create loans")
    password = runreel("users add dana --json")["password"]
    runreel("members set dana admin --project loans")
    key = runreel("users login dana", key="", stdin=f"{password}\r\n").strip().partition("=")[2]
    runreel("users password", key=key, stdin=f"{password}\n{PASSWORD}\n")
    made = runreel("keys create app --json", key=key)["key"]
    assert (made["project"], made["scopes"]) == ("loans", ["ingest"])
    runreel(f"keys revoke {made['id']}", key=key)
    assert "REVOKED" in runreel("keys list", key=key)
    runreel("projects bundles forbid", key=key)
    assert runreel("projects list", key=key).split()[-3:] == ["loans", "admin", "forbidden"]
    actions = [entry["action"] for entry in runreel("audit --since 2020-01-01 --json", key=key)["entries"]]
    assert actions == ["policy.change", "key.revoke", "key.create", "member.set", "project.create"]
    runreel("users set dana --disabled")
    assert "disabled" in runreel("users me", key=key, status=2)


def test_bundle_command_downloads_through_the_audited_route(runreel, personal_keys, retail, tmp_path):
    line = f"bundle {retail.run} -o {tmp_path}/run.reel"
    assert "role engineer" in runreel(line, key=personal_keys["reviewer"], status=2)
    runreel(line, key=personal_keys["engineer"])
    assert retail.word in Bundle.read(tmp_path / "run.reel").run.question
    assert retail.admin.audit(limit=1).entries[0].action == "bundle.download"


def test_holder_of_the_data_folder_recovers_access_while_the_server_runs(runreel, guarded, owner, tmp_path):
    assert "holds no catalog" in runreel(f"users recover --data {tmp_path}", status=2)
    owner.create_user("locked-out", PASSWORD)
    owner.change_user("locked-out", disabled=True)
    welcome = runreel(f"users recover locked-out --data {guarded.folder} --json", key="")
    assert "owner" in runreel("users me", key=welcome["key"])
    assert owner.log_in("locked-out", welcome["password"])
    with pytest.raises(RunreelError, match="wrong"):
        owner.log_in("locked-out", PASSWORD)

import base64
import hmac
import json
import logging
import socket
import ssl
import subprocess
import threading
from datetime import timedelta

import msgspec
import pytest

from runreel.client.access import AuditQuery
from runreel.client.webhooks import NewWebhook
from runreel.model import RunreelError
from runreel.server.jobs import webhooks as job
from runreel.server.webhooks import addresses
from runreel.server.webhooks.managing import listed, set_webhook
from runreel.store.catalog import audit, now, outbox
from runreel.store.catalog.audit import SERVER
from tests.support.background import Receiver


@pytest.fixture
def send(services, project):
    def send(key="1", text="Hello", event="note", to="ops", **more):
        outbox.send(services.catalog, project, [to], outbox.Message(event=event, key=key, text=text, **more))
        job.run(services, threading.Event())

    return send


def test_message_arrives_signed_with_text_escaped_and_fields_intact(receiver, send):
    hostile = "<!channel> <http://x|y> & @here [a](b) Әлия"
    send(text=hostile, data={"said": hostile})
    [(_, headers, body)] = receiver.received
    assert (
        json.loads(body)["text"] == "&lt;!channel&gt; &lt;http://x|y&gt; &amp; @\u200bhere [a]\u200b(b) Әлия"
    )
    assert json.loads(body)["data"] == {"said": hostile}
    key = base64.b64decode(receiver.hook.signing_secret.removeprefix("whsec_"))
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    )


def test_message_is_not_repeated(receiver, send):
    send("a"), send("a"), send("b")
    assert len(receiver.received) == 2


def test_failure_is_retried_later_in_order_under_the_same_id(receiver, send, catalog, project, monkeypatch):
    receiver.replies = [(503, {"Retry-After": "600"})]
    send("a", "firing"), send("b", "resolved")
    assert [(hook.waiting, hook.error) for hook in listed(catalog, project)] == [(2, "It answered 503.")]
    monkeypatch.setattr(outbox, "now", lambda: now() + timedelta(seconds=601))
    send("a")
    assert [body["text"] for body in receiver.bodies] == ["firing", "firing", "resolved"]
    assert receiver.bodies[0]["id"] == receiver.bodies[1]["id"]
    assert [(hook.waiting, hook.error) for hook in listed(catalog, project)] == [(0, None)]


def test_redirect_is_not_followed_and_holds_up_nothing(receiver, send, catalog, project):
    with Receiver() as other:
        receiver.replies = [(307, {"Location": other.url})]
        send("a"), send("b")
    assert other.received == []
    assert [one.state for one in outbox.deliveries(catalog, project, "ops")] == ["sent", "failed"]


def test_url_is_never_shown_or_logged(receiver, send, catalog, project, caplog):
    caplog.set_level(logging.DEBUG)
    send("a")
    receiver.__exit__()
    send("b")
    shown = [listed(catalog, project), outbox.deliveries(catalog, project, "ops")]
    everything = msgspec.json.encode([*shown, audit.entries(catalog, project, AuditQuery())]).decode()
    assert "No connection" in everything
    assert "s3cret" not in everything + caplog.text and "whsec_" not in everything


def test_ci_formats(receiver, send, catalog, project):
    for format in ("github", "gitlab"):
        set_webhook(catalog, SERVER, project, format, NewWebhook(url=receiver.url, format=format, token="t0"))
        send(to=format, data={"model": "$CI_JOB_TOKEN"})
    github, gitlab = receiver.bodies
    assert receiver.received[0][1]["Authorization"] == "Bearer t0"
    assert (github["event_type"], github["client_payload"]["event"]) == ("runreel", "note")
    assert (gitlab["token"], gitlab["ref"]) == ("t0", "main")
    payload = gitlab["variables"]["RUNREEL_PAYLOAD"]
    assert "$" not in payload and json.loads(payload)["data"] == {"model": "$CI_JOB_TOKEN"}


# These call the checking functions alone. Nothing is connected to.
@pytest.mark.parametrize(
    "address",
    [
        *("169.254.169.254", "169.254.0.1", "100.100.100.200", "168.63.129.16", "0.0.0.0", "224.0.0.1", "::"),
        *(
            "fe80::1%eth0",
            "fd00:ec2::254",
            "::ffff:169.254.169.254",
            "64:ff9b::a9fe:a9fe",
            "2002:a9fe:a9fe::",
        ),
    ],
)
def test_metadata_and_link_local_addresses_are_refused(address):
    with pytest.raises(addresses.Refused):
        addresses.check_address(address)


@pytest.mark.parametrize("address", ["127.0.0.1", "::1", "10.1.2.3", "192.0.2.7", "2001:db8::1"])
def test_ordinary_addresses_pass(address):
    assert addresses.check_address(address) is None


@pytest.mark.parametrize(
    "url",
    [
        "http://2852039166/x",
        "http://0xA9FEA9FE/x",
        "http://[fe80::1]/x",
        "http://Metadata.Google.Internal./x",
        "ftp://example.com/x",
        "hooks.example.com/x",
        "http:///x",
        "http://example.com:99999/x",
    ],
)
def test_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(RunreelError) as refusal:
        addresses.check_url(url)
    assert "/x" not in str(refusal.value)


def test_name_is_refused_if_any_of_its_addresses_is(monkeypatch):
    url = addresses.check_url("https://hooks.example.com/x")
    answers = [(0, 0, 0, "", (address, 0)) for address in ("192.0.2.7", "169.254.169.254")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers)
    with pytest.raises(addresses.Refused):
        addresses.resolve(url)


def test_certificate_is_checked_against_the_name_and_not_the_address(
    send, catalog, project, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    made = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*made.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context, secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Receiver()
    context.load_cert_chain(certificate, key)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    with secure:
        for host in ("localhost", "127.0.0.1"):
            url = f"https://bot:p%40ss@{host}:{secure.server_port}/in?a=1"
            set_webhook(catalog, SERVER, project, host, NewWebhook(url=url))
            send(to=host)
    [(path, headers, _)] = secure.received
    assert (path, headers["Host"]) == ("/in?a=1", f"localhost:{secure.server_port}")
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"bot:p@ss").decode()
    assert "CERTIFICATE_VERIFY_FAILED" in listed(catalog, project)[0].error

"""What a webhook receives. It is signed as the Standard Webhooks specification says."""

import base64
import hmac
import html
import re
import time

import msgspec

from runreel.server.context import Services
from runreel.server.triage.evidence import quoted_in, told
from runreel.store.catalog.outbox import Queued
from runreel.store.catalog.webhooks import SECRET_PREFIX, Target

LONGEST_TEXT = 3000
GITHUB_EVENT = "runreel"

# Slack acts only on what stands in angle brackets. Servers that copy its API also read these.
_ACTIVE = re.compile(r"(?<!\w)@(?=\w)|\](?=\()")


def escaped(text: str) -> str:
    short = text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"
    return _ACTIVE.sub("\\g<0>\u200b", html.escape(short, quote=False))


def body_of(services: Services, target: Target, message: Queued, link: str | None) -> bytes:
    fields = {
        "id": message.key,
        "event": message.event,
        "project": message.project,
        "created_at": message.created_at,
        "url": link,
        "data": message.data,
    }
    if target.format == "github":
        return msgspec.json.encode({"event_type": GITHUB_EVENT, "client_payload": fields})
    if target.format == "gitlab":
        # GitLab expands `$NAME` in a variable, so users' text gets no dollar sign there.
        payload = msgspec.json.encode(fields).decode().replace("$", "\\u0024")
        variables = {"RUNREEL_EVENT": message.event, "RUNREEL_PAYLOAD": payload}
        return msgspec.json.encode({"token": target.token, "ref": target.ref, "variables": variables})
    example = quoted_in(services.store, message) if target.content else None
    text = escaped("\n".join([message.text, *(told(example) if example else ())]))
    plain = {"text": f"{text}\n{link}" if link else text, "mrkdwn": False, "unfurl_links": False}
    return msgspec.json.encode(plain | fields | {"content": example})


def headers_of(target: Target, id: str, body: bytes) -> dict[str, str]:
    moment = str(int(time.time()))
    key = base64.b64decode(target.secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{id}.{moment}.".encode() + body, "sha256")).decode()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Runreel",
        "webhook-id": id,
        "webhook-timestamp": moment,
        "webhook-signature": f"v1,{signature}",
    }
    if target.token and target.format != "gitlab":
        headers["Authorization"] = f"Bearer {target.token}"
    return headers

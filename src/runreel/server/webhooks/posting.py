"""Post one message. The transport is used bare, because a client logs URLs and can follow redirects."""

import base64
import logging
import os
import socket
import ssl
from contextlib import closing
from datetime import timedelta
from functools import cache
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import httpx2

from runreel.model import RunreelError
from runreel.server.context import Services
from runreel.server.webhooks.addresses import Refused, check_url, resolve
from runreel.server.webhooks.payloads import body_of, headers_of
from runreel.settings import is_loopback
from runreel.store.catalog import webhooks
from runreel.store.catalog.outbox import Queued

log = logging.getLogger(__name__)

TIMEOUT = httpx2.Timeout(10, connect=5).as_dict()
SOON = timedelta()
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


class Attempt(NamedTuple):
    error: str | None = None
    pause: timedelta | None = None
    """None where trying again is of no use."""


def post(services: Services, message: Queued) -> Attempt:
    target = webhooks.target(services.catalog, message.project, message.webhook)
    if target is None:
        return Attempt("The webhook was removed.")
    try:
        body = body_of(services, target, message, _link(services, message))
        return _judge(_send(check_url(target.url), headers_of(target, message.key, body), body))
    except Refused as error:
        return Attempt(str(error))
    except socket.gaierror:
        return Attempt("The host's name cannot be resolved.", SOON)
    except httpx2.ConnectError as error:  # its words are the system's, and hold no path
        return Attempt(f"No connection: {error}", SOON)
    except (httpx2.HTTPError, OSError) as error:
        return Attempt(f"No answer ({type(error).__name__}).", SOON)
    except RunreelError as error:
        return Attempt(str(error), SOON)
    except Exception as error:  # one message must not hold up the others
        log.error("A message for the webhook %s failed with %s", message.webhook, type(error).__name__)
        return Attempt(f"The message could not be made ({type(error).__name__}).")


def _link(services: Services, message: Queued) -> str | None:
    base = services.access.settings.public_url
    if not (base and message.path):
        return None
    return str(httpx2.URL(base + message.path).copy_add_param("project", message.project))


def _send(url: httpx2.URL, headers: dict[str, str], body: bytes) -> httpx2.Response:
    if url.userinfo:
        login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        headers = {"Authorization": f"Basic {login}"} | headers
    headers = headers | {"Host": url.netloc.decode()}
    extensions = {"timeout": TIMEOUT, "sni_hostname": url.raw_host.decode()}
    proxy = None if is_loopback(url.host) or proxy_bypass(url.host) else getproxies().get(url.scheme)
    try:
        places = [url.copy_with(host=address) for address in resolve(url)]
    except socket.gaierror:
        if not proxy:  # behind a proxy, often it alone can resolve outside names
            raise
    if proxy:
        del extensions["sni_hostname"]
        places, proxy = [url], proxy if "://" in proxy else f"http://{proxy}"
    with httpx2.HTTPTransport(_trusting(*map(os.getenv, _CERTIFICATES)), proxy=proxy) as transport:
        while True:
            request = httpx2.Request(
                "POST", places.pop(0), headers=headers, content=body, extensions=extensions
            )
            try:
                with closing(transport.handle_request(request)) as reply:
                    return reply
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                if not places:
                    raise


@cache
def _trusting(*_places: str | None) -> ssl.SSLContext:
    """Loading the certificates takes longer than sending a message."""
    return httpx2.create_ssl_context()


def _judge(reply: httpx2.Response) -> Attempt:
    status = reply.status_code
    if reply.is_success:
        return Attempt()
    if 300 <= status < 400:
        return Attempt(f"It answered {status}, and redirects are not followed. Set the final URL.")
    asked = reply.headers.get("retry-after", "")
    if status >= 500 or status in (408, 425, 429) or asked:
        seconds = int(asked) if asked.isdecimal() and len(asked) < 9 else 0
        return Attempt(f"It answered {status}.", timedelta(seconds=seconds))
    return Attempt(f"It answered {status}. Check the URL and the token, then retry.")

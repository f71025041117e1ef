"""The server that the SDK talks to, and the one way in which it does."""

import functools
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from runreel.sdk.export.spool import Spool, default_folder
from runreel.settings import is_loopback

if TYPE_CHECKING:
    from email.message import Message
    from urllib.request import OpenerDirector


class Answer(NamedTuple):
    status: int
    headers: "Message"
    body: bytes


class Destination(NamedTuple):
    url: str
    api_key: str | None
    folder: Path | None

    @property
    def host(self) -> str:
        """Fit for a log: without a user and password."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def spool(self) -> Spool:
        """By default each server and key has its own, so that no batch reaches another project."""
        own = hashlib.sha256(f"{self.url} {self.api_key}".encode()).hexdigest()[:16]
        return Spool(self.folder or default_folder() / own)

    def ask(self, path: str, body: bytes | None, headers: dict[str, str], timeout: float) -> Answer:
        """Post `body`, or without one get `path`. Raises `OSError` unless some answer came."""
        from http.client import HTTPException
        from urllib.request import Request

        if self.api_key:
            headers = headers | {"Authorization": f"Bearer {self.api_key}"}
        try:
            with opener(self.url).open(Request(self.url + path, body, headers), timeout=timeout) as reply:
                return Answer(reply.status, reply.headers, reply.read())
        except (HTTPException, ValueError, TypeError) as error:  # a broken reply, address or key
            raise ConnectionError from error


@functools.cache
def opener(url: str) -> "OpenerDirector":
    """Follows no redirect, which would carry the key elsewhere, and uses no proxy for loopback."""
    from urllib import request

    made = request.OpenerDirector()
    made.add_handler(request.ProxyHandler({} if is_loopback(urlsplit(url).hostname or "") else None))
    made.add_handler(request.HTTPHandler())
    made.add_handler(request.UnknownHandler())
    if not url.startswith("http:"):
        made.add_handler(request.HTTPSHandler())
    return made

"""Keep other sites out. With no login, any page in the user's browser could otherwise reach the server."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runreel.server.auth.options import AuthSettings
from runreel.server.context import json_reply
from runreel.settings import is_loopback

POLICY = (
    b"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    b"script-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = [
    (b"content-security-policy", POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
ALWAYS_TLS = (b"strict-transport-security", b"max-age=31536000")
_FORWARDED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


class Guard:
    def __init__(self, app: ASGIApp, settings: AuthSettings) -> None:
        self._app = app
        self._settings = settings
        self._headers = [*HEADERS, ALWAYS_TLS] if (settings.public_url or "").startswith("https") else HEADERS

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers]
                if cookie := scope.get("state", {}).get("cookie"):
                    message["headers"].append((b"set-cookie", cookie.encode("latin-1")))
            await send(message)

        headers = Headers(scope=scope)
        if self._settings.enabled:
            reason = _foreign_page(headers, self._settings.public_url)
        else:
            reason = _foreign_host(headers) or _foreign_page(headers, f"http://{headers['host']}")
        app = json_reply({"message": reason}, 403) if reason else self._app
        await app(scope, receive, send_with_headers)


def _foreign_host(headers: Headers) -> str | None:
    try:
        local = is_loopback(urlsplit(f"//{headers.get('host', '')}").hostname or "")
    except ValueError:
        local = False
    if not local:
        return "This server has no login, so it answers only under a loopback name such as 127.0.0.1."
    if any(name in headers for name in _FORWARDED):
        return "This server has no login, so it refuses requests through a proxy. Start it with --public-url."
    return None


def _foreign_page(headers: Headers, own: str | None) -> str | None:
    origin = headers.get("origin")
    if origin is None or (origin == own if own else origin.partition("://")[2] == headers.get("host")):
        return None
    advice = f"Open it at {own}." if own else "Behind a proxy, start it with --public-url."
    return f"This server refuses requests from other sites' pages. {advice}"

"""How a server is told to guard itself: its options, then the environment, then `[auth]` in runreel.toml."""

import ipaddress
import os
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from runreel import settings
from runreel.model import RunreelError
from runreel.settings import is_loopback


@dataclass(frozen=True)
class AccessOptions:
    auth: bool = False
    catalog: str | None = None
    public_url: str | None = None


class OidcSettings(Struct, forbid_unknown_fields=True):
    issuer: str
    client_id: str
    label: str = "single sign-on"
    scope: str = "openid email profile"
    name_claim: str = "email"

    def __post_init__(self) -> None:
        if not is_private(self.issuer):
            raise ValueError("the issuer must be an https:// address")


class AuthSettings(Struct, forbid_unknown_fields=True):
    enabled: bool = False
    public_url: str | None = None
    proxies: list[str] = []
    """Addresses or networks whose X-Forwarded-For is believed, besides loopback."""
    session_hours: Annotated[float, Meta(gt=0, le=24 * 90)] = 12
    oidc: OidcSettings | None = None

    def __post_init__(self) -> None:
        for proxy in self.proxies:
            ipaddress.ip_network(proxy)


def resolve(host: str, options: AccessOptions) -> AuthSettings:
    """The settings in force. Whatever suggests that others can reach the server turns the login on."""
    found = settings.section("auth", AuthSettings)
    public_url = options.public_url or os.environ.get("RUNREEL_PUBLIC_URL") or found.public_url
    found.public_url = _origin(public_url) if public_url else None
    found.enabled |= bool(options.auth or public_url or found.oidc or found.proxies or not is_loopback(host))
    return found


def catalog_url(given: str | None) -> str | None:
    return given or os.environ.get("RUNREEL_CATALOG_URL") or None


def is_private(url: str) -> bool:
    """Whether what is sent to `url` is hidden from the network."""
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))


def _origin(url: str) -> str:
    """`url` as a browser writes it in `Origin`."""
    try:
        parts = urlsplit(url.strip())
        usual = {"http": 80, "https": 443}[parts.scheme]
        if not parts.hostname or parts.path.strip("/") or parts.query or parts.username:
            raise ValueError
        host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
        return f"{parts.scheme}://{host}" + ("" if parts.port in (None, usual) else f":{parts.port}")
    except (KeyError, ValueError):
        raise RunreelError(
            f"{url!r} cannot be the public URL. Give a scheme and a host with no path, "
            "such as https://runreel.example.com."
        ) from None

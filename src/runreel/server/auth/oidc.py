"""Sign in through an OpenID Connect provider: the authorization code flow, with PKCE and a nonce."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from runreel.server.auth.caller import Denied
from runreel.server.auth.options import OidcSettings, is_private
from runreel.settings import is_loopback
from runreel.store.catalog.keys import digest

log = logging.getLogger(__name__)

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"]
LEEWAY = 120  # seconds by which the provider's clock may differ


class _Endpoints(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: list[str] = msgspec.field(
        default_factory=lambda: ["client_secret_basic"]
    )


class Provider:
    """One sign-in has one `secret`, kept in a cookie. State, nonce and verifier derive from it."""

    def __init__(self, settings: OidcSettings) -> None:
        self._settings = settings
        self._known: _Endpoints | None = None
        local = is_loopback(urlsplit(settings.issuer).hostname or "")
        self._http: dict[str, Any] = {"timeout": 10, "trust_env": not local}

    def address(self, callback: str, secret: str) -> str:
        """Where to send the browser."""
        with _explained(), self._client(callback) as client:
            url, _ = client.create_authorization_url(
                self._endpoints().authorization_endpoint,
                state=digest(f"state {secret}"),
                code_verifier=digest(f"verifier {secret}"),
                nonce=digest(f"nonce {secret}"),
            )
        return str(url)

    def person(self, callback: str, secret: str, state: str, code: str) -> tuple[str, str]:
        """The lasting subject and the name of whoever came back with `code`."""
        if not secret or state != digest(f"state {secret}"):
            raise Denied(403, "This sign-in has expired, or began in another browser. Try again.")
        wanted = self._settings.name_claim
        with _explained(), self._client(callback) as client:
            endpoints = self._endpoints()
            token = client.fetch_token(
                endpoints.token_endpoint, code=code, code_verifier=digest(f"verifier {secret}")
            )
            claims = self._verified(token, digest(f"nonce {secret}"))
            if wanted not in claims and endpoints.userinfo_endpoint:
                more = client.get(endpoints.userinfo_endpoint).raise_for_status().json()
                claims = more | claims if more["sub"] == claims["sub"] else claims
        if not isinstance(name := claims.get(wanted), str):
            raise Denied(403, f"The identity provider gave no `{wanted}`. Check name_claim in [auth.oidc].")
        if wanted == "email" and claims.get("email_verified") not in (True, "true"):
            raise Denied(403, f"The identity provider has not verified the address {name}.")
        return f"{endpoints.issuer} {claims['sub']}", name

    def _verified(self, token: dict[str, Any], nonce: str) -> dict[str, Any]:
        endpoints, client_id = self._endpoints(), self._settings.client_id
        keys = KeySet.import_key_set(self._get(endpoints.jwks_uri))  # each time, since providers rotate them
        registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
        decoded = jwt.decode(token["id_token"], keys, registry=registry)
        expected: Any = {"iss": {"values": [endpoints.issuer]}, "aud": {"values": [client_id]}}
        flow = {"nonce": nonce, "client_id": client_id, "access_token": token.get("access_token")}
        CodeIDToken(decoded.claims, decoded.header, expected, flow).validate(leeway=LEEWAY)
        return decoded.claims

    def _client(self, callback: str) -> Any:
        secret = os.environ.get("RUNREEL_OIDC_CLIENT_SECRET") or None
        basic = "client_secret_basic" in self._endpoints().token_endpoint_auth_methods_supported
        method = "client_secret_basic" if basic else "client_secret_post"
        return OAuth2Client(
            self._settings.client_id,
            secret,
            token_endpoint_auth_method=method if secret else "none",
            scope=self._settings.scope,
            redirect_uri=callback,
            code_challenge_method="S256",
            **self._http,
        )

    def _endpoints(self) -> _Endpoints:
        if self._known is None:
            issuer = self._settings.issuer.rstrip("/")
            found = msgspec.convert(self._get(f"{issuer}/.well-known/openid-configuration"), _Endpoints)
            if found.issuer.rstrip("/") != issuer:
                raise ValueError(f"it calls itself {found.issuer}, not {issuer}")
            if not all(
                map(is_private, (found.token_endpoint, found.jwks_uri, found.userinfo_endpoint or issuer))
            ):
                raise ValueError("it names an endpoint without TLS")
            self._known = found
        return self._known

    def _get(self, url: str) -> Any:
        return httpx2.get(url, **self._http).raise_for_status().json()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, AuthlibBaseError, JoseError, ValueError, KeyError, TypeError) as error:
        log.warning("A sign-in through the identity provider failed: %r", error)
        status = 502 if isinstance(error, httpx2.HTTPError) else 403
        raise Denied(status, "The sign-in through the identity provider failed. The log says why.") from None

"""One place that serves models: `[providers.NAME]` in runreel.toml, or a vendor's usual variables."""

import os
from typing import Annotated, Literal
from urllib.parse import quote, urlencode, urlsplit

from msgspec import Meta, Struct

from runreel.model import RunreelError
from runreel.wire.endpoints import public_url

Api = Literal["openai", "anthropic", "gemini", "azure"]


class Vendor(Struct):
    """The variables are those that the vendor's own SDK reads."""

    public_url: str | None
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    paths: dict[str, str]
    """By wire format. New requests are written in the first."""


OPENAI_PATHS = {
    "openai.chat": "/chat/completions",
    "openai.responses": "/responses",
    "openai.completions": "/completions",
    "openai.embeddings": "/embeddings",
}
VENDORS: dict[Api, Vendor] = {
    "openai": Vendor(
        "https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",), OPENAI_PATHS
    ),
    "anthropic": Vendor(
        "https://api.anthropic.com",
        ("ANTHROPIC_BASE_URL",),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        {
            "anthropic.messages": "/v1/messages",
            "anthropic.messages.count_tokens": "/v1/messages/count_tokens",
        },
    ),
    "gemini": Vendor(
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"),
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        {
            "gemini.generate": "/v1beta/models/{model}:generateContent",
            "gemini.generate.count_tokens": "/v1beta/models/{model}:countTokens",
            "gemini.embed": "/v1beta/models/{model}:batchEmbedContents",
        },
    ),
    "azure": Vendor(
        None, ("AZURE_OPENAI_ENDPOINT",), ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"), OPENAI_PATHS
    ),
}
KEY_HEADERS = {"anthropic": "x-api-key", "gemini": "x-goog-api-key", "azure": "api-key"}


class ProviderSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    """One `[providers.NAME]` table. It names the variable that holds a key, since the file is shared."""

    api: Api | None = None
    """By default the table's name if that is an API's, and otherwise openai."""
    base_url: str | None = None
    api_key_env: str | None = None
    api_version: str | None = None
    headers: dict[str, str] = {}
    replays: list[str] = []
    """Hosts, with `*` for any text, whose recorded calls are replayed here."""
    timeout: Annotated[float, Meta(gt=0)] = 300.0
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4


class Endpoint(Struct, kw_only=True, frozen=True):
    name: str
    api: Api
    base_url: str
    chosen: bool
    """The user's settings give the address; otherwise it is the vendor's public one."""
    key_variables: tuple[str, ...]
    settings: ProviderSettings

    @classmethod
    def configured(cls, name: str, table: ProviderSettings) -> "Endpoint | None":
        """None for a vendor with no public address that the user has not set up."""
        own = next((api for api in VENDORS if api == name), None)
        api = table.api or own or "openai"
        vendor = VENDORS[api]
        # A vendor's variables serve its own table alone, so that its key never goes to another server.
        variables = vendor.url_variables if own == api else ()
        address = _first_set(variables)[1] or (table.base_url or "").strip()
        if not address and own != api:
            raise RunreelError(f"[providers.{name}] in runreel.toml needs a base_url.")
        if address and not _is_address(address):
            where = _first_set(variables)[0] or f"base_url in [providers.{name}]"
            raise RunreelError(f"{where} must be an http or https address, such as http://127.0.0.1:8000/v1.")
        if not (base_url := address or vendor.public_url):
            return None
        keys = (table.api_key_env,) if table.api_key_env else vendor.key_variables if own == api else ()
        return cls(
            name=name, api=api, base_url=base_url, chosen=bool(address), key_variables=keys, settings=table
        )

    @property
    def address(self) -> str:
        """Fit to show: without credentials or query."""
        return public_url(self.base_url).rstrip("/")

    @property
    def key(self) -> str | None:
        return _first_set(self.key_variables)[1]

    @property
    def chat_format(self) -> str:
        return next(iter(VENDORS[self.api].paths))

    def speaks(self, format_name: str) -> bool:
        return format_name in VENDORS[self.api].paths

    def url(self, format_name: str, model: str, stream: bool = False) -> str:
        if not self.speaks(format_name):
            raise RunreelError(f"The provider {self.name} does not take {format_name} requests.")
        base, _, query = self.base_url.partition("?")
        base, path = base.rstrip("/"), VENDORS[self.api].paths[format_name]
        extra = {}
        if self.api == "azure":
            base = base.removesuffix("/v1").removesuffix("/openai") + "/openai"
            if version := self.settings.api_version or os.environ.get("OPENAI_API_VERSION"):
                extra["api-version"] = version
                path = path if path == "/responses" else "/deployments/{model}" + path
            else:
                path = "/v1" + path
        elif self.api != "openai":
            base = base.removesuffix("/" + path.split("/")[1])
        if stream and self.api == "gemini":
            path, extra = path.replace(":generateContent", ":streamGenerateContent"), {"alt": "sse"}
        if "{model}" in path and not model.strip("."):
            raise RunreelError(f"A request to {self.name} must name a model.")
        path = path.format(model=quote(model.removeprefix("models/"), safe=""))
        query = "&".join(filter(None, (query, urlencode(extra))))
        return base + path + (f"?{query}" if query else "")

    def headers(self) -> dict[str, str]:
        variable, key = _first_set(self.key_variables)
        if not key and (self.settings.api_key_env or not self.chosen):
            raise RunreelError(
                f"No key for {self.name} at {self.address}: set {' or '.join(self.key_variables)}."
            )
        headers = {"anthropic-version": "2023-06-01"} if self.api == "anthropic" else {}
        if variable and key:
            if not (key.isascii() and key.isprintable()):
                raise RunreelError(f"{variable} holds a character that no key has. Set it again.")
            is_token = variable in VENDORS[self.api].key_variables[1:] and variable.endswith("_TOKEN")
            header = None if is_token else KEY_HEADERS.get(self.api)
            headers |= {header: key} if header else {"authorization": f"Bearer {key}"}
        return headers | {name.lower(): value for name, value in self.settings.headers.items()}


def _first_set(variables: tuple[str, ...]) -> tuple[str | None, str | None]:
    found = ((name, value) for name in variables if (value := os.environ.get(name, "").strip()))
    return next(found, (None, None))


def _is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False

"""Choose the endpoint for a model's name or for a recorded call.

A recorded address is only ever compared with the user's endpoints. It is never called, and a call goes to
a vendor's public API only if it was recorded there or the user asks for that vendor.
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Struct

from runreel import settings
from runreel.model import RunreelError
from runreel.providers.endpoint import VENDORS, Endpoint, ProviderSettings
from runreel.wire.endpoints import provider_at, public_url
from runreel.wire.writing.parameters import OPENAI_MODEL

MAKERS = {"openai": OPENAI_MODEL, "anthropic": re.compile("claude-"), "gemini": re.compile("gemini-")}
ALIASES = {"google": "gemini", "google-gla": "gemini", "gcp.gemini": "gemini", "azure.ai.openai": "azure"}


class Target(Struct, frozen=True):
    endpoint: Endpoint
    model: str

    def __str__(self) -> str:
        return f"{self.endpoint.name}:{self.model}"


class Providers:
    """The endpoints that this user has."""

    def __init__(self, tables: Mapping[str, ProviderSettings] | None = None) -> None:
        self._tables = {**dict.fromkeys(map(str, VENDORS), ProviderSettings()), **(tables or {})}

    @classmethod
    def from_settings(cls, folder: Path | None = None) -> "Providers":
        return cls(settings.section("providers", dict[str, ProviderSettings], folder))

    @property
    def endpoints(self) -> list[Endpoint]:
        """The user's own first, then the vendors'."""
        names = sorted(self._tables, key=lambda name: name in VENDORS)
        return [endpoint for name in names if (endpoint := Endpoint.configured(name, self._tables[name]))]

    def target(self, model: str) -> Target:
        """For `provider:model`, or a bare name if its maker is plain or OPENAI_BASE_URL is set."""
        if named := self._named(model):
            return named
        default, maker = self._endpoint("openai"), self._maker(model)
        if maker and (maker.chosen or not default.chosen):
            return Target(maker, model)
        if default.chosen:
            return Target(default, model)
        raise RunreelError(
            f"No provider is known to serve the model {model!r}. Write PROVIDER:{model} with one of "
            f"{', '.join(self._tables)}, or set OPENAI_BASE_URL to your server."
        )

    def for_recorded(
        self, format_name: str | None, url: str | None, recorded_model: str | None, model: str | None = None
    ) -> Target:
        """Where to send a call that was once made to `url`. `model` is the user's choice in its place."""
        if model and (named := self._named(model)):
            return named
        if not (wanted := model or recorded_model):
            raise RunreelError("The recorded call names no model. Choose one with --model.")
        host = _host(url or "")
        origin = self._origin(format_name, url or "", host, recorded_model or "")
        # Asked for another maker's model, leave a gateway only for an address that the user has set.
        maker = self._maker(model) if model else None
        stays = maker and origin and origin.speaks(maker.chat_format)
        if maker and not stays and (maker.chosen or (origin and not origin.chosen)):
            return Target(maker, wanted)
        if origin:
            return Target(origin, wanted)
        if format_name and not any(format_name in vendor.paths for vendor in VENDORS.values()):
            raise RunreelError(
                f"Requests in the format {format_name} cannot be sent as they are. Nothing was sent.\n"
                "  To have this one translated for another provider, name it: --model PROVIDER:MODEL"
            )
        variable = VENDORS[self._endpoint(_family(format_name, wanted)).api].url_variables[0]
        raise RunreelError(
            f"This call was recorded {f'against {host}' if host else 'with no address'}, and your settings "
            "do not say where to replay it. Nothing was sent.\n"
            f"  To use your own server, set {variable}, or add [providers.NAME] to runreel.toml.\n"
            "  To use a vendor's public API, name it: --model PROVIDER:MODEL"
        )

    def _origin(self, format_name: str | None, url: str, host: str, model: str) -> Endpoint | None:
        """The endpoint that stands for the one that the call was recorded against."""
        endpoints = self.endpoints
        for endpoint in endpoints:
            patterns = [pattern.lower() for pattern in endpoint.settings.replays]
            if any(fnmatchcase(name, p) for p in patterns for name in (host, host.partition(":")[0])):
                return endpoint
        able = [e for e in endpoints if format_name is None or e.speaks(format_name)]
        same = [endpoint for endpoint in able if host and _host(endpoint.address) == host]
        if same:
            return max(same, key=lambda e: (public_url(url).startswith(e.address), len(e.address)))
        azure = provider_at(url) == "azure.ai.openai" or "/openai/deployments/" in url
        names = ["azure"] * azure + [_family(format_name, model), "openai"][: 1 if format_name else 2]
        return next((e for name in names for e in able if e.name == name and e.chosen), None)

    def _named(self, model: str) -> Target | None:
        """Other colons belong to the model's own name, as in `llama3:8b`."""
        prefix, colon, name = (part.strip() for part in model.partition(":"))
        prefix = prefix if prefix in self._tables else ALIASES.get(prefix.lower(), prefix.lower())
        if not (colon and prefix in self._tables):
            return None
        if not name:
            raise RunreelError(f"{model!r} names a provider but no model.")
        return Target(self._endpoint(prefix), name)

    def _maker(self, model: str) -> Endpoint | None:
        return next((self._endpoint(name) for name, names in MAKERS.items() if names.match(model)), None)

    def _endpoint(self, name: str) -> Endpoint:
        if endpoint := Endpoint.configured(name, self._tables[name]):
            return endpoint
        raise RunreelError(
            "Azure has no address: set AZURE_OPENAI_ENDPOINT, or base_url in [providers.azure]."
        )


def _family(format_name: str | None, model: str) -> str:
    if (prefix := (format_name or "").partition(".")[0]) in MAKERS:
        return prefix
    return next((name for name, names in MAKERS.items() if names.match(model)), "openai")


def _host(url: str) -> str:
    """With its port, unless that is the usual one."""
    host = public_url(url).split("//", 1)[-1].partition("/")[0].lower()
    return host.removesuffix(":443").removesuffix(":80")

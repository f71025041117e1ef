"""A server's catalog and login settings, and the admission of its callers."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from starlette.concurrency import run_in_threadpool

from runreel.client.access import PROJECT_HEADER
from runreel.server.auth import owner
from runreel.server.auth.caller import Caller
from runreel.server.auth.identity import Presented, identify, key_in
from runreel.server.auth.options import AccessOptions, catalog_url, resolve
from runreel.server.auth.owner import Welcome
from runreel.server.auth.rules import Need
from runreel.store.catalog import Catalog

if TYPE_CHECKING:
    from runreel.server.auth.oidc import Provider

__all__ = ["Access", "AccessOptions", "Welcome"]


class Access:
    def __init__(self, folder: Path, host: str, options: AccessOptions | None = None) -> None:
        options = options or AccessOptions()
        self.settings = resolve(host, options)
        self.catalog = Catalog(folder, catalog_url(options.catalog))

    def welcome(self, url: str) -> Welcome | None:
        """How to get in, if there is a login. The first time, this makes the first owner."""
        return owner.welcome(self.catalog, self.settings.public_url or url) if self.settings.enabled else None

    async def identify(self, presented: Presented) -> Caller:
        known: Caller | None = self.catalog.peek(presented)
        return known or await run_in_threadpool(self._identify, presented)

    def admit_call(self, metadata: Mapping[str, str], need: Need) -> Caller:
        """The caller of a request that is not HTTP, by its lower-case metadata. Raises `Denied`."""
        caller = self._identify(Presented(key_in(metadata), project=metadata.get(PROJECT_HEADER) or None))
        caller.require(need)
        return caller

    @cached_property
    def provider(self) -> "Provider | None":
        from runreel.server.auth.oidc import Provider  # a slow import, which few requests need

        return Provider(self.settings.oidc) if self.settings.oidc else None

    def _identify(self, presented: Presented) -> Caller:
        login = self.settings.enabled
        return self.catalog.cached(presented, lambda: identify(self.catalog, presented, login=login))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.catalog.close()

"""Which model the assistant talks to: the user's if the environment names one, and else the scripted one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from runreel.demo.provider import LARGE, SMALL, scripted_provider
from runreel.model import RunreelError

SCRIPTED_TIMEOUT = 1.5
"""Seconds. The scripted provider takes longer than this only to compare every product."""


@dataclass(frozen=True)
class Models:
    scripted: bool
    settings: dict[str, object]
    """For the assistant's settings.toml, so that a replay asks for the same models with no variable set."""

    @classmethod
    def choose(cls, model: str | None = None, fallback_model: str | None = None) -> "Models":
        if not (os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL")):
            if model or fallback_model:
                raise RunreelError("A real model needs OPENAI_API_KEY or OPENAI_BASE_URL. Set one of them.")
            return cls(True, {"model": LARGE, "fallback_model": SMALL, "timeout_seconds": SCRIPTED_TIMEOUT})
        named = {"model": model, "fallback_model": fallback_model or model}
        return cls(False, {setting: name for setting, name in named.items() if name})

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Let this process reach the models too, so that the server's playground needs no key."""
        with self.reachable() as variables, environment(variables):
            yield

    @contextmanager
    def reachable(self) -> Iterator[dict[str, str]]:
        """The variables that lead the assistant to the models. The scripted provider ends with the block."""
        if self.scripted:
            with scripted_provider() as variables:
                yield variables | {"no_proxy": "127.0.0.1"}
        else:  # the openai package wants a key even where a local server does not
            yield {"OPENAI_API_KEY": os.environ.get("OPENAI_API_KEY") or "none"}


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    """Set these for the block."""
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(earlier)

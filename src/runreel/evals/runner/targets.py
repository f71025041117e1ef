"""A function, an HTTP endpoint or a command, as something for the worker to call."""

import functools
import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from runreel.evals.importing import import_address, split_address
from runreel.evals.runner.protocol import Setup, Target
from runreel.evals.sample import as_text
from runreel.evals.values import MISSING, at_path, parsed
from runreel.model import RunreelError, Span
from runreel.replay.entrypoint import bound
from runreel.sdk.handles import current

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass
class Reply:
    """An output, with spans that another process recorded for it."""

    value: Any
    spans: list[Span] = field(default_factory=list)


def load(setup: Setup) -> Callable[..., Any]:
    target = setup.target
    if not target.function:
        return _endpoint(target, setup) if target.url else _command(target, setup.timeout)
    function = import_address(target.function)
    module, path = split_address(target.function)
    file = getattr(sys.modules.get(module), "__file__", None)
    if setup.checkout and file and not Path(file).resolve().is_relative_to(setup.checkout):
        raise RunreelError(
            f"{target.function} comes from {file}, outside the repository, so the baseline would run "
            "today's code. Set `folder` in the suite to the folder that holds it, or use a stored report."
        )
    owner = functools.reduce(getattr, path.split(".")[:-1], sys.modules.get(module))
    return bound(function, owner, Path.cwd(), lambda note: None)


def _endpoint(target: Target, setup: Setup) -> Callable[[Any], Any]:
    import httpx2

    from runreel.settings import is_loopback

    url = _expanded(target.url or "")
    client = httpx2.Client(
        headers={name: _expanded(value) for name, value in target.headers.items()},
        timeout=setup.timeout,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=setup.threads),
        trust_env=not is_loopback(urlsplit(url).hostname or ""),
    )

    def endpoint(input: Any) -> Any:
        values = target.arguments | (input if isinstance(input, dict) else {"input": input})
        body = values if target.body is None else _filled(target.body, {"input": input} | values)
        sent: dict[str, Any] = {"params" if target.method.upper() == "GET" else "json": body}
        reply = client.request(target.method, url, headers=current().headers(), **sent)
        if not reply.is_success:
            problem = f"The endpoint answered {reply.status_code}: {reply.text[:300]}"
            raise httpx2.HTTPStatusError(problem, request=reply.request, response=reply)
        return _output(
            reply.json() if "json" in reply.headers.get("content-type", "") else reply.text, target
        )

    return endpoint


def _command(target: Target, timeout: float) -> Callable[[Any], Reply]:
    from runreel.evals.runner.collector import Collector

    collector = Collector()

    def command(input: Any) -> Reply:
        values = {"input": input} | target.arguments | (input if isinstance(input, dict) else {})
        words = [as_text(_filled(word, values)) for word in target.command]
        with (
            collector.collecting() as (variables, spans),
            subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                env=os.environ | variables,
            ) as process,
        ):
            try:
                printed, complaints = process.communicate(as_text(input), timeout)
            except subprocess.TimeoutExpired:
                process.kill()  # what it started ends with the worker
                raise RunreelError(f"The command did not finish within {timeout:g} s.") from None
        if process.returncode:
            raise RunreelError(
                f"The command ended with status {process.returncode}: {complaints.strip()[-300:]}"
            )
        return Reply(_output(printed.removesuffix("\n"), target), spans)

    return command


def _expanded(text: str) -> str:
    try:
        return _VARIABLE.sub(lambda found: os.environ[found[1]], text)
    except KeyError as missing:
        raise RunreelError(
            f"The target needs the environment variable {missing}, which is not set."
        ) from None


def _filled(template: Any, values: dict[str, Any]) -> Any:
    """Each `{{name}}` replaced once. Standing alone, it keeps its value's type."""

    def value(found: re.Match[str]) -> Any:
        if (given := at_path(values, found[1])) is MISSING:
            raise RunreelError(f"The target uses {found[0]}, and the case's input has no {found[1]}.")
        return given

    if isinstance(template, dict):
        return {name: _filled(item, values) for name, item in template.items()}
    if isinstance(template, list):
        return [_filled(item, values) for item in template]
    if not isinstance(template, str):
        return template
    alone = _PLACEHOLDER.fullmatch(template)
    return value(alone) if alone else _PLACEHOLDER.sub(lambda found: as_text(value(found)), template)


def _output(reply: Any, target: Target) -> Any:
    if target.output is None:
        return reply
    with suppress(msgspec.DecodeError):
        if (found := at_path(parsed(reply), target.output)) is not MISSING:
            return found
    raise RunreelError(f"The reply has no {target.output}: {as_text(reply)[:300]}")

"""Copies of the registry's prompts, in memory and on disk. A copy serves until a newer one has arrived."""

import hashlib
import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from runreel import settings
from runreel.model import PromptVersion, RunreelError
from runreel.sdk import setup
from runreel.sdk.export.destination import Destination
from runreel.sdk.guard import warn_once
from runreel.sdk.http.attempt import unwatched
from runreel.sdk.prompts import Prompt

TIMEOUT = 5.0
GLANCE = 0.5
"""Seconds that a process waits for the server when it starts with a copy on disk, which may be old."""
RETRY = 5.0


class _OnDisk(Struct):
    """A stored format."""

    format: int
    prompt: PromptVersion


class _Refusal(Struct):
    message: str


class _Copy:
    def __init__(self, destination: Destination, project: str, name: str, wanted: str) -> None:
        self._destination, self._project, self._name, self._wanted = destination, project, name, wanted
        own = msgspec.json.encode([destination.url, destination.api_key, project, name, wanted])
        self._file = settings.state_folder() / "prompts" / f"{hashlib.sha256(own).hexdigest()[:32]}.json"
        self.prompt: Prompt | None = None
        self.error: str | None = None
        self.asked_at: float | None = None
        self.answered = threading.Event()
        with suppress(OSError, ValueError, msgspec.DecodeError):
            self.prompt = self._checked(msgspec.json.decode(self._file.read_bytes(), type=_OnDisk).prompt)

    def renew(self) -> None:
        """In the background. A thread that a fork left behind is given up after its timeout."""
        now = time.monotonic()
        if self.asked_at is None or self.answered.is_set() or now - self.asked_at > 2 * TIMEOUT:
            self.asked_at, self.answered = now, threading.Event()
            with suppress(RuntimeError):  # no thread can start at exit
                threading.Thread(
                    target=self._renew, args=[self.answered], name="runreel-prompt", daemon=True
                ).start()

    def _renew(self, answered: threading.Event) -> None:
        try:
            fetched = self._checked(identity := self._fetch())
            if not self.prompt or self.prompt.sha256 != fetched.sha256:
                self.prompt = fetched
                self._save(identity)
            self.error = None
        except Exception as error:
            server = self._destination.host
            self.error = (
                str(error) if isinstance(error, RunreelError) else f"No Runreel server answers at {server}."
            )
            copy = (
                f"Version {self.prompt.version} stays in use." if self.prompt else "There is no copy of it."
            )
            warn_once(f"Runreel cannot fetch the prompt {self._name}. {copy} {self.error}")
        finally:
            answered.set()

    def _fetch(self) -> PromptVersion:
        query = urlencode({"name": self._name, "version": self._wanted})
        headers = {"X-Runreel-Project": self._project} if self._project else {}
        with unwatched():
            answer = self._destination.ask(f"/api/v1/prompts/fetch?{query}", None, headers, TIMEOUT)
        if answer.status != 200:
            raise RunreelError(msgspec.json.decode(answer.body, type=_Refusal).message)
        return msgspec.json.decode(answer.body, type=PromptVersion)

    def _checked(self, found: PromptVersion) -> Prompt:
        if (found.name, found.sha256) != (
            self._name,
            hashlib.sha256((found.template or "").encode()).hexdigest(),
        ):
            raise ValueError("The text does not match its checksum.")
        return Prompt.of(found)

    def _save(self, identity: PromptVersion) -> None:
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._file.parent, delete=False) as file:
                file.write(msgspec.json.encode(_OnDisk(1, identity)))
            Path(file.name).replace(self._file)
        except OSError:
            warn_once(
                f"Runreel cannot keep prompts in {self._file.parent}. Set RUNREEL_HOME to a writable folder."
            )


_copies: dict[tuple[Destination, str, str, str], _Copy] = {}


def get(name: str, wanted: str, max_age: float, *, patient: bool = True) -> Prompt:
    """With no copy at all, a `patient` caller waits for the server each time, and another only at first."""
    key = (setup.destination(), os.environ.get("RUNREEL_PROJECT", "").strip(), name, wanted)
    copy = _copies.get(key) or _copies.setdefault(key, _Copy(*key))
    if copy.asked_at is None or not (copy.prompt or (copy.error and not patient)):
        ailing = any(
            other.error or (other.asked_at and not other.answered.is_set()) for other in [*_copies.values()]
        )
        copy.renew()
        if not copy.answered.wait(GLANCE * (not ailing) if copy.prompt else TIMEOUT):
            copy.error = copy.error or "The server does not answer in time."
    elif time.monotonic() - copy.asked_at >= (RETRY if copy.error else max_age):
        copy.renew()
    if copy.prompt is None:
        raise RunreelError(
            f"The prompt {name} ({wanted}) cannot be fetched, and there is no copy. {copy.error}"
        )
    return copy.prompt

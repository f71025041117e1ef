"""What the stages of the demo share."""

import shlex
import shutil
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from runreel.client import Client
from runreel.demo.application import Application
from runreel.demo.models import Models
from runreel.model import Run

PRODUCT = "Flexible"
COMPLAINT = f"What is the rate on the {PRODUCT} deposit?"
"""The question whose answer a customer complains about."""

WIDTH = 110


class Narrator:
    """Numbered headings with indented lines under them."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self._headings = 0

    def heading(self, text: str) -> None:
        self._headings += 1
        self.say(f"\n{self._headings}. {text}")

    def line(self, text: str) -> None:
        """A line that is never broken, since it may hold a link or a command."""
        self.say(f"   {text}".rstrip())

    def fact(self, label: str, text: str) -> None:
        lead = f"   {label:<10}"
        lines = textwrap.wrap(" ".join(text.split()), WIDTH - len(lead), break_long_words=False)
        self.say(lead + f"\n{' ' * len(lead)}".join(lines))


@dataclass(frozen=True)
class Session:
    client: Client
    data: Path
    folder: Path
    """This walk's copies of the assistant, and its bundle."""
    faulty: Application
    models: Models
    tell: Narrator

    def record(self, application: Application, questions: list[str]) -> list[Run]:
        """Ask the assistant, and read its runs back from the server. No questions means all the traffic."""
        with self.models.reachable() as variables:
            own = {"RUNREEL_URL": self.client.url, "RUNREEL_SPOOL": str(self.folder / "spool")}
            replies = application.ask(questions, own | variables, 6 if self.models.scripted else 1)
        return [self.client.run(reply.run_id) for reply in replies]

    def link(self, run: Run) -> str:
        return f"{self.client.url}/runs/{run.run_id}"


def shown(path: Path) -> str:
    """A path as a shell word, relative if it lies under the current folder."""
    inside = path.is_relative_to(Path.cwd())
    text = str(path.relative_to(Path.cwd()) if inside else path)
    return shlex.quote(f"./{text}" if text.startswith("-") else text)


def program() -> str:
    """How the user's shell can start this installation of Runreel."""
    script = Path(sys.executable).with_name("runreel")
    if not script.is_file():
        return f"{shlex.quote(sys.executable)} -m runreel"
    on_path = shutil.which("runreel")
    if on_path and script.samefile(on_path):
        return "runreel"
    return "./runreel" if script.parent == Path.cwd() else shown(script)

"""Write `help.txt`, the help of every command: `python -m runreel.cli.help_pages`.

Rendering a page means importing its command, which takes ten times as long as printing it from this file.
A test fails when the file is out of date.
"""

import io
from collections.abc import Iterator

from cyclopts import App
from cyclopts.help import DefaultFormatter, PanelSpec
from rich import box
from rich.console import Console

from runreel.cli.main import HELP_FILE, HELP_MARK, application, summaries

WIDTH = 80


def render() -> str:
    pages = []
    for name in summaries():
        app = application(name)
        app.help_formatter = DefaultFormatter(panel_spec=PanelSpec(box=box.SIMPLE, padding=(0, 0, 0, 4)))
        for words in _commands(app[name], [name]):
            console = Console(file=(text := io.StringIO()), width=WIDTH, color_system=None)
            app.help_print(words, console=console)
            page = "\n".join(line.rstrip() for line in text.getvalue().strip().splitlines())
            pages.append(f"{HELP_MARK}{' '.join(words)} --help\n{page}\n")
    return "\n".join(pages)


def _commands(app: App, words: list[str]) -> Iterator[list[str]]:
    yield words
    for name in app:
        if not name.startswith("-"):
            yield from _commands(app[name], [*words, name])


if __name__ == "__main__":
    HELP_FILE.write_text(render(), encoding="utf-8")

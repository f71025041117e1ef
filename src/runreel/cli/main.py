"""Find the command and run it. Only the chosen command is imported, so help and start-up stay quick."""

import gc
import importlib
import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from cyclopts import App

COMMANDS = Path(__file__).with_name("commands")
HELP_FILE = Path(__file__).with_name("help.txt")
HELP_MARK = "$ runreel "
HELP_FLAGS = ("-h", "--help")
UNDECIDED = 2
EXTRAS = {
    "server": (
        "alembic",
        "argon2",
        "authlib",
        "grpc",
        "joserfc",
        "prometheus_client",
        "pyarrow",
        "chdb",
        "clickhouse_connect",
        "fastapi",
        "openai",
        "sqlalchemy",
        "starlette",
        "uvicorn",
    ),
    "postgres": ("psycopg",),
    "mcp": ("mcp",),
    "models": ("huggingface_hub", "tokenizers", "torch", "transformers"),
}


def summaries() -> dict[str, str]:
    """Each command's name and the first line of its docstring."""
    found = {}
    for path in sorted(COMMANDS.glob("[a-z]*.py")):
        with path.open(encoding="utf-8") as source:
            found[path.stem] = source.readline().strip().strip('"')
    return found


def overview() -> str:
    rows = "\n".join(f"  {name:<11}{summary}" for name, summary in summaries().items())
    return (
        "Usage: runreel COMMAND [ARGUMENTS]\n\n"
        "Record, replay and test the runs of an LLM application.\n\n"
        f"{rows}\n\n"
        "`runreel COMMAND --help` describes a command.\n"
        "Exit status: 0 reproduced or passed, 1 diverged or regressed, 2 could not decide."
    )


def stored_help(words: list[str]) -> str | None:
    """The page of a command or subcommand, as `help_pages` wrote it."""
    page = HELP_FILE.read_text(encoding="utf-8").partition(f"{HELP_MARK}{' '.join(words)} --help\n")[2]
    return page.partition(f"\n{HELP_MARK}")[0].rstrip() or None


def application(name: str) -> "App":
    import cyclopts

    module = importlib.import_module(f"runreel.cli.commands.{name}")
    app = cyclopts.App(name="runreel", version_flags=[], default_parameter=cyclopts.Parameter(negative=()))
    app.command(getattr(module, "app", None) or module.command, name=name)
    return app


def dispatch(arguments: list[str]) -> int:
    app = application(arguments[0])
    return int(app(arguments, exit_on_error=False, print_error=False, result_action="return_value") or 0)


def explain(error: Exception) -> str:
    """What to tell the user about an error that ended a command."""
    import traceback

    from cyclopts import CycloptsError

    from runreel.model import RunreelError

    if isinstance(error, CycloptsError):
        return f"{error}\n  `runreel {' '.join([*(error.command_chain or ()), '--help'])}` lists the options."
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, RunreelError | OSError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        for extra, modules in EXTRAS.items():
            if (error.name or "").partition(".")[0] in modules:
                return f"This command needs the `{extra}` extra. Install it: pip install 'runreel[{extra}]'"
    return "".join(traceback.format_exception(error))


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status."""
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    name = arguments[0] if arguments else "--help"
    if name in HELP_FLAGS:
        print(overview())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(version("runreel"))
        return 0
    if name not in summaries():
        print(f"runreel has no command {name!r}.\n\n{overview()}", file=sys.stderr)
        return UNDECIDED
    try:
        if arguments[-1] in HELP_FLAGS and (page := stored_help(arguments[:-1])):
            print(page, flush=True)
            return 0
        return dispatch(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return UNDECIDED
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # status 1 means "diverged or regressed", so a crash must not end with it
        from runreel.cli.output import plain, print_json

        message = explain(error)
        print(plain(message), file=sys.stderr)
        if "--json" in arguments:
            print_json({"error": message})
        return UNDECIDED


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every letter
        sys.stdout.reconfigure(errors="backslashreplace")
    # Looking for cycles among the imported modules, as they load and at exit, is a fifth of a short command.
    gc.set_threshold(50_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)

import json
import subprocess
import sys

import pytest

from runreel.cli.help_pages import render
from runreel.cli.main import HELP_FILE, explain, run
from runreel.cli.output import plain


def test_unknown_command_cannot_decide(capsys):
    assert run(["frobnicate"]) == 2
    assert "no command 'frobnicate'" in capsys.readouterr().err


def test_missing_extra_says_how_to_install_it():
    assert "runreel[server]" in explain(ModuleNotFoundError("No module named 'chdb'", name="chdb"))


def test_escape_sequences_do_not_reach_the_terminal():
    assert plain("a\x1b[2Jб\n") == "a\\x1b[2Jб\n"


def test_stored_help_is_that_of_todays_commands():
    is_current = HELP_FILE.read_text(encoding="utf-8") == render()
    assert is_current, "Run: python -m runreel.cli.help_pages"


@pytest.mark.parametrize("line", ["keys create --help", "keys create -h", "help keys create"])
def test_help_imports_no_command(line):
    code = f"from runreel.cli.main import *; run({line.split()}); sys.exit('cyclopts' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("Usage:"), "--scope" in done.stdout) == (0, 1, True)


def test_wrong_option_is_an_error_in_json_too(capfd):
    assert run(["keys", "create", "app", "--colour", "--json"]) == 2
    error = json.loads(capfd.readouterr().out)["error"]
    assert "--colour" in error and "`runreel keys create --help`" in error

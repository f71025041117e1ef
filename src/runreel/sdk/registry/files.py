"""Prompts as files. A file's whole text is the template, and its path without the ending is the name."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from runreel.model import RunreelError

FOLDER = "prompts"
ENDINGS = (".txt", ".md", ".prompt", ".j2", ".jinja", ".jinja2", ".tmpl")
LARGEST_FILE = 1 << 20


def by_name(paths: Iterable[Path]) -> dict[str, Path]:
    """The given files, and the prompts in the given folders."""
    found: dict[str, Path] = {}
    for path in (Path(os.path.normpath(path.absolute())) for path in paths):
        if not path.exists():
            raise RunreelError(f"{path} does not exist.")
        base = _base(path)
        for file in sorted(filter(_is_prompt, _visible(path))) if path.is_dir() else [path]:
            name = file.relative_to(base).with_suffix("")
            name = name.with_suffix("") if name.suffix.lower() in ENDINGS else name
            other = found.setdefault(unicodedata.normalize("NFC", name.as_posix()).strip(), file)
            if other != file:
                raise RunreelError(f"{other} and {file} would both be the prompt {name}. Rename one.")
            if file.stat().st_size > LARGEST_FILE:
                raise RunreelError(
                    f"{file} is over {LARGEST_FILE >> 20} MiB, which is too large for a prompt."
                )
    return found


def read(file: Path) -> str:
    """Text as editors save it: with or without a byte-order mark, and with any line endings."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RunreelError(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise RunreelError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    if not text.strip():
        raise RunreelError(f"{file} is empty.")
    return text


def template_in(folder: Path, name: str) -> str:
    if not folder.is_dir() or (file := by_name([folder]).get(name)) is None:
        raise RunreelError(f"The folder {folder.absolute()} has no file for the prompt {name}.")
    return read(file)


def _base(path: Path) -> Path:
    """The folder `prompts` if the path is in it, so that a file has one name however it is given."""
    start = path if path.is_dir() else path.parent
    for folder in (start, *start.parents):
        if folder.name == FOLDER:
            return folder
        if (folder / ".git").exists():
            break
    return start


def _visible(folder: Path) -> list[Path]:
    return [
        file for file in folder.rglob("*") if not any(p[0] in ".~" for p in file.relative_to(folder).parts)
    ]


def _is_prompt(file: Path) -> bool:
    return file.suffix.lower() in ENDINGS and file.stem.lower() != "readme" and file.is_file()

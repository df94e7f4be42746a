"""Patterns that name many files: `shards/*.tar` and `shards/{000..099}.tar`."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path

from mmdoc.corpora.limits import MAX_SHARDS
from mmdoc.errors import MmdocError

BRACES = re.compile(r"\{(?:(\d{1,12})\.\.(\d{1,12})|([^{},]*,[^{}]*))\}")
WILDCARD = re.compile(r"[*?[]")


def expand(pattern: str) -> list[Path]:
    """The files that `pattern` names. One that is named outright must exist."""
    paths = []
    for number, name in enumerate(_expand_braces(pattern)):
        if number == MAX_SHARDS:
            raise MmdocError(f"{pattern} names more than {MAX_SHARDS:,} files")
        if Path(name).exists():
            paths.append(Path(name))
        elif matches := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207 (the pattern may be absolute)
            paths += map(Path, matches)
        else:
            raise MmdocError(f"nothing matches {name}" if WILDCARD.search(name) else f"{name} does not exist")
    return paths


def _expand_braces(pattern: str) -> Iterator[str]:
    if not (braces := BRACES.search(pattern)):
        yield pattern
        return
    first, last, listed = braces.groups()
    if listed is None and int(first) > int(last):
        raise MmdocError(f"the range {braces[0]} runs backwards")
    choices = listed.split(",") if listed else (str(n).zfill(len(first)) for n in range(int(first), int(last) + 1))
    for choice in choices:
        yield from _expand_braces(pattern[: braces.start()] + choice + pattern[braces.end() :])

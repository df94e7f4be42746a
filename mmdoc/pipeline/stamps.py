"""Deciding whether a stage must run. Each stage has a folder, and a stamp in it says what it was made from."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mmdoc.errors import MmdocError
from mmdoc.files import fingerprint, read_json, write_json
from mmdoc.progress import say

FORMAT = 1
STAMP = "stage.json"


@dataclass(frozen=True)
class Output:
    folder: Path
    fingerprint: str  # of the inputs; what later stages depend on
    result: dict[str, Any]


def run_stage(
    folder: Path,
    inputs: Any,
    build: Callable[[Path], dict[str, Any] | None],
    outdated: Literal["delete", "set aside", "overwrite"] = "delete",
) -> Output:
    """Call `build(folder)`, unless the folder already holds what `inputs` give.

    A build that was cut short is called again on what it left, so it may resume. What other inputs gave is
    deleted, or overwritten, or set aside under `earlier/` until those inputs come back.
    """
    wanted = fingerprint(inputs)
    stamp = _read_stamp(folder)
    if stamp is None and any(_files(folder)):
        raise MmdocError(f"{folder} holds files that mmdoc did not write; move them or choose another folder")

    if stamp and stamp["fingerprint"] != wanted:
        if outdated == "set aside":
            aside = _earlier(folder, stamp["fingerprint"])
            aside.parent.mkdir(exist_ok=True)
            folder.rename(aside)
            say(f"{folder.name}: its inputs changed; the earlier one is now {aside}")
        elif outdated == "delete":
            _empty(folder, [folder / name for name in stamp["files"]] if "files" in stamp else _files(folder))
        stamp = None
    if stamp is None and _earlier(folder, wanted).is_dir():
        shutil.rmtree(folder, ignore_errors=True)  # it holds no file
        _earlier(folder, wanted).rename(folder)
        stamp = _read_stamp(folder)

    if stamp and "files" in stamp and all((folder / name).is_file() for name in stamp["files"]):
        return Output(folder, wanted, stamp["result"])

    write_json(folder / STAMP, {"fingerprint": wanted}, FORMAT)
    for leftover in folder.rglob(".*.partial*"):
        leftover.unlink()
    before = {path: path.stat().st_mtime_ns for path in _files(folder)} if outdated == "overwrite" else {}
    result = build(folder) or {}
    written = [path for path in _files(folder) if before.get(path) != path.stat().st_mtime_ns]
    # Logs and resumable states may be deleted without making the stage run again.
    names = [path.relative_to(folder).as_posix() for path in written if not path.match("logs/*")]
    names = [name for name in names if not name.endswith(".safetensors")]
    write_json(folder / STAMP, {"fingerprint": wanted, "result": result, "files": names}, FORMAT)
    return Output(folder, wanted, result)


def _read_stamp(folder: Path) -> dict[str, Any] | None:
    return read_json(folder / STAMP, FORMAT, "its folder") if (folder / STAMP).exists() else None


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")


def _earlier(folder: Path, name: str) -> Path:
    return folder.parent / "earlier" / f"{folder.name}-{name}"


def _empty(folder: Path, files: list[Path]) -> None:
    """The stamp stays, since it marks the folder as ours, but it stops vouching for the files first."""
    write_json(folder / STAMP, {"fingerprint": ""}, FORMAT)
    for path in files:
        if path != folder / STAMP:
            path.unlink(missing_ok=True)

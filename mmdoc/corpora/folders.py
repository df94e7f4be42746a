"""A folder of pictures, each with a `.txt` file of the same name."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mmdoc.corpora.decoding import read_small_text
from mmdoc.corpora.rows import is_hidden, is_picture_name, readable, rejected, text_blocks
from mmdoc.errors import RowError
from mmdoc.pair import Pair, Row


def walk_files(root: Path) -> Iterator[dict[str, dict[str, Path]]]:
    """For each folder under `root`, its files in order of name, by stem and then by suffix in lower case."""
    for folder, subfolders, names in os.walk(root, onerror=_raise):
        subfolders[:] = sorted(name for name in subfolders if not is_hidden(name))
        by_stem: dict[str, dict[str, Path]] = defaultdict(dict)
        for file in (Path(folder, name) for name in sorted(names) if not is_hidden(name)):
            by_stem[file.stem][file.suffix.lower()] = file
        yield by_stem


def walk_pictures(root: Path) -> Iterator[tuple[Path, dict[str, Path]]]:
    """Each picture under `root` with the files beside it: `a.jpg` has `a.txt` or `a.jpg.txt`."""
    for by_stem in walk_files(root):
        for files in by_stem.values():
            for file in files.values():
                if is_picture_name(file.name):
                    yield file, files | by_stem.get(file.name, {})


def read_folder(root: Path) -> Iterator[Row]:
    root = root.resolve()
    for picture, beside in walk_pictures(root):
        name = readable(picture.relative_to(root).as_posix())
        fields = {"image": name, "text": ""}
        try:
            fields["text"] = read_small_text(beside.get(".txt", picture.with_suffix(".txt"))).strip()
            yield Pair(name, picture, text_blocks(fields["text"]), root.name, fields=fields)
        except RowError as error:
            yield rejected(name, error, fields)


def _raise(error: OSError) -> None:
    raise error

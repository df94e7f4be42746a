"""A table of results, and how it is written as CSV, Markdown and LaTeX."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmdoc.files import write_csv, write_text
from mmdoc.metrics import Estimate

THESIS_NOTE = "† The thesis's figure, measured on other data."
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's \\ it would start an argument, and so would *
    "]": "{]}",
    "*": "{*}",
    "†": r"\dag{}",
}


@dataclass(frozen=True)
class Cell:
    """A number of ours, with its interval and the thesis's figure where there are any."""

    value: float | None = None
    interval: tuple[float, float] | None = None
    thesis: float | None = None
    digits: int = 3

    @classmethod
    def of(cls, estimate: Estimate | None, thesis: float | None = None) -> "Cell":
        return cls(estimate[0], (estimate[1], estimate[2]), thesis) if estimate else cls(thesis=thesis)

    @property
    def parts(self) -> tuple[str, str, str]:
        show = f"{{:.{self.digits}f}}".format
        return (
            "-" if self.value is None else show(self.value),
            f"[{show(self.interval[0])}, {show(self.interval[1])}]" if self.interval else "",
            "" if self.thesis is None else f"({show(self.thesis)}†)",
        )

    def __str__(self) -> str:
        return " ".join(filter(None, self.parts))


@dataclass(frozen=True)
class Table:
    """Each row maps the CSV's column names to text, a whole number or a `Cell`."""

    name: str
    title: str
    rows: list[dict[str, Any]]
    note: str = ""

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0]) if self.rows else ["note"]

    @property
    def shown(self) -> list[str]:
        """The columns that have something to show."""
        return [name for name in self.columns if any(row[name] != "" for row in self.rows)] or self.columns

    @property
    def footer(self) -> str:
        cells = [cell for row in self.rows for cell in row.values() if isinstance(cell, Cell)]
        notes = [
            self.note,
            "Brackets hold 95% intervals." if any(cell.interval for cell in cells) else "",
            THESIS_NOTE if any(cell.thesis is not None for cell in cells) else "",
        ]
        return " ".join(filter(None, notes))

    def write(self, folder: Path) -> None:
        flat = [_flatten(row, self) for row in self.rows]
        write_csv(
            folder / f"{self.name}.csv",
            list(flat[0]) if flat else self.columns,
            [[*r.values()] for r in flat],
        )
        write_text(folder / f"{self.name}.md", self.markdown())
        write_text(folder / f"{self.name}.tex", self.latex())

    def grid(self) -> list[list[str]]:
        rows = [[" ".join(str(row[name]).split()) for name in self.shown] for row in self.rows]
        return [[heading(name) for name in self.shown], *rows]

    def markdown(self) -> str:
        grid = [[_escape_markdown(cell) for cell in row] for row in self.grid()]
        widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in grid]
        parts = [f"**{_escape_markdown(self.title)}**", "\n".join(lines), _escape_markdown(self.footer)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        """Needs the packages booktabs and adjustbox."""
        escape = str.maketrans(_LATEX)
        header, *rows = (" & ".join(cell.translate(escape) for cell in row) + r" \\" for row in self.grid())
        caption = f"{self.title}. {self.footer}".strip().translate(escape)
        lines = [
            r"\begin{table}\centering",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{{'l' * len(self.shown)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{adjustbox}",
            rf"\caption{{{caption}}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def heading(column: str) -> str:
    return " ".join(word.upper() if word in ("mi", "sc", "f1") else word for word in column.split("_"))


def _flatten(row: dict[str, Any], table: Table) -> dict[str, Any]:
    """In a CSV file, the interval and the thesis's figure are columns of their own."""
    flat = {}
    for name, cell in row.items():
        if not isinstance(cell, Cell):
            flat[name] = cell
            continue
        column = [other[name] for other in table.rows if isinstance(other[name], Cell)]
        numbers = {name: cell.value}
        if any(other.interval for other in column):
            numbers |= dict(zip((f"{name}_low", f"{name}_high"), cell.interval or (None, None), strict=True))
        if any(other.thesis is not None for other in column):
            numbers[f"{name}_thesis_other_data"] = cell.thesis
        for key, number in numbers.items():
            flat[key] = "" if number is None else round(float(number), 4) if cell.digits else round(number)
    return flat


def _escape_markdown(text: str) -> str:
    # An underscore inside a word and a bracket that starts no link are plain text already.
    return re.sub(r"[\\`*<>|&~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[]", r"\\\g<0>", text)

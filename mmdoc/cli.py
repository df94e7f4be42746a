"""The command line: arguments in, one call into the package, and errors as one line."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import mmdoc
from mmdoc.errors import MmdocError
from mmdoc.pipeline import STAGES


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="mmdoc", description=mmdoc.__doc__)
    parser.add_argument("--version", action="version", version=f"mmdoc {mmdoc.__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="go from corpora and labels to the thesis's tables")
    run.description = "Run the whole pipeline. Without corpora and labels, it runs on the bundled sample."
    run.add_argument("corpora", nargs="*", metavar="CORPUS", help="a table of pairs, or COCO, BBC or SimpleWiki")
    run.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for all outputs")
    run.add_argument("--until", choices=STAGES, default="tables", metavar="STAGE", help=", ".join(STAGES))
    _add_labels(run)
    _add_settings(run)
    run.set_defaults(action=_run, carry_on=False)

    settings = commands.add_parser("settings", help="list a preset's settings")
    _add_settings(settings)
    settings.set_defaults(action=_list_settings)
    _execute(parser, arguments)


def stage_main(*stages: str, description: str | None, program: str | None = None) -> None:
    """A command for single stages. It carries on with what the folder was last run with."""
    parser = argparse.ArgumentParser(program, description=description)
    parser.epilog = "What is not given stays as it was in the last command in the same folder."
    if len(stages) > 1:
        parser.add_argument("until", choices=stages)
    parser.add_argument("--corpora", nargs="+", action="extend", default=[], metavar="PATH")
    parser.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="default: the current folder")
    _add_labels(parser)
    _add_settings(parser)
    parser.set_defaults(action=_run, carry_on=True, until=stages[0])
    _execute(parser, None)


def _add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--labels", nargs="+", action="extend", default=[], metavar="FILE", help="label files")


def _add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--preset", metavar="NAME", help="small (the default) or thesis")
    parser.add_argument("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="change settings")


def _run(options: argparse.Namespace) -> None:
    from mmdoc.config import parse_assignments
    from mmdoc.pipeline.recipe import Recipe
    from mmdoc.pipeline.stages import recipe_path, run

    start = Recipe.load(recipe_path(options.out)) if options.carry_on else Recipe()
    changes = parse_assignments(options.set, section=options.until)
    output = run(start.amended(options.corpora, options.labels, options.preset, changes), options.out, options.until)
    if options.until == "tables":
        print((output.folder / "table-5.1.md").read_text(encoding="utf-8"))
        print(f"All tables and figures: {output.folder / 'report.html'}")


def _list_settings(options: argparse.Namespace) -> None:
    from mmdoc.config import DEFAULT_PRESET, parse_assignments, preset

    for name, value in preset(options.preset or DEFAULT_PRESET).changed(parse_assignments(options.set)).flat().items():
        print(f"{name}={value}")


def _execute(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> None:
    options = parser.parse_args(arguments)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    action: Callable[[argparse.Namespace], None] = options.action
    try:
        action(options)
    except MmdocError as error:
        sys.exit(f"mmdoc: {error}")
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        sys.exit(f"mmdoc: {error.filename}: {error.strerror}" if error.filename else f"mmdoc: {error}")
    except KeyboardInterrupt:
        print("mmdoc: interrupted; the same command carries on from here", file=sys.stderr)
        sys.exit(130)

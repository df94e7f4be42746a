"""The command line: arguments in, one call into the package, and errors as one line."""

import argparse
import io
import os
import shlex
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

    score = commands.add_parser("score", help="score one pair, or a whole table of them")
    score.description = "Tell how much information pictures and texts share, and whether they mean the same."
    score.add_argument("pairs", nargs="?", metavar="PAIRS", help="a table, a folder, WebDataset shards or a corpus")
    score.add_argument("--image", metavar="FILE", help="the picture of a single pair")
    score.add_argument("--text", help="its text")
    score.add_argument("-o", "--out", type=Path, help=".csv, .tsv, .jsonl, .json or .parquet; default: print CSV")
    score.add_argument("--model", metavar="DIR", help="a trained classifier; default: the shipped model")
    score.add_argument("--image-column", metavar="NAME", help="default: image, file_name or the like")
    score.add_argument("--text-column", metavar="NAME", help="default: text, caption or the like")
    score.add_argument("--siglip", metavar="DIR", help="a copy of SigLIP, in place of the hub's")
    score.add_argument("--engine", choices=("auto", "litert", "keras"), default="auto", help="what runs SigLIP")
    score.add_argument("--threads", type=_positive, metavar="N", help="default: one for each core, up to 4")
    score.set_defaults(action=_score)

    tune = commands.add_parser("tune", help="fine-tune the shipped model on your own labels")
    tune.description = "Fine-tune the shipped model. `mmdoc score --model DIR` then uses the result."
    tune.add_argument("labels", nargs="+", metavar="LABELS", help="a table with the columns image, text, mi and sc")
    tune.add_argument("-o", "--out", type=Path, required=True, metavar="DIR")
    tune.add_argument("--corpora", nargs="+", default=[], metavar="PATH", help="for label files that hold no pairs")
    tune.add_argument("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="change settings")
    tune.set_defaults(action=_tune)

    run = commands.add_parser("run", help="go from corpora and labels to the thesis's tables")
    run.description = "Run the whole pipeline. Without corpora and labels, it runs on the bundled sample."
    run.add_argument("corpora", nargs="*", metavar="CORPUS", help="a table of pairs, or COCO, BBC or SimpleWiki")
    run.add_argument("-o", "--out", type=Path, required=True, metavar="DIR", help="the folder for all outputs")
    run.add_argument("--until", choices=STAGES, default="tables", metavar="STAGE", help=", ".join(STAGES))
    _add_labels(run)
    _add_settings(run)
    run.set_defaults(action=_run, carry_on=False)

    settings = commands.add_parser("settings", help="list a preset's settings")
    _add_settings(settings)
    settings.set_defaults(action=_list_settings)
    execute(parser, arguments)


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
    execute(parser, None)


def _add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--labels", nargs="+", action="extend", default=[], metavar="FILE", help="label files")


def _add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--preset", metavar="NAME", help="small (the default), thesis or siglip")
    parser.add_argument("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="change settings")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _score(options: argparse.Namespace) -> None:
    given = [value is not None for value in (options.pairs, options.image, options.text)]
    if given not in ([True, False, False], [False, True, True]):
        raise MmdocError("give either PAIRS, or both --image and --text")

    from mmdoc.quiet import import_nltk_alone
    from mmdoc.scoring.job import score_corpus, score_pair
    from mmdoc.scoring.scorer import Scorer

    import_nltk_alone()
    scorer = Scorer(options.model, siglip=options.siglip, engine=options.engine, threads=options.threads)
    if options.pairs is None:
        print(score_pair(options.image, options.text, scorer, options.out))
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # as in a file, whatever the locale
        columns = {"image_column": options.image_column, "text_column": options.text_column}
        score_corpus(options.pairs, scorer, options.out or sys.stdout, **columns)


def _tune(options: argparse.Namespace) -> None:
    from mmdoc.config import TUNING, parse_assignments
    from mmdoc.pipeline.recipe import Recipe
    from mmdoc.pipeline.stages import run

    changes = TUNING | parse_assignments(options.set, section="classifier")
    run(Recipe().amended(options.corpora, options.labels, "siglip", changes), options.out, "classifier")
    print(f"Use it with: mmdoc score PAIRS --model {shlex.quote(str(options.out))}")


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


def execute(parser: argparse.ArgumentParser, arguments: Sequence[str] | None = None) -> None:
    """Call the parser's `action` with the parsed arguments."""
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
        print("mmdoc: interrupted" + "; the same command carries on" * (action in (_run, _tune)), file=sys.stderr)
        sys.exit(130)

"""Retrain the model that comes with the package. docs/model-card.md describes the data folder."""

import argparse
from pathlib import Path

from mmdoc.checkpoint import SHIPPED
from mmdoc.cli import execute
from mmdoc.quiet import import_tensorflow


def build(options: argparse.Namespace) -> None:
    import_tensorflow()
    from mmdoc.shipped.build import build_model

    build_model(options.data, options.weights, options.out, flickr8k=not options.without_flickr8k)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with articles/, coco/ and flickr8k/")
    parser.add_argument("--without-flickr8k", action="store_true", help="leave out what is for research only")
    parser.add_argument("--weights", type=Path, default=SHIPPED, help="default: in place of the shipped model")
    parser.add_argument("--out", type=Path, default=Path(), help="for the scores and the cached vectors")
    parser.set_defaults(action=build)
    execute(parser)

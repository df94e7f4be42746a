"""Run the thesis's experiments, and write its tables and figures."""

from mmdoc.cli import stage_main

if __name__ == "__main__":
    stage_main("tables", description=__doc__)

import json
import subprocess
import sys
import time
from pathlib import Path

import filelock
import pytest
import tiny

from mmdoc.evaluation import catalogue
from mmdoc.pipeline import stages
from mmdoc.pipeline.recipe import Recipe

TOOLS = Path(__file__).parents[2] / "tools"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    tiny.write_corpus(folder / "data")
    command = ["-m", "mmdoc", "run", "data/pairs.jsonl", "--labels", "data/labels.jsonl", "--out", "out", *tiny.SET]
    result = tiny.python(*command, cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder / "out", result


def test_every_table_and_figure_is_written(finished):
    out, result = finished
    numbers = ["4.3", "4.4", "4.5", "4.6", "5.1", "5.2", "5.3", "5.4", "5.5", "B.1", "B.2", "B.3"]
    expected = {f"table-{number}.{suffix}" for number in numbers for suffix in ("csv", "md", "tex")}
    expected |= {f"figure-{number}.png" for number in ("5.1", "5.2", "5.3", "A.1", "A.2")}
    assert expected <= {path.name for path in (out / "tables").iterdir()}
    assert result.stdout.startswith("**Table 5.1")
    assert all(line.split(":")[0].replace("2", "").isalpha() for line in result.stderr.splitlines()), result.stderr

    page = (out / "tables/report.html").read_text(encoding="utf-8")
    assert all(f'id="table-{number}"' in page for number in numbers)
    assert "=wiki &amp; &lt;b&gt;" in page and "<b>_" not in page


def test_table_5_1_keeps_its_rows_and_says_why_some_are_empty(finished):
    rows = tiny.read_rows(finished[0] / "tables/table-5.1.csv")
    assert [row["experiment"] for row in rows] == [*catalogue.TRAINED, *catalogue.RANDOM] and len(rows) == 13
    for row in rows:
        if row["experiment"].startswith("P"):
            assert row["accuracy_mi"] == "" and "too few pairs: 4 labelled photographs" in row["note"]
        else:
            assert row["pairs"] == "24"
            assert float(row["accuracy_mi_low"]) <= float(row["accuracy_mi"]) <= float(row["accuracy_mi_high"])
    assert (rows[10]["accuracy_mi"], rows[10]["accuracy_sc"]) == ("0.5", "0.6667")


def test_every_labelled_pair_is_tested_exactly_once(finished):
    stored = json.loads((finished[0] / "checkpoints/experiments/predictions.json").read_text())
    tested = [sorted(experiment["rows"]) for experiment in stored["experiments"].values() if "rows" in experiment]
    assert tested == [list(range(24))] * 7


def test_the_label_tables_count_the_data(finished):
    types = {
        row["type"]: (row["news"], row["other_sources"]) for row in tiny.read_rows(finished[0] / "tables/table-4.3.csv")
    }
    assert (types["Total"], types["Photograph"], types["Map"]) == (("12", "12"), ("2", "2"), ("0", "0"))
    totals, shares = tiny.read_rows(finished[0] / "tables/table-4.4.csv")
    assert (totals["mi_3"], totals["mi_5"], shares["mi_4"]) == ("6", "0", "50.0")


def test_a_single_stage_carries_on_from_anywhere_and_finds_nothing_to_do(finished):
    out = finished[0]
    before = {path: path.stat().st_mtime_ns for path in out.glob("**/stage.json")}
    result = tiny.python("-X", "importtime", TOOLS / "make_tables.py", "--out", out)
    assert result.returncode == 0 and " tensorflow\n" not in result.stderr
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_a_killed_trainer_resumes(tmp_path):
    pairs, _ = tiny.write_corpus(tmp_path / "data")
    command = ["-m", "mmdoc.train", "autoencoder", "--corpora", pairs, *tiny.SET, "steps=200", "validations=20"]
    folder = tmp_path / "checkpoints" / "autoencoder"
    with subprocess.Popen([sys.executable, *command], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while not any(folder.glob("state-*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not (folder / "model.keras").exists()

    result = tiny.python(*command, cwd=tmp_path)
    assert result.returncode == 0 and "resuming at step" in result.stderr, result.stderr
    assert len(json.loads((folder / "history.json").read_text())["losses"]) == 200
    assert json.loads((folder / "settings.json").read_text())["autoencoder"]["steps"] == 200


def test_without_labels_the_tables_say_so(tmp_path):
    pairs, _ = tiny.write_corpus(tmp_path)
    tables = stages.run(Recipe([str(pairs)], changes=tiny.CHANGES), tmp_path / "out").folder
    rows = tiny.read_rows(tables / "table-5.1.csv")
    assert len(rows) == 13 and all(row["note"] and not row["accuracy_sc"] for row in rows)
    assert float(tiny.read_rows(tables / "reconstruction.csv")[0]["baseline"]) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.csv"], "nowhere.csv does not exist"),
        (["--preset", "huge"], "there is no preset 'huge'"),
        (["--set", "text.varcon=nothing.txt", "--until", "vocabulary"], "nothing.txt: No such file"),
    ],
)
def test_mistakes_end_in_one_line(tmp_path, arguments, message):
    result = tiny.python("-m", "mmdoc", "run", "--out", "out", *arguments, cwd=tmp_path)
    assert result.returncode == 1 and message in result.stderr.splitlines()[-1] and "Traceback" not in result.stderr


def test_two_runs_cannot_share_a_folder(tmp_path):
    (tmp_path / "tfrecords").mkdir()
    with filelock.FileLock(tmp_path / "tfrecords" / ".lock"):
        assert "another run is working" in tiny.python("-m", "mmdoc", "run", "--out", tmp_path).stderr

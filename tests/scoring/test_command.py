import csv
import io
import json
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tiny

import mmdoc
from mmdoc.cli import main
from mmdoc.pipeline import stages
from mmdoc.pipeline.recipe import Recipe
from mmdoc.scoring.score import COLUMNS

pytestmark = pytest.mark.usefixtures("tiny_towers")
ROWS = [
    {"id": "007", "File Name": "0.png", "Caption": "None"},
    {"id": "8", "File Name": "gone.png", "Caption": "A dog."},
    {"id": "9", "File Name": "1.png", "Caption": '=1+1, "quoted"\nand wrapped'},
    {"id": "10", "File Name": "1.png", "Caption": ""},
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(2):
        tiny.picture(number).save(f"{number}.png")
    with (tmp_path / "pairs.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ROWS[0], delimiter=";")
        writer.writeheader()
        writer.writerows(ROWS)
    return tmp_path


def test_rows_order_and_columns_are_kept_and_errors_counted(folder):
    result = tiny.python("-X", "importtime", "-m", "mmdoc", "score", "pairs.csv")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert result.returncode == 0 and list(rows[0]) == [*ROWS[0], *COLUMNS]
    assert [{name: row[name] for name in ROWS[0]} for row in rows] == ROWS
    assert [(bool(row["sc_score"]), row["error"].partition(":")[0]) for row in rows] == [
        *((True, ""), (False, "missing image"), (True, ""), (False, "empty text"))
    ]
    assert rows[2]["evidence"].startswith("'=1+1")
    said = [
        line for line in result.stderr.splitlines() if not line.startswith(("import time", "First use", "scoring:"))
    ]
    assert said == ["Scored 2 of 4 rows; not scored: 1 missing image, 1 empty text"]
    assert "tensorflow" not in result.stderr


def test_one_pair_is_answered_in_words(folder, capsys):
    main(["score", "--image", "0.png", "--text", "A dog.", "-o", "one.jsonl"])
    score = mmdoc.Scorer().score("0.png", "A dog.")
    assert capsys.readouterr().out == f"{score}\n" and "Meaning      the" in str(score)
    assert tiny.read_rows(folder / "one.jsonl")[0]["describes"] == score.describes


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".parquet"])
def test_every_output_format_can_be_scored_again(folder, suffix):
    main(["score", "pairs.csv", "-o", f"first{suffix}"])
    main(["score", f"first{suffix}", "-o", "again.jsonl"])
    main(["score", "pairs.csv", "-o", "direct.jsonl"])
    assert tiny.read_rows(folder / "again.jsonl") == tiny.read_rows(folder / "direct.jsonl")


def test_parquet_shards_and_folders_agree_and_parquet_keeps_its_types(folder):
    encoded = (folder / "0.png").read_bytes()
    table = pa.table({"image": [{"bytes": encoded, "path": None}], "alt": ["=A dog."], "n": pa.array([3], pa.int8())})
    pq.write_table(table, "pairs.parquet")
    (folder / "set").mkdir()
    (folder / "set/a.png").write_bytes(encoded)
    (folder / "set/a.txt").write_text("=A dog.")
    with tarfile.open("shard.tar", "w") as shard:
        shard.add("set")

    found = set()
    for name in ("pairs.parquet", "set", "shard.tar"):
        main(["score", name, "-o", "out.csv"])
        (row,) = tiny.read_rows(folder / "out.csv")
        found.add((row["sc_score"], row.get("alt") or row["text"]))
    assert len(found) == 1 and found.pop()[1] == "'=A dog."
    main(["score", "pairs.parquet", "-o", "out.parquet"])
    assert pq.read_table("out.parquet").select(table.column_names).equals(table)


def test_columns_that_appear_late_and_lines_that_do_not_parse_are_kept(folder):
    lines = [json.dumps({"a": "0.png", "b": "A dog."})] * 120 + ["{oops", '{"a": "0.png", "b": "Hi", "late": [1]}']
    (folder / "pairs.jsonl").write_text("\n".join(lines))
    main(["score", "pairs.jsonl", "--image-column", "a", "--text-column", "b", "-o", "out.csv"])
    rows = tiny.read_rows(folder / "out.csv")
    assert len(rows) == 122 and rows[120]["error"] and rows[121]["late"] == "[1]"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pairs.csv", "-o", "pairs.csv"], "is the input"),
        (["p*.csv", "-o", "past.csv"], "read as part of it"),
        ([".", "-o", "pairs.csv"], "is the input"),
        (["pairs.csv", "-o", "out.xlsx"], "which format"),
        (["pairs.csv", "--text", "A dog."], "either PAIRS"),
        (["pairs.csv", "--model", "."], "no trained classifier"),
        (["pairs.csv", "--siglip", "."], "has no model.safetensors"),
        (["pairs.csv", "--image-column", "id", "-o", "out.csv"], "no row of pairs.csv could be scored: 3 missing"),
        (["own.csv"], "has a column 'error'"),
        (["--image", "gone.png", "--text", "A dog."], "missing image: gone.png"),
    ],
)
def test_mistakes_end_in_one_line(folder, arguments, message):
    (folder / "own.csv").write_text("image,text,error\n0.png,A dog.,mine\n")
    before = (folder / "pairs.csv").read_bytes()
    with pytest.raises(SystemExit, match=message):
        main(["score", *arguments])
    assert (folder / "pairs.csv").read_bytes() == before


def test_tuning_moves_the_shipped_model_towards_the_users_labels(tmp_path):
    _, labels = tiny.write_corpus(tmp_path)
    tiny.write_rows(labels, [row | {"mi": 7, "sc": -1} for row in tiny.read_rows(labels)])
    result = tiny.python("-m", "mmdoc", "tune", labels, "-o", tmp_path / "mine", "--set", "steps=150")
    assert result.returncode == 0, result.stderr
    pair = (tmp_path / "20.png", "A red dog stands here.")
    tuned, shipped = mmdoc.Scorer(tmp_path / "mine").score(*pair), mmdoc.Scorer().score(*pair)
    assert (tuned.mi_label, tuned.sc_label) == (7, -1) != (shipped.mi_label, shipped.sc_label)


def test_the_siglip_preset_gives_the_tables_and_a_model(tmp_path):
    pairs, labels = tiny.write_corpus(tmp_path)
    changes = ["classifier.steps=4", "classifier.validations=1", "evaluation.folds=2", "evaluation.min_pairs=10"]
    out = tmp_path / "out"
    result = tiny.python(
        "-m", "mmdoc", "run", pairs, "--labels", labels, "-o", out, "--preset", "siglip", "--set", *changes
    )
    assert result.returncode == 0, result.stderr
    rows = tiny.read_rows(out / "tables/table-5.1.csv")
    assert [bool(row["accuracy_mi"]) for row in rows] == [True] * 4 + [False] * 4 + [True] * 5
    assert mmdoc.Scorer(out).score(tmp_path / "0.png", "A dog.").evidence == "A dog."


@pytest.mark.parametrize("changes", [{"image.trainable": True, "classifier.sc": "regression"}, {}], ids=str)
def test_a_thesis_classifier_scores_whole_texts(tmp_path, changes, monkeypatch):
    monkeypatch.setattr("mmdoc.scoring.score.DIGITS", 9)  # an all but untrained model moves little
    pairs, labels = tiny.write_corpus(tmp_path)
    recipe = Recipe([str(pairs)], [str(labels)], changes=tiny.CHANGES | changes | {"text.max_sentences": 2})
    folder = stages.run(recipe, tmp_path / "out", "classifier").folder
    scorer = mmdoc.Scorer(folder)
    texts = ["A dog. " * 5 + "A red boat stands here.", "A dog. " * 5 + "It is large."]
    first, second, missing = scorer.score_many([*((tmp_path / "0.png", text) for text in texts), ("gone", "A dog.")])
    assert first.evidence in texts[0] and missing.error
    assert (first.mi_score, first.sc_score, first.evidence) != (second.mi_score, second.sc_score, second.evidence)
    with pytest.raises(mmdoc.MmdocError, match="holds an autoencoder"):
        mmdoc.Scorer(folder.parent / "autoencoder")

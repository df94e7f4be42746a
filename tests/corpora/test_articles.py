import os
import sys

import pytest

from mmdoc.corpora import read_corpus
from mmdoc.pair import Block, Pair


def test_bbc_entries(bbc_folder):
    test, train = read_corpus(bbc_folder)
    assert train.blocks == (Block("Floods", "heading"), Block("Rivers rose."))
    assert (train.source, train.article, train.caption) == ("bbc", "bbc:Floods!_1", "A flooded café")
    assert (train.image, train.id) == (bbc_folder / "data_train/Floods!_1.jpg", "data_train/Floods!_1")
    assert (test.fields["train"], train.fields["train"]) == (False, True)


def test_bbc_markup(write):
    html = (
        "<html><title>Hidden</title><body><P><b>Two</b> <b>lines</b></P><b> </b><p></p>"
        "<p>It cost £5 &amp; <b>more</b>,<br>he\nsaid.<p>Unclosed.</p><b>Next</b></body></html>"
    )
    write("news/a.jpg", b"")
    (pair,) = read_corpus(write("news/a.html", html.encode("iso-8859-1")).parent)
    assert pair.blocks == (
        Block("Two", "heading"),
        Block("lines", "heading"),
        Block("It cost £5 & more, he said."),
        Block("Unclosed."),
        Block("Next", "heading"),
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_bbc_names_and_articles_may_hold_any_byte(write):
    picture = write(os.fsdecode(b"news/caf\xe9.jpg"), b"")
    write(picture.with_suffix(".html"), b"<p>\xa35 \x81</p>")
    (pair,) = read_corpus(picture.parent)
    assert (pair.id, pair.image, pair.text) == ("caf\ufffd", picture, "£5 \x81")


def test_incomplete_bbc_entries_are_rows(bbc_folder, write):
    write("news/data_test/A.jpg", b"")
    write("news/data_test/B.html", "<p></p>")
    rows = list(read_corpus(bbc_folder))
    assert [row.kind for row in rows[:2]] == ["missing text", "empty text"]
    assert len(rows) == 4


def test_which_text_belongs_to_a_wiki_picture(wiki_file):
    whole, sound, uses, tyres, history, *_ = read_corpus(wiki_file.parent)
    assert whole.text.split("\n") == [
        *("Air", "Air is a gas. It is clear.", "Uses", "We breathe it.", "Uses", "Tyres", "It fills tyres."),
        *("History", "Greeks", "An element.", "Article", "A word."),
    ]
    assert (whole.source, whole.article, whole.caption) == ("simplewiki", "simplewiki:7", "Sky")
    assert whole.image == wiki_file.parent / "a/ab/Blue_sky.jpg"
    assert uses.blocks == (Block("Uses", "heading"), Block("We breathe it."))
    assert tyres.blocks == (Block("Tyres", "heading"), Block("It fills tyres."))
    assert (sound.kind, history.kind) == ("missing image", "empty text")


def test_bad_wiki_articles_cost_only_themselves(wiki_file, write):
    deep = {}
    for _ in range(60):
        deep = {"subsections": [deep]}
    bad = write("wiki/bad.jsonl", [{"summary": "x", "sections": "none"}, {"summary": "x", "sections": [deep]}])
    rows = list(read_corpus(write("wiki/renamed.jsonl", bad.read_text() + "{cut\n" + wiki_file.read_text())))
    assert [row.kind for row in rows[:3]] == ["malformed row", "malformed row", "invalid JSON"]
    assert isinstance(rows[3], Pair)
    assert len({row.id for row in rows}) == len(rows) == 11

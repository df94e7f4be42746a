import io
import tarfile

import pytest

from mmdoc.corpora import read_corpus
from mmdoc.errors import MmdocError


def shard(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize(("name", "mode"), [("s.tar", "w"), ("s.tar.gz", "w:gz")])
def test_samples(write, name, mode):
    files = {
        "./a.mask.png": b"mask",
        "./._a.jpg": b"twin",
        "./a.JPG": b"first",
        "./a.txt": "A café\n".encode(),
        "b.json": b'{"caption": "A dog"}',
        "b.png": b"second",
        "c.jpg": b"alone",
        "d.txt": b"alone",
    }
    path = write(f"web/{name}", shard(files, mode))
    first, second, *bad = read_corpus(path)
    assert (first.image, first.text, first.source) == (b"first", "A café", "web")
    assert (second.image, second.text) == (b"second", "A dog")
    assert second.fields == {"image": "b.png", "text": "A dog", "shard": name, "key": "b"}
    assert [row.kind for row in bad] == ["missing text", "missing image"]
    assert next(read_corpus(path, image_column="mask.png")).image == b"mask"


@pytest.mark.parametrize("pattern", ["", "*.tar", "{08..10}.tar", "{08,09,10}.tar"])
def test_many_shards(write, tmp_path, pattern):
    for number in ("08", "09", "10"):
        write(f"{number}.tar", shard({"a.jpg": b"x", "a.txt": number.encode()}))
    write("08.parquet", b"metadata that img2dataset leaves")
    assert [(row.id, row.text) for row in read_corpus(tmp_path / pattern)] == [
        (f"{n}.tar, a", n) for n in ("08", "09", "10")
    ]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{0..99999999999}.tar", "1.tar does not exist"),
        ("*.tgz", "nothing matches"),
        ("{3..1}.tar", "backwards"),
    ],
)
def test_patterns_that_miss(write, tmp_path, pattern, message):
    write("0.tar", shard({}))
    with pytest.raises(MmdocError, match=message):
        list(read_corpus(tmp_path / pattern))


@pytest.mark.parametrize("size", [3072, 3200, 3700], ids=["between files", "in a header", "in a file"])
def test_a_cut_shard_is_reported_and_the_next_is_read(write, tmp_path, size):
    content = shard({f"{key}.{extension}": b"x" * 500 for key in "abc" for extension in ("jpg", "txt")})
    write("0.tar", content[:size])
    write("1.tar", content)
    assert [getattr(row, "kind", "pair") for row in read_corpus(tmp_path)] == [
        "pair",
        "damaged shard",
        *["pair"] * 3,
    ]


def test_pictures_with_text_files(write, tmp_path):
    for name in ("a.v2.JPG", "b.png", "c.png", "d.png", "more/e.webp", "._a.jpg", ".cache/f.jpg"):
        write(f"photos/{name}", b"")
    write("photos/a.v2.TXT", "A café\r\n".encode("utf-16"))
    write("photos/b.png.txt", "A dog")
    write("photos/c.txt", "")
    write("photos/more/e.txt", "A cat")
    rows = list(read_corpus(tmp_path / "photos"))
    assert [(row.id, getattr(row, "kind", None) or row.text) for row in rows] == [
        ("a.v2.JPG", "A café"),
        ("b.png", "A dog"),
        ("c.png", "empty text"),
        ("d.png", "missing text"),
        ("more/e.webp", "A cat"),
    ]
    assert (rows[0].image, rows[0].source) == (tmp_path / "photos/a.v2.JPG", "photos")

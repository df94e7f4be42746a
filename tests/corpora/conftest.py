import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Write bytes, text, a JSON document (a dict) or JSON Lines (a list) under a temporary folder."""

    def write(name, content):
        if isinstance(content, dict | list):
            content = "".join(json.dumps(row) + "\n" for row in ([content] if isinstance(content, dict) else content))
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def bbc_folder(write):
    for side, article in (("train", "Rivers rose."), ("test", "Rivers fell.")):
        write(f"news/data_{side}/Floods!_1.html", f"<b>Floods</b><p>{article}</p>")
        write(f"news/data_{side}/Floods!_1.txt", "A flooded café\n")
        picture = write(f"news/data_{side}/Floods!_1.jpg", b"")
    return picture.parents[1]


@pytest.fixture
def wiki_file(write):
    def picture(name):
        stem = name.split(".")[0]
        return {
            "filename": f"/wiki/File:{name}",
            "origformat": "png",
            "imgpath": f"a/ab/{stem}.jpg",
            "caption": "Sky[2]",
        }

    def section(title, text, pictures=(), subsections=()):
        images = [picture(name) for name in pictures]
        return {
            "title": title,
            "text": text,
            "images": images,
            "subsections": subsections,
            "lists": [["item"]],
        }

    article = {
        "id": 7,
        "title": "Air",
        "summary": "Air is a gas.[1] It is clear [source?].",
        "images": [picture("Blue_sky.png"), {"filename": "/wiki/File:Sound.ogg", "caption": ""}],
        "sections": [
            section("Uses", "We breathe it.", ["Lung.png"], [section("Tyres", "It fills tyres.", ["Lung.png"])]),
            section("History", "", ["Old.png"], [section("Greeks", "An element.", ["Urn.png", "Urn.png"])]),
            section("Article", "A word.", ["Word.png"]),
            section("References", "A book."),
        ],
    }
    return write("wiki/articles.jsonl", [article])

import pytest

from mmdoc.errors import MmdocError
from mmdoc.files import read_json, replacing, write_json
from mmdoc.pipeline.stamps import run_stage


class Stage:
    def __init__(self, folder, outdated="delete"):
        self.folder, self.outdated, self.builds = folder, outdated, []

    def __call__(self, inputs, fail=False):
        def build(folder):
            self.builds.append(inputs)
            (folder / f"{inputs}.txt").write_text(inputs)
            if fail:
                raise KeyboardInterrupt
            return {"made from": inputs}

        assert run_stage(self.folder, inputs, build, self.outdated).result == {"made from": inputs}
        return sorted(path.name for path in self.folder.glob("*.txt"))


def test_a_stage_runs_for_new_inputs_or_lost_outputs_only(tmp_path):
    stage = Stage(tmp_path)
    assert [stage("a"), stage("a"), stage("b")] == [["a.txt"], ["a.txt"], ["b.txt"]]
    (tmp_path / "b.txt").unlink()
    stage("b")
    assert stage.builds == ["a", "b", "b"]


def test_an_interrupted_stage_runs_again(tmp_path):
    stage = Stage(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        stage("a", fail=True)
    stage("a")
    assert stage.builds == ["a", "a"]


def test_trained_models_are_set_aside_and_come_back(tmp_path):
    stage = Stage(tmp_path / "model", "set aside")
    assert [stage("a"), stage("b"), stage("a"), stage("b")] == [["a.txt"], ["b.txt"]] * 2
    assert stage.builds == ["a", "b"]


def test_the_users_own_files_are_never_deleted(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(MmdocError, match="did not write"):
        Stage(tmp_path)("a")
    stage = Stage(tmp_path / "own")
    stage("a")
    (tmp_path / "own" / "notes.txt").write_text("mine")
    assert stage("b") == ["b.txt", "notes.txt"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "file.json"
    write_json(path, {"value": 1}, 1)
    with pytest.raises(OSError), replacing(path) as temporary:
        temporary.write_text("half")
        raise OSError
    assert read_json(path, 1) == {"value": 1} and list(tmp_path.iterdir()) == [path]
    with pytest.raises(MmdocError, match="has format 1"):
        read_json(path, 2)

import dataclasses

import numpy as np
import pytest
import tiny
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mmdoc.errors import MmdocError
from mmdoc.training.autoencoder import autoencoder_task
from mmdoc.training.loop import fit

SETTINGS = tiny.settings({"autoencoder.steps": 9, "autoencoder.validations": 3, "autoencoder.dropout": 0.2})


@pytest.fixture(scope="module")
def compiled():
    trainer = tiny.trainer(SETTINGS)
    return trainer, [variable.numpy() for variable in trainer.variables]


@pytest.fixture
def start(compiled):
    """Gives a trainer as a new process would have it, and its task."""
    trainer, values = compiled
    records = tiny.records(15)
    records[10:] = [dataclasses.replace(record, split="validation") for record in records[10:]]

    def start():
        for variable, value in zip(trainer.variables, values, strict=True):
            variable.assign(value)
        return trainer, autoencoder_task(trainer, tiny.batcher(SETTINGS), records)

    return start


def stopping_at(task, last):
    def batch_at(step):
        if step == last:
            raise KeyboardInterrupt
        return task.batch_at(step)

    return dataclasses.replace(task, batch_at=batch_at)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_resumed_run_ends_as_an_unbroken_one(start, tmp_path, damaged, capsys):
    whole = fit(*start(), tmp_path / "whole")
    trainer, task = start()
    with pytest.raises(KeyboardInterrupt):
        fit(trainer, stopping_at(task, 7), tmp_path / "broken")
    if damaged:
        latest = max((tmp_path / "broken").glob("state-*"))
        latest.write_bytes(latest.read_bytes()[:1000])

    resumed = fit(*start(), tmp_path / "broken")
    assert f"resuming at step {3 if damaged else 6}" in capsys.readouterr().err
    assert resumed.losses == [pytest.approx(row, rel=1e-5) for row in whole.losses]
    assert [row["step"] for row in resumed.validations] == [0, 3, 6, 9]
    for found, expected in zip(resumed.best_weights, whole.best_weights, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_best_weights_survive_a_resume(start, tmp_path):
    criteria, seen = iter([0.0, 1.0, 2.0, 3.0]), []
    trainer, task = start()

    def validate():
        seen.append(trainer.model.get_weights())
        return {"criterion": next(criteria)}

    task = dataclasses.replace(task, validate=validate)
    with pytest.raises(KeyboardInterrupt):
        fit(trainer, stopping_at(task, 4), tmp_path)
    start()
    assert fit(trainer, task, tmp_path).best_step == 3
    assert all((found == wanted).all() for found, wanted in zip(trainer.model.get_weights(), seen[1], strict=True))


def test_tensorboard_gets_every_step_and_each_source(start, tmp_path):
    fit(*start(), tmp_path)
    events = EventAccumulator(str(tmp_path / "logs")).Reload()
    assert [event.step for event in events.Tensors("training/text")] == list(range(1, 10))
    assert {"validation/text/a", "validation/image/b"} <= set(events.Tags()["tensors"])


def test_divergence_stops_the_run(start, tmp_path):
    trainer, task = start()
    broken = dataclasses.replace(
        task, batch_at=lambda step: (b := task.batch_at(step)) | {"image": b["image"] * np.nan}
    )
    with pytest.raises(MmdocError, match="diverged at step 0"):
        fit(trainer, broken, tmp_path)

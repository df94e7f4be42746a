"""How well a trained autoencoder redraws and rewrites held-out pairs, against answers that need no model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from mmdoc.checkpoint import FORMAT
from mmdoc.files import replacing, write_json
from mmdoc.metrics import Bootstrap
from mmdoc.models.autoencoder import decoder_of
from mmdoc.models.encoder import encoder_of
from mmdoc.models.losses import squared_error
from mmdoc.records.schema import Record
from mmdoc.training.autoencoder import autoencoder_objective, training_pictures
from mmdoc.training.batches import Batch, ThesisBatcher
from mmdoc.training.trainer import collect, compile_for_batches, inputs_of
from mmdoc.views import to_unit_range, view

EXAMPLES = 6


def measure_reconstruction(folder: Path, model: keras.Model, batcher: ThesisBatcher, records: Sequence[Record]) -> None:
    """Write `reconstruction.json`, by split and source, and `examples.npy`, a few pictures and their redrawings."""
    encoder, decoder, size = encoder_of(model), decoder_of(model), batcher.settings.autoencoder.batch_size
    training = [record for record in records if record.split == "train"]
    word_costs = _unigram_costs(training, encoder.get_layer("words").vocabulary_size)
    mean_image = _mean_image(batcher, training)
    objective = autoencoder_objective(batcher.settings.autoencoder)
    encode = compile_for_batches(lambda batch: encoder(inputs_of(encoder, batch)))

    @compile_for_batches
    def decode(batch: Any) -> dict[str, Any]:
        outputs = decoder([batch["article"], batch["tokens"]])
        return {name: term.per_pair(batch, outputs) for name, term in objective.items()}

    def measure(part: tuple[Batch, np.ndarray, np.ndarray]) -> dict[str, Any]:
        """For each pair: its own loss, the trivial one, the loss from another's embedding, and its units."""
        batch, own, other = part
        losses, shuffled = decode(batch | {"article": own}), decode(batch | {"article": other})
        tokens, images = batch["tokens"], batch["image"]
        text = [losses["text"], word_costs[tokens].sum((1, 2)), shuffled["text"], (tokens > 0).sum((1, 2))]
        image = [
            losses["image"],
            squared_error(images, mean_image[None]),
            shuffled["image"],
            np.ones(len(own)),
        ]
        return {"text": np.stack(text, axis=1), "image": np.stack(image, axis=1)}

    rows = []
    for split in ("validation", "test"):
        if not (chosen := [record for record in records if record.split == split]):
            continue
        own = collect(encode, batcher.one_pass(chosen, size, redraw=False))
        other = own[_partners(chosen)]
        cuts = range(size, len(chosen), size)
        batches = batcher.one_pass(chosen, size, redraw=True)
        rows += _summarize(
            split,
            chosen,
            collect(measure, zip(batches, np.split(own, cuts), np.split(other, cuts), strict=True)),
        )
    write_json(folder / "reconstruction.json", {"rows": rows}, FORMAT)

    distinct = list({record.picture: record for record in records if record.split == "validation"}.values())
    batch = batcher.batch(distinct[:: max(1, len(distinct) // EXAMPLES)][:EXAMPLES], redraw=True)
    examples = np.stack([batch["image"], model.get_layer("image_decoder")(encode(batch))])
    with replacing(folder / "examples.npy") as temporary:
        np.save(temporary, np.rint((examples.clip(-1, 1) + 1) * 127.5).astype("uint8"))


def _summarize(split: str, records: Sequence[Record], measured: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    sources, groups = np.array([r.source for r in records]), np.array([r.group for r in records])
    subsets = [
        ("all", np.full(len(records), True)),
        *((str(name), sources == name) for name in np.unique(sources)),
    ]
    rows = []
    for loss, values in measured.items():
        for source, members in subsets:
            sums = Bootstrap(values[members], groups[members])
            rows.append(
                {
                    "split": split,
                    "loss": loss,
                    "source": source,
                    "pairs": int(members.sum()),
                    "model": sums.estimate(lambda total: total[..., 0] / total[..., 3]),
                    "baseline": sums.estimate(lambda total: total[..., 1] / total[..., 3]),
                    "shuffled": sums.estimate(lambda total: total[..., 2] / total[..., 3]),
                    "below_baseline": sums.estimate(lambda total: 1 - total[..., 0] / (total[..., 1] + 1e-12)),
                }
            )
    return rows


def _unigram_costs(training: Sequence[Record], vocabulary_size: int) -> np.ndarray:
    """Each id's loss under the training split's word frequencies, with add-one smoothing. Padding is free."""
    ids = [token for record in training for sentence in record.tokens for token in sentence]
    counts = np.bincount(ids, minlength=vocabulary_size)[1:] + 1
    return np.concatenate([[0], -np.log(counts / counts.sum())])


def _mean_image(batcher: ThesisBatcher, training: Sequence[Record]) -> np.ndarray:
    keys = training_pictures(training)
    size = batcher.settings.image.size
    total = np.zeros((size, size, 3))
    for key in keys:
        total += view(batcher.pictures[key], size)
    return to_unit_range(total / len(keys))


def _partners(records: Sequence[Record]) -> np.ndarray:
    """Whose embedding each pair gets in the control: a distant pair of its source, so the genre stays right."""
    partners = np.arange(len(records))
    for source in {record.source for record in records}:
        members = [row for row, record in enumerate(records) if record.source == source]
        members.sort(key=lambda row: records[row].group)
        partners[members] = np.roll(members, len(members) // 2)
    return partners

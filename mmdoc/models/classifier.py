"""The classifier of the thesis's section 4.4: MI and SC heads on an encoder."""

import keras
import numpy as np
from keras import layers

from mmdoc.config import ClassifierSettings
from mmdoc.labels import MI, SC
from mmdoc.models.encoder import encoder_of
from mmdoc.models.initializers import uniform


def build_classifier(base: keras.Model, settings: ClassifierSettings) -> keras.Model:
    """Heads on the encoder within `base`. Where `base` is a classifier, its heads are kept.

    Returns `mi`, logits (B, 8), and `sc`, logits (B, 5) or as regression a value (B, 1) in [-1, 1]. On the
    relation network it also returns logits for `describes` (B, 1), `type` and `evidence`.
    """
    if not settings.fine_tune:
        encoder_of(base).trainable = False
    existing = {layer.name: layer for layer in base.layers}
    if "describes" in existing:  # on a few new pairs, weight decay would only wear away what the model knows
        for weight in base.weights:
            weight.regularizer = None
    hidden = existing["article"].output  # (B, E)
    if settings.hidden_units:
        hidden = layers.Dense(settings.hidden_units, "relu", kernel_initializer=uniform())(hidden)
        hidden = layers.Dropout(settings.dropout)(hidden)

    def head(name: str, units: int) -> keras.KerasTensor:
        if name in existing and existing[name].units == units:
            return existing[name].output
        # Logits are linear: behind a ReLU, negative ones would get no gradient.
        return layers.Dense(units, kernel_initializer=uniform(), name=name)(hidden)

    outputs = {"mi": head("mi", len(MI)), "sc": head("sc", len(SC) if settings.sc == "multiclass" else 1)}
    if settings.sc == "regression":
        outputs["sc"] = layers.Rescaling(2.0, offset=-1.0)(layers.Activation("sigmoid")(outputs["sc"]))
    if "evidence" in existing:
        outputs |= {"describes": head("describes", 1), **{name: existing[name].output for name in ("type", "evidence")}}
    return keras.Model(base.input, outputs, name="classifier")


def predicted_classes(output: np.ndarray) -> np.ndarray:
    """Class numbers from a head's output. A regressed SC takes the nearest label."""
    if output.shape[1] == 1:
        return abs(output - np.array(SC.values)).argmin(axis=1)
    return output.argmax(axis=1)

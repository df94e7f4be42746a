"""The classifier of the thesis's section 4.4: MI and SC heads on an encoder."""

import keras
import numpy as np
from keras import layers

from mmdoc.config import ClassifierSettings
from mmdoc.labels import MI, SC
from mmdoc.models.initializers import uniform


def build_classifier(encoder: keras.Model, settings: ClassifierSettings) -> keras.Model:
    """Returns `mi`, logits (B, 8), and `sc`, logits (B, 5) or as regression a value (B, 1) in [-1, 1]."""
    encoder.trainable = settings.fine_tune
    hidden = encoder.output  # (B, E)
    if settings.hidden_units:
        hidden = layers.Dense(settings.hidden_units, "relu", kernel_initializer=uniform())(hidden)
        hidden = layers.Dropout(settings.dropout)(hidden)

    # Logits are linear: behind a ReLU, negative ones would get no gradient.
    mi = layers.Dense(len(MI), kernel_initializer=uniform(), name="mi")(hidden)
    if settings.sc == "multiclass":
        sc = layers.Dense(len(SC), kernel_initializer=uniform(), name="sc")(hidden)
    else:
        sc = layers.Dense(1, "sigmoid", kernel_initializer=uniform(), name="sc")(hidden)
        sc = layers.Rescaling(2.0, offset=-1.0)(sc)
    return keras.Model(encoder.input, {"mi": mi, "sc": sc}, name="classifier")


def predicted_classes(output: np.ndarray) -> np.ndarray:
    """Class numbers from a head's output. A regressed SC takes the nearest label."""
    if output.shape[1] == 1:
        return abs(output - np.array(SC.values)).argmin(axis=1)
    return output.argmax(axis=1)

"""The thesis draws every weight that is not pretrained from one uniform distribution."""

import keras


def uniform() -> keras.Initializer:
    # A new object each time: one unseeded initializer gives the same values whenever it is called.
    return keras.initializers.RandomUniform(-0.08, 0.08)

"""Converting a Keras model to LiteRT, which runs it without TensorFlow."""

import contextlib
import io
import tempfile
import warnings
from pathlib import Path

import keras
import tensorflow as tf

from mmdoc.files import replacing
from mmdoc.quiet import muted


def export_litert(model: keras.Model, path: Path, *, int8: bool) -> None:
    """For batches of one. With `int8`, weights have 8 bits, and activations are rounded to 8 as they come."""
    signature = [tf.TensorSpec((1, *given.shape[1:]), given.dtype, given.name) for given in model.inputs]

    def serve(*values: tf.Tensor) -> tf.Tensor:
        return model(keras.tree.pack_sequence_as(model.input, list(values)))

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", serve, signature)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        muted(),
    ):
        archive.write_out(folder, verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["serve"])
        converter.optimizations = [tf.lite.Optimize.DEFAULT] if int8 else []
        with replacing(path) as temporary:
            temporary.write_bytes(converter.convert())

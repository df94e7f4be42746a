"""Where training runs."""

import functools
import logging

import tensorflow as tf


@functools.cache
def default_strategy() -> tf.distribute.Strategy:
    """One replica on each GPU, or else one on each logical CPU, of which there is usually one."""
    tf.get_logger().setLevel(logging.ERROR)
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy([device.name for device in devices])

"""An LSTM over packed sequences."""

from typing import Any

import keras
from keras import ops

from mmdoc.models.initializers import uniform
from mmdoc.models.packing import indices_of


@keras.saving.register_keras_serializable("mmdoc")
class PackedLSTM(keras.Layer):
    """Computes what `keras.layers.LSTM` does, from the same weights, on real steps only.

    Takes packed `values` (steps, features) and `lengths` (sequences), and returns the output at every
    step. Each sequence starts from a zero state. `dropout` applies to inputs and outputs, with a new mask
    at every step, and never to the state (Zaremba et al. 2014).
    """

    def __init__(self, units: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.dropout = dropout
        self.drop = keras.layers.Dropout(dropout)

    def build(self, values_shape: tuple, lengths_shape: tuple) -> None:
        gates = 4 * self.units  # input, forget, candidate, output
        self.kernel = self.add_weight((values_shape[-1], gates), uniform(), name="kernel")
        self.recurrent_kernel = self.add_weight((self.units, gates), uniform(), name="recurrent_kernel")
        self.bias = self.add_weight((gates,), "zeros", name="bias")
        self.bias.assign(ops.repeat(ops.array([0.0, 1.0, 0.0, 0.0]), self.units))  # begin by remembering

    def call(self, values: Any, lengths: Any, training: bool = False) -> Any:
        projected = ops.matmul(self.drop(values, training=training), self.kernel) + self.bias
        outputs = _recur(projected, ops.copy(self.recurrent_kernel), lengths)  # a tensor, not a variable
        return self.drop(outputs, training=training)

    def compute_output_shape(self, values_shape: tuple, lengths_shape: tuple) -> tuple:
        return (None, self.units)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "dropout": self.dropout}


def _recur(projected: Any, recurrent_kernel: Any, lengths: Any) -> Any:
    """The recurrence, with its gradient written out.

    Automatic differentiation would add a kernel-sized gradient at every time step, which costs more than
    the step itself when few sequences are still running. Here that gradient is one matrix product.
    """
    units, total = recurrent_kernel.shape[0], ops.shape(projected)[0]
    starts, longest = ops.cumsum(lengths) - lengths, ops.max(lengths, initial=0)
    # Buffers have one spare row of zeros: the state before a first step, and the gradient after a last.
    row = ops.arange(total, dtype="int32")
    real = indices_of(lengths)
    spare = ops.zeros_like(real) + total
    before = _put(row - 1, _get(starts, real), spare)
    after = _put(row + 1, _get(starts + lengths - 1, real), spare)

    def rows_at(time: Any) -> Any:
        return _get(starts, indices_of(lengths > time)) + time

    def buffer(width: int) -> Any:
        return ops.zeros((total + 1, width), projected.dtype)

    @ops.custom_gradient
    def run(projected: Any, recurrent_kernel: Any) -> tuple[Any, Any]:
        def step(time: Any, hidden: Any, cells: Any, gates: Any) -> tuple[Any, ...]:
            rows = rows_at(time)
            previous = _get(before, rows)
            sums = _get(projected, rows) + ops.matmul(_get(hidden, previous), recurrent_kernel)
            enter, keep, candidate, emit = ops.split(sums, 4, axis=1)
            enter, keep, emit = ops.sigmoid(enter), ops.sigmoid(keep), ops.sigmoid(emit)
            candidate = ops.tanh(candidate)
            cell = keep * _get(cells, previous) + enter * candidate
            return (
                time + 1,
                _put(hidden, rows, emit * ops.tanh(cell)),
                _put(cells, rows, cell),
                _put(gates, rows, ops.concatenate([enter, keep, candidate, emit], axis=1)),
            )

        start = (ops.zeros_like(longest), buffer(units), buffer(units), buffer(4 * units))
        _, hidden, cells, gates = ops.while_loop(lambda time, *_: time < longest, step, start)

        def gradient(*arguments: Any, upstream: Any = None) -> tuple[Any, Any]:
            upstream = ops.convert_to_tensor(arguments[0] if upstream is None else upstream, sparse=False)
            transposed = ops.transpose(recurrent_kernel)

            def step_back(time: Any, d_sums: Any, d_carried: Any) -> tuple[Any, ...]:
                rows = rows_at(time)
                following = _get(after, rows)
                enter, keep, candidate, emit = ops.split(_get(gates, rows), 4, axis=1)
                squashed = ops.tanh(_get(cells, rows))
                d_hidden = _get(upstream, rows) + ops.matmul(_get(d_sums, following), transposed)
                d_cell = d_hidden * emit * (1 - squashed * squashed) + _get(d_carried, following)
                d_gates = [
                    d_cell * candidate * enter * (1 - enter),
                    d_cell * _get(cells, _get(before, rows)) * keep * (1 - keep),
                    d_cell * enter * (1 - candidate * candidate),
                    d_hidden * squashed * emit * (1 - emit),
                ]
                d_sums = _put(d_sums, rows, ops.concatenate(d_gates, axis=1))
                return time - 1, d_sums, _put(d_carried, rows, d_cell * keep)

            end = (longest - 1, buffer(4 * units), buffer(units))
            d_sums = ops.while_loop(lambda time, *_: time >= 0, step_back, end)[1][:-1]
            return d_sums, ops.matmul(ops.transpose(_get(hidden, before)), d_sums)

        return hidden[:-1], gradient

    return run(projected, recurrent_kernel)


def _get(buffer: Any, rows: Any) -> Any:
    return ops.take(buffer, rows, axis=0)


def _put(buffer: Any, rows: Any, values: Any) -> Any:
    return ops.scatter_update(buffer, ops.expand_dims(rows, 1), values)

"""Backpropagation through dense layers, for one member at a time, so that it stays in the cache.

Every matrix here is [unit, example]. A layer's units are a range of its rows.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from regexp.backends.fused.simd import (
    LANES,
    Vector,
    exp,
    full,
    is_positive,
    load,
    log,
    maximum,
    store,
    tanh,
    total,
)

ACTIVATIONS = ("identity", "relu", "sigmoid", "tanh")
IDENTITY, RELU, SIGMOID, TANH = range(4)
MAX_EXAMPLES_AT_ONCE = 256

inlined = njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True)


class Layer(NamedTuple):
    """The first row of its inputs and of its outputs, their counts, and its parameters' places."""

    inputs: int
    outputs: int
    fan_in: int
    fan_out: int
    weight: int
    bias: int
    """It is negative if the layer has no bias."""


@njit(nogil=True, cache=True, error_model="numpy")
def backpropagate(
    layers: np.ndarray,
    activation: int,
    is_squared: bool,
    flat: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    example_weights: np.ndarray,
    masks: np.ndarray,
    losses: np.ndarray,
    g: np.ndarray,
) -> None:
    """Adds each member's mean loss to `losses` [member], and its gradient to `g`.

    `layers` has a row for each `Layer`. `x`, `y` and `example_weights` are [member or 1, example,
    ...]. `masks` [member, hidden unit or none, example] multiply the hidden activations.
    """
    examples, last = x.shape[1], _layer(layers, len(layers) - 1)
    # An odd number of vectors in a row spreads the rows evenly over the cache.
    columns = (min(examples, MAX_EXAMPLES_AT_ONCE) // LANES + 1 | 1) * LANES
    values = np.zeros((last.outputs + last.fan_out, columns), np.float32)
    slopes, deltas = np.zeros_like(values), np.zeros_like(values)
    targets = np.zeros((last.fan_out + 1, columns), np.float32)  # The last row has the weights.
    for start in range(0, examples, MAX_EXAMPLES_AT_ONCE):
        count = min(examples - start, MAX_EXAMPLES_AT_ONCE)
        targets[-1, count:] = 0  # The last vector's spare lanes get a weight of zero.
        for member in range(len(flat)):
            if member < len(x):
                _transpose(x[member], start, count, values, 0)
            if member < len(y):
                _transpose(y[member], start, count, targets, 0)
            if member < len(example_weights):
                _transpose(example_weights[member], start, count, targets, last.fan_out)
            w, gradient = flat[member], g[member]
            for index in range(len(layers)):
                layer = _layer(layers, index)
                _product(w, layer, False, values, count)
                if index < len(layers) - 1:
                    _activate(activation, layer, values, slopes, count)
                    if masks.shape[1]:
                        _mask(masks[member], x.shape[2], start, layer, values, slopes, count)
            if is_squared:
                losses[member] += _squared(last, values, targets, deltas, count)
            else:
                losses[member] += _cross_entropy(last, values, targets, deltas, count)
            for index in range(len(layers) - 1, -1, -1):
                layer = _layer(layers, index)
                _add_gradient(layer, values, deltas, count, gradient)
                if index:
                    _product(w, layer, True, deltas, count)
                    _multiply(deltas, slopes, layer.inputs, layer.outputs, count)


@inlined
def _layer(layers: np.ndarray, i: int) -> Layer:
    return Layer(layers[i, 0], layers[i, 1], layers[i, 2], layers[i, 3], layers[i, 4], layers[i, 5])


@inlined
def _transpose(source: np.ndarray, start: int, count: int, target: np.ndarray, row: int) -> None:
    for e in range(count):
        for column in range(source.shape[1]):
            target[np.uintp(row + column), e] = source[np.uintp(start + e), column]


@inlined
def _product(w: np.ndarray, layer: Layer, backward: bool, matrix: np.ndarray, count: int) -> None:
    """Sets the layer's outputs to W · inputs + b, or its inputs to Wᵀ · outputs.

    It makes four rows at a time. Past the end, it makes the last row again.
    """
    source, target, terms, rows = layer.inputs, layer.outputs, layer.fan_in, layer.fan_out
    term_stride, row_stride = 1, layer.fan_in
    if backward:
        source, target, terms, rows = target, source, rows, terms
        term_stride, row_stride = row_stride, term_stride
    has_bias = layer.bias >= 0 and not backward
    for a in range(0, rows, 4):
        b, c, d = min(a + 1, rows - 1), min(a + 2, rows - 1), min(a + 3, rows - 1)
        for e in range(0, count, LANES):
            sum_a = sum_b = sum_c = sum_d = full(0.0)
            if has_bias:
                sum_a, sum_b = full(_at(w, layer.bias + a)), full(_at(w, layer.bias + b))
                sum_c, sum_d = full(_at(w, layer.bias + c)), full(_at(w, layer.bias + d))
            for term in range(terms):
                value, first = load(matrix, source + term, e), layer.weight + term * term_stride
                sum_a += value * _at(w, first + a * row_stride)
                sum_b += value * _at(w, first + b * row_stride)
                sum_c += value * _at(w, first + c * row_stride)
                sum_d += value * _at(w, first + d * row_stride)
            store(matrix, target + a, e, sum_a)
            store(matrix, target + b, e, sum_b)
            store(matrix, target + c, e, sum_c)
            store(matrix, target + d, e, sum_d)


@inlined
def _at(array: np.ndarray, index: int) -> float:
    return array[np.uintp(index)]  # An unsigned index spares Numba the check for a negative one.


@inlined
def _activate(kind: int, layer: Layer, values: np.ndarray, slopes: np.ndarray, count: int) -> None:
    """Applies the activation function in place, and keeps its derivative."""
    for unit in range(layer.outputs, layer.outputs + layer.fan_out):
        for e in range(0, count, LANES):
            value, slope = _activated(kind, load(values, unit, e))
            store(values, unit, e, value)
            store(slopes, unit, e, slope)


@inlined
def _activated(kind: int, z: Vector) -> tuple[Vector, Vector]:
    if kind == RELU:
        return maximum(z, 0.0), is_positive(z)
    if kind == SIGMOID:
        a = 1.0 / (1.0 + exp(0.0 - z))
        return a, a * (1.0 - a)
    if kind == TANH:
        a = tanh(z)
        return a, 1.0 - a * a
    return z, full(1.0)


@inlined
def _mask(
    masks: np.ndarray,
    inputs: int,
    start: int,
    layer: Layer,
    values: np.ndarray,
    slopes: np.ndarray,
    count: int,
) -> None:
    for unit in range(layer.outputs, layer.outputs + layer.fan_out):
        mask, value, slope = masks[unit - inputs, start:], values[unit], slopes[unit]
        for e in range(count):  # A row of masks need not end with a whole vector.
            value[e] *= mask[e]
            slope[e] *= mask[e]


@inlined
def _squared(
    layer: Layer, values: np.ndarray, targets: np.ndarray, deltas: np.ndarray, count: int
) -> float:
    """Returns the weighted sum of the losses, and sets its derivative by the outputs."""
    loss = full(0.0)
    for output in range(layer.fan_out):
        for e in range(0, count, LANES):
            weight = load(targets, layer.fan_out, e)
            residual = load(values, layer.outputs + output, e) - load(targets, output, e)
            store(deltas, layer.outputs + output, e, weight * residual)
            loss += weight * residual * residual
    return total(loss) / 2


@inlined
def _cross_entropy(
    layer: Layer, values: np.ndarray, targets: np.ndarray, deltas: np.ndarray, count: int
) -> float:
    """Does the same as `_squared`. The derivative is softmax(f) Σy - y."""
    loss, first, classes = full(0.0), layer.outputs, layer.fan_out
    for e in range(0, count, LANES):
        largest, weight = load(values, first, e), load(targets, classes, e)
        for k in range(1, classes):
            largest = maximum(largest, load(values, first + k, e))
        sum_exp = sum_y = sum_yf = full(0.0)
        for k in range(classes):
            f, y = load(values, first + k, e) - largest, load(targets, k, e)
            store(deltas, first + k, e, exp(f))
            sum_exp, sum_y, sum_yf = sum_exp + load(deltas, first + k, e), sum_y + y, sum_yf + y * f
        loss += weight * (sum_y * log(sum_exp) - sum_yf)
        for k in range(classes):
            delta = load(deltas, first + k, e) * (sum_y / sum_exp) - load(targets, k, e)
            store(deltas, first + k, e, weight * delta)
    return total(loss)


@inlined
def _multiply(deltas: np.ndarray, slopes: np.ndarray, first: int, end: int, count: int) -> None:
    for unit in range(first, end):
        for e in range(0, count, LANES):
            store(deltas, unit, e, load(deltas, unit, e) * load(slopes, unit, e))


@inlined
def _add_gradient(
    layer: Layer, values: np.ndarray, deltas: np.ndarray, count: int, g: np.ndarray
) -> None:
    """Adds deltas · inputsᵀ to the weights' gradient, two rows by two columns at a time."""
    for a in range(0, layer.fan_out, 2):
        b = min(a + 1, layer.fan_out - 1)
        for i in range(0, layer.fan_in, 2):
            j = min(i + 1, layer.fan_in - 1)
            ai = aj = bi = bj = full(0.0)
            for e in range(0, count, LANES):
                delta_a = load(deltas, layer.outputs + a, e)
                delta_b = load(deltas, layer.outputs + b, e)
                x_i, x_j = load(values, layer.inputs + i, e), load(values, layer.inputs + j, e)
                ai, aj = ai + delta_a * x_i, aj + delta_a * x_j
                bi, bj = bi + delta_b * x_i, bj + delta_b * x_j
            row_a, row_b = layer.weight + a * layer.fan_in, layer.weight + b * layer.fan_in
            # All four are read before any is written, since at an odd size two are the same.
            sums = (
                _at(g, row_a + i) + total(ai),
                _at(g, row_a + j) + total(aj),
                _at(g, row_b + i) + total(bi),
                _at(g, row_b + j) + total(bj),
            )
            g[row_a + i], g[row_a + j], g[row_b + i], g[row_b + j] = sums
    for unit in range(layer.fan_out if layer.bias >= 0 else 0):
        sum_delta = full(0.0)
        for e in range(0, count, LANES):
            sum_delta += load(deltas, layer.outputs + unit, e)
        g[layer.bias + unit] += total(sum_delta)

"""The passes of `critic.py` for one state, compiled, because NumPy's calls would take most of the time.

A network comes as `Network.flat`. Its layers' outputs lie end to end in one vector, after the features.
"""

import numpy as np

from ...checks import Floats, Ints
from ...compiled import summing_kernel


@summing_kernel
def forward(x: Floats, t: float, scaling: Floats, weights: Floats, widths: Ints) -> tuple[Floats, ...]:
    """`Network.layers`: the polynomials in time, and the outputs and slopes of all the layers."""
    n, terms, horizon, layer = len(x), widths[-1], weights[-2], weights[-1]
    nearness = np.log1p(abs(horizon - t) / layer) / np.log1p(horizon / layer)
    angle = np.arccos((abs(horizon - t) / horizon + nearness - 1) * (1 - 1e-9))
    basis, outputs, slopes = np.empty(terms), np.zeros(widths[:-1].sum()), np.empty(widths[:-1].sum())
    for degree in range(terms):
        basis[degree] = np.cos(degree * angle) / (1 + degree * 4 / terms)
    for i in range(n):
        centre, scale, reach, amplitude = scaling[i]
        z = min(max((x[i] - centre) / scale, -reach), reach)
        outputs[i], outputs[n + i], slopes[i], slopes[n + i] = z, z * z / 2, 1.0, z
        if reach == np.inf:
            sin, cos = amplitude * np.sin(z), amplitude * np.cos(z)
            outputs[i], outputs[n + i], slopes[i], slopes[n + i] = sin, amplitude - cos, cos, sin
    first, row = 0, 0
    for depth in range(len(widths) - 2):
        inputs, width = widths[depth], widths[depth + 1]
        activation = outputs[first + inputs : first + inputs + width]
        for i in range(inputs + terms):
            signal = outputs[first + i] if i < inputs else basis[i - inputs]
            fan_out, row = weights[row : row + width], row + width
            for j in range(width):
                activation[j] += signal * fan_out[j]
        first += inputs
        for j in range(width):
            output = np.sqrt(1 + activation[j] ** 2)
            activation[j], slopes[first + j] = output, activation[j] / output
    return basis, outputs, slopes


@summing_kernel
def gradient(x: Floats, t: float, scaling: Floats, weights: Floats, widths: Ints, head: Floats) -> Floats:
    """`NeuralCritic.scaled_gradient`. The `head` is the output layer."""
    basis, _, slopes = forward(x, t, scaling, weights, widths)
    adjoint, last, row = np.zeros(len(slopes)), len(slopes), len(weights) - 2
    for i in range(len(adjoint)):
        for degree in range(len(basis)):
            adjoint[i] += head[i, degree] * basis[degree]
        adjoint[i] *= slopes[i]
    for depth in range(len(widths) - 3, -1, -1):
        inputs, width = widths[depth], widths[depth + 1]
        last, row = last - width, row - (inputs + len(basis)) * width
        later = adjoint[last : last + width]
        for i in range(inputs):
            fan_out, total = weights[row + i * width : row + (i + 1) * width], 0.0
            for j in range(width):
                total += fan_out[j] * later[j]
            adjoint[last - inputs + i] += total * slopes[last - inputs + i]
    return adjoint[: len(x)] + adjoint[len(x) : 2 * len(x)]

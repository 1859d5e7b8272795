"""How a critic's values and gradients depend on its weights, sample by sample."""

import torch
from torch import Tensor

from .critic import Critic, Features, Moment


def weight_jacobian(critic: Critic, features: Features, moment: Moment, emphasis: Tensor) -> Tensor:
    """The derivative of every emphasised row in every weight, as (samples, rows, weights).

    A row is share·J + direction·∇J. Its second part is the tangent of a forward pass, so each quantity
    below has a tangent, and one backward pass goes through both.
    """
    maps, matrices, heads = critic.maps, critic.matrices, critic.layout.heads
    samples, row_count = emphasis.shape
    directions = torch.diag_embed(emphasis)
    share = directions[..., :1]
    z_tangent = directions[..., 1:] @ maps.embedding[: row_count - 1]
    if features.z_slope is not None:
        z_tangent = z_tangent * features.z_slope[:, None]
    layers = [layer[:, None] for layer in features.layers]
    tangents = [z_tangent]
    for index, layer in enumerate(layers[1:]):
        tangents.append((tangents[-1] @ matrices[2 * index]) * (1 - layer * layer))
    monomials, ridges = features.monomials[:, None], features.ridges[:, None]
    monomial_rows = (
        share * monomials
        + (z_tangent @ maps.left) * features.right[:, None]
        + (z_tangent @ maps.right) * features.left[:, None]
    )
    ridge_rows = share * ridges + (z_tangent @ maps.ridge) * (1 - ridges * ridges)

    jacobian = emphasis.new_empty((samples, row_count, len(critic.weights)))
    sizes = [matrix.numel() for matrix in matrices]
    blocks = [
        block.view(samples, row_count, *matrix.shape)
        for block, matrix in zip(jacobian.split(sizes, -1), matrices, strict=True)
    ]
    _outer(blocks[-1], moment.basis[:, None], ridge_rows)
    _outer(blocks[-2], moment.basis[:, None], monomial_rows)
    pull, tangent_pull, block = monomial_rows[..., :heads], monomials[..., :heads], len(blocks) - 3
    for index in reversed(range(len(layers))):
        _outer(blocks[block], layers[index], pull).addcmul_(
            tangents[index][..., None], tangent_pull[:, :, None]
        )
        if index:
            pull, tangent_pull = pull @ matrices[block].T, tangent_pull @ matrices[block].T
            tanh_slope = 1 - layers[index] * layers[index]
            pull = pull * tanh_slope - 2 * tangent_pull * layers[index] * tangents[index]
            tangent_pull, block = tangent_pull * tanh_slope, 2 * (index - 1)
            _outer(blocks[block + 1], moment.inputs[:, None], pull)
    return jacobian


def _outer(out: Tensor, first: Tensor, second: Tensor) -> Tensor:
    return torch.mul(first[..., :, None], second[..., None, :], out=out)

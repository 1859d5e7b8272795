"""Iterative LQR (Li and Todorov, 2004) for a batch of plans at once, without noise.

Each iteration solves the linear-quadratic approximation about a plan by a Riccati recursion, and tries
several step sizes. An input that a limit holds back is left out of the step (Tassa et al., 2014).
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..core.deadline import Deadline
from ..core.rollout import Controls, half_steps, roll_out
from ..core.scaling import SPACING
from ..core.substeps import substeps
from ..core.system import System
from ..functions import gradients, linearise
from .settings import SETTINGS


class Plans(NamedTuple):
    """Noise-free paths. Each field is indexed by step, and then by plan."""

    times: Tensor
    states: Tensor
    midpoints: Tensor
    controls: Tensor
    costs_to_go: Tensor

    @property
    def costs(self) -> Tensor:
        """The total cost of each plan. It is infinite for one that blew up."""
        return self.costs_to_go[0].nan_to_num(torch.inf, torch.inf, torch.inf)

    def select(self, which: Tensor | slice) -> "Plans":
        """The plans with these indices."""
        return Plans(*(part[:, which] for part in self))

    def put(self, which: Tensor, others: "Plans") -> None:
        """Overwrite the plans with these indices."""
        for part, other in zip(self, others, strict=True):
            part[:, which] = other

    def best_of(self, copies: int) -> "Plans":
        """The cheapest plan from each state, where the batch runs through the states `copies` times."""
        best = self.costs.view(copies, -1).argmin(0)
        return self.select(best * len(best) + torch.arange(len(best), device=best.device))


class Expansion(NamedTuple):
    """The solution of the linear-quadratic approximation: δu = k + K δx, and J = J̄ + pᵀδx + ½δxᵀP δx."""

    k: Tensor
    K: Tensor
    p: Tensor
    P: Tensor
    saving: Tensor
    """What the approximation expects a full step to save on each plan."""


def follow(system: System, controls: Controls, x: Tensor, times: Tensor) -> Plans:
    """The plans that held controls give from the states `x`, over `times`, (steps + 1, plans)."""
    paths = roll_out(system, controls, x, times, None, held=True)
    states, midpoints = torch.stack(paths.states), torch.stack(paths.midpoints)
    return Plans(times, states, midpoints, paths.controls, paths.costs_to_go)


def tracking(system: System, plans: Plans, K: Tensor, controls: Tensor) -> Controls:
    """u = `controls` + K δx, where `controls` is (steps, copies, plans, m), or has one copy for all."""

    def feedback(half_step: int, x: Tensor) -> Tensor:
        step = half_step // 2
        deviations = x.view(-1, *plans.states.shape[1:]) - plans.states[step]
        u = (controls[step] + (K[step] @ deviations.permute(1, 2, 0)).permute(2, 0, 1)).flatten(0, 1)
        return u if system.limits.bounds is None else u.clamp(*system.limits.bounds.T)

    return feedback


def optimise(system: System, plans: Plans, iterations: int, deadline: Deadline) -> Plans:
    """Improve each plan until it has converged. One of infinite cost is taken as a path to steer along."""
    plans = Plans(*(part.clone() for part in plans))
    damping = torch.where(plans.costs.isfinite(), SETTINGS.damping[1], 0.0).to(plans.costs)
    active = torch.arange(len(damping), device=damping.device)
    for _ in range(iterations):
        before = plans.select(active)
        after, expected = _improve(system, before, damping[active])
        plans.put(active, after)
        effort = (system.effort(after.controls) * after.times.diff(dim=0)).sum(0)
        is_done = expected * (1 + damping[active]) <= SETTINGS.plan_tolerance * effort
        # Levenberg and Marquardt's rule: trust the approximation as far as it has come true.
        ratio = (before.costs - after.costs) / expected
        factor = torch.where(ratio > 0.5, 0.3, torch.where(ratio > 0.1, 1.0, 4.0))
        damping[active] = (damping[active] * factor).clamp(min=SETTINGS.damping[0])
        active = active[~(is_done & before.costs.isfinite()) & after.costs.isfinite()]
        if not len(active) or deadline.has_passed:
            break
    return plans


def _improve(system: System, plans: Plans, damping: Tensor) -> tuple[Plans, Tensor]:
    """One iteration, and what each plan was expected to save in it."""
    expansion, sizes = expand(system, plans, damping), plans.times.new_tensor(SETTINGS.step_sizes)
    stepped = plans.controls[:, None] + sizes[:, None, None] * expansion.k[:, None]
    x, times = plans.states[0].repeat(len(sizes), 1), plans.times.repeat(1, len(sizes))
    tried = follow(system, tracking(system, plans, expansion.K, stepped), x, times)
    return joined([plans, tried]).best_of(1 + len(sizes)), expansion.saving


def joined(batches: list[Plans]) -> Plans:
    """One batch of all the plans."""
    return Plans(*(torch.cat(parts, 1) for parts in zip(*batches, strict=True)))


def expand(system: System, plans: Plans, damping: Tensor | float = 0.0) -> Expansion:
    """The backward pass. `damping`, (plans,), adds that multiple of R to the curvature in the controls."""
    (steps, _, m), n = plans.controls.shape, plans.states.shape[-1]
    F, gradient, hessian = _approximate(system, plans)
    spacing, end = SETTINGS.spacing * system.half_widths, plans.states[-1]
    p = [system.terminal_cost.gradient(end)[..., None]]
    P = [_convex(linearise(system.terminal_cost.gradient, spacing, end), system.half_widths)]
    regulariser = (damping * plans.times.diff(dim=0))[..., None, None] * system.R
    gains, saving = [], torch.zeros_like(plans.costs)
    for step in reversed(range(steps)):
        # The cost-to-go of a step, to second order in (δx, δu).
        q = gradient[step].baddbmm(F[step].mT, p[-1])
        H = hessian[step].baddbmm(F[step].mT, P[-1] @ F[step])
        curvature, right = H[:, n:, n:] + regulariser[step], torch.cat([q[:, n:], H[:, n:, :n]], 2)
        if system.limits.bounds is not None:
            (low, high), u = system.limits.bounds.T[..., None], plans.controls[step, ..., None]
            is_free = ~((u <= low) & (q[:, n:] >= 0) | (u >= high) & (q[:, n:] <= 0))
            curvature = torch.where(is_free & is_free.mT, curvature, system.R.diag().diag())
            right = right * is_free
        gains.append(-right / curvature if m == 1 else -torch.linalg.solve_ex(curvature, right).result)
        k, K = gains[-1][..., :1], gains[-1][..., 1:]
        closed = H[:, :, :n].baddbmm(H[:, :, n:], K)
        updated = closed[:, :n].baddbmm(K.mT, closed[:, n:])
        stepped = q.baddbmm(H[:, :, n:], k)
        p.append(stepped[:, :n].baddbmm(K.mT, stepped[:, n:]))
        P.append((updated + updated.mT) / 2)
        saving -= (k * (q[:, n:] + stepped[:, n:])).sum((1, 2)) / 2
    all_gains, costates, curvatures = (torch.stack(each[::-1]) for each in (gains, p, P))
    return Expansion(all_gains[..., 0], all_gains[..., 1:], costates[..., 0], curvatures, saving)


def _approximate(system: System, plans: Plans) -> tuple[Tensor, ...]:
    """For each step, in (x, u): the Jacobian of its end, and the gradient and Hessian of its cost."""
    (steps, count, m), n = plans.controls.shape, plans.states.shape[-1]
    h, t = plans.times.diff(dim=0).reshape(-1, 1, 1), ((plans.times[1:] + plans.times[:-1]) / 2).flatten()
    x, u = plans.midpoints.flatten(0, 1), plans.controls.flatten(0, 1)
    spacing = SETTINGS.spacing * system.half_widths
    over_jumps = SPACING * system.half_widths if system.drift.has_jumps else spacing
    A, B = linearise(system.drift, over_jumps, x, t), system.B(x, t)
    if callable(system.problem.B):
        A += (linearise(system.B, spacing, x, t).view(-1, n, m, n) * u[:, None, :, None]).sum(2)
    # The midpoint rule, with the Jacobians of the midpoint for both of its stages. The matrices are large, so
    # sums are taken in place.
    to_midpoint = torch.cat([A, B.expand(len(x), n, m)], 2).mul_(h / 2)
    to_midpoint.diagonal(dim1=1, dim2=2).add_(1)
    F = torch.bmm(h * A, to_midpoint)
    F[:, :, n:] += h * B
    F.diagonal(dim1=1, dim2=2).add_(1)
    curvature = _convex(linearise(system.running_cost.gradient, spacing, x, t), system.half_widths)
    gradient = to_midpoint.mT @ (h * system.running_cost.gradient(x, t)[..., None])
    gradient[:, n:] += h * (u @ system.R)[..., None]
    if system.takes_substeps and (is_stiff := (h[:, 0] * A.diagonal(dim1=1, dim2=2).abs() > 1).any(1)).any():
        arguments = plans.states[:-1].flatten(0, 1), u, t, h[:, 0]
        F[is_stiff], gradient[is_stiff] = _through_substeps(system, *(each[is_stiff] for each in arguments))
        to_midpoint[is_stiff] = (F[is_stiff] + torch.eye(n, n + m, device=F.device)) / 2
    hessian = to_midpoint.mT @ (h * curvature @ to_midpoint)
    hessian[:, n:, n:] += h * system.R
    return tuple(each.unflatten(0, (steps, count)) for each in (F, gradient, hessian))


def _through_substeps(system: System, x: Tensor, u: Tensor, t: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
    """For stiff steps, the Jacobian of the end and the gradient of the cost, by automatic differentiation."""
    with torch.enable_grad():
        inputs = [x.requires_grad_(), u.requires_grad_()]
        end, cost = substeps(system, u, x, t, h)
        jacobian = torch.stack([torch.cat(gradients(each, inputs), 1) for each in (*end.T, cost)], 1)
    return jacobian[:, :-1], jacobian[:, -1:].mT


def _convex(hessians: Tensor, scales: Tensor) -> Tensor:
    """Where a Hessian is indefinite, its diagonal is raised until it dominates (Gershgorin)."""
    scaled: Tensor = (hessians + hessians.mT) / 2 * scales.outer(scales)
    diagonal = scaled.diagonal(dim1=1, dim2=2)
    rounding = 1e-5 * diagonal.abs().amax(1, keepdim=True).expand_as(diagonal) + 1e-300
    is_indefinite = torch.linalg.cholesky_ex(scaled + rounding.diag_embed()).info > 0
    shortfall = (scaled.abs().sum(2) - diagonal.abs() - diagonal).clamp(min=0)
    diagonal += shortfall * is_indefinite[:, None]
    return scaled / scales.outer(scales)


def resampled(plans: Plans, times: Tensor) -> Plans:
    """Paths to steer along at other times, with an infinite cost. Past its end, a plan stands still."""
    both, columns = half_steps(times), torch.arange(times.shape[1], device=times.device)
    step = torch.searchsorted(plans.times[1:-1].T.contiguous(), both.T.contiguous()).T
    share = (both - plans.times[step, columns]) / plans.times.diff(dim=0)[step, columns]
    states = plans.states[step, columns].lerp(plans.states[step + 1, columns], share.clamp(max=1)[..., None])
    controls = plans.controls[step, columns] * (share <= 1)[..., None]
    return Plans(times, states[::2], states[1::2], controls[1::2], torch.full_like(times, torch.inf))

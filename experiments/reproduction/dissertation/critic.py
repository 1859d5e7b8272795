"""Rajagopal, Figures 3.1–3.8: adaptive critics for stochastic control. All of this is classical."""

import math
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from classical import plotting
from classical.checks import Floats
from classical.control import Paths, Policy, examples, linear, simulate, solve
from classical.errors import InputError, RunError, require
from classical.statistics import estimate

from ...stochastic_control.wording import paths_caption
from ..exhibit import Drawing, Exhibit, Setup, drawing
from ..findings import Finding, claim, shown

TOLERANCE_PERCENT = 2
"""The percentage within which two curves or costs count as the same."""
STABILISING_START = 10
PRINTED_GAIN = math.sqrt(5)
"""Eq. 139 far from the horizon: √(P/R)."""
METHOD = "The neural critic of §3.5, with its sampler and Eq. 135 corrected. It is classical."
PASSES_CAPTION = (
    "Each coloured line is the critic's T over time, after one more pass of its iteration. See whether "
    "the later passes close in on the dashed line, the exact solution."
)
BESIDE_CAPTION = (
    "The state, and the control that steers it, over time. See how closely the critic's solid lines "
    "follow the dashed ones of the optimal control."
)


def scalar_iteration(setup: Setup) -> Exhibit:
    """Figure 3.1: the passes of Eq. 102 and 103 against Riccati's solution."""
    passes = linear.iterate(linear.scalar_example())
    method = "Eq. 102 and 103, from T = Qf, with 1,000 time steps."
    return Exhibit(method, [_converged(passes)], [Drawing(passes.plot, PASSES_CAPTION)])


def vector_iteration(setup: Setup) -> Exhibit:
    """Figure 3.2: the passes of Eq. 130 and 131 against Riccati's solution."""
    problem = linear.vector_example()
    passes = linear.iterate(problem, start=STABILISING_START)
    unstable = 100 * linear.iterate(problem).errors[-1]
    why = "That start does not stabilise A, as the text requires."
    findings = [_converged(passes), shown("The same from T = Qf", None, unstable, why)]
    method = f"Eq. 130 and 131. Qf and the start are not given: we take 2.5·I and {STABILISING_START}·I."
    return Exhibit(method, findings, [Drawing(passes.plot, PASSES_CAPTION)])


def _converged(passes: linear.Iterations) -> Finding:
    distance = 100 * passes.errors[6]
    return claim("Distance from Riccati's T after pass 6, %", "converged", distance, below=TOLERANCE_PERCENT)


def _with_critic(problem: str) -> Callable[[Callable[..., Exhibit]], Callable[..., Exhibit]]:
    """Hand a figure's function the trained policy, or say why there is none."""

    def decorate(figure: Callable[..., Exhibit]) -> Callable[..., Exhibit]:
        @wraps(figure)
        def exhibit(setup: Setup, **options: Any) -> Exhibit:
            try:
                require("torch", extra="control")
            except InputError as error:
                return Exhibit(str(error))
            policy = setup.cached(_train, problem)
            if isinstance(policy, RunError):
                return Exhibit(METHOD, [Finding("Training", "converges", "diverged", False, str(policy))])
            return figure(setup, policy, **options)

        return exhibit

    return decorate


def _train(setup: Setup, problem: str) -> Policy | RunError:
    try:
        policy = solve(examples.PROBLEMS[problem](), method="dissertation", seed=setup.seed_for(problem))
    except RunError as error:
        return error
    if policy.stopped == "interrupt":
        raise KeyboardInterrupt
    return policy


@_with_critic("scalar")
def without_noise(setup: Setup, policy: Policy) -> Exhibit:
    """Figure 3.3: the neural critic against the optimal control, from six starts and without noise."""
    starts = np.array([[-0.9], [-0.6], [-0.3], [0.3], [0.6], [0.9]])
    ours, optimal = _beside_optimum(policy, starts, noise=False, seed=0)
    excess = 100 * (ours.costs.sum() / optimal.costs.sum() - 1)
    findings = [
        claim("Largest final |x|", "driven to zero", np.abs(ours.states[:, -1]).max(), below=0.05),
        claim("Cost above the optimal control's, %", "optimal", excess, below=TOLERANCE_PERCENT),
    ]
    return Exhibit(
        METHOD, findings, [drawing(partial(_draw_beside, ours, optimal, len(starts)), BESIDE_CAPTION, 1, 2)]
    )


@_with_critic("scalar")
def iterations(setup: Setup, policy: Policy) -> Exhibit:
    """Figure 3.4: the critic's control after each iteration, against Eq. 139 corrected and as printed."""
    x = np.linspace(-1, 1, 41)[:, None]
    optimal = examples.scalar_control(x, 0.0)
    controls = {k: policy.after(k)(x, 0.0) for k in range(1, policy.iterations + 1)}
    errors = [_percent_from(control, optimal) for control in controls.values()]

    def draw(row: Any) -> None:
        laws, progress = row
        for k in np.geomspace(1, policy.iterations, 4).round().astype(int):
            laws.plot(x, controls[k], label=f"iteration {k}")
        laws.plot(x, optimal, "k--", label="optimal")
        laws.plot(x, -PRINTED_GAIN * x, ":", color=plotting.GREY, label="Eq. 139 as printed")
        laws.set(xlabel="x", ylabel="control at time 0")
        laws.legend(fontsize=8)
        progress.semilogy(list(controls), errors)
        progress.set(xlabel="iteration", ylabel="distance from the optimal control, %")

    quantity, published = "Last iteration's distance from Eq. 139, %", "tends to it"
    printed = _percent_from(controls[policy.iterations], -PRINTED_GAIN * x)
    norm, erratum = "Root mean square over x, at time 0.", "Eq. 139 lacks a factor of 2 under its root."
    findings = [
        shown("First iteration's distance from Eq. 139, %", None, errors[0], norm),
        claim(quantity, published, errors[-1], below=10),
        claim(quantity, published, printed, below=10).printed().because(erratum),
    ]
    caption = (
        "The first panel shows the control for each state x, after some of the iterations. See whether it "
        "nears the dashed optimal line or the dotted printed one. The second shows its distance from the "
        "optimal line."
    )
    return Exhibit(METHOD, findings, [drawing(draw, caption, 1, 2)])


@_with_critic("scalar")
def with_noise(setup: Setup, policy: Policy, *, start: float) -> Exhibit:
    """Figures 3.5 and 3.6: the critic's cost against the optimal control's, under the same noise."""
    paths, seed = setup.size(400, 100), setup.seed_for("noise", start)
    ours, optimal = _beside_optimum(policy, np.full((paths, 1), start), noise=True, seed=seed)
    excess = estimate(100 * (ours.costs - optimal.costs) / optimal.costs.mean())
    findings = [
        claim("Cost above the optimal control's, %", "very similar", excess, below=TOLERANCE_PERCENT),
        shown("Expected cost", None, ours.cost, f"The optimal control's is {optimal.cost}."),
    ]
    method = f"{METHOD} Both controls meet the same noise, on {paths} paths."
    return Exhibit(method, findings, [drawing(partial(_draw_beside, ours, optimal, 1), BESIDE_CAPTION, 1, 2)])


@_with_critic("van-der-pol")
def oscillator(setup: Setup, policy: Policy, *, start: tuple[float, float]) -> Exhibit:
    """Figures 3.7 and 3.8: the critic brings the noisy Van der Pol oscillator to rest."""
    count, seed = setup.size(400, 100), setup.seed_for("oscillator", start)
    paths = policy.simulate(start, paths=count, seed=seed)
    idle = simulate(examples.van_der_pol(), lambda x, t: np.zeros((len(x), 1)), start, paths=count, seed=seed)
    distance, idle_distance = (estimate(np.linalg.norm(each.states[:, -1], axis=1)) for each in (paths, idle))
    findings = [
        claim("Final distance from rest", "stabilised", distance, below=0.1),
        shown("The same with no control", None, idle_distance, "The oscillator goes to its limit cycle."),
        shown("Expected cost", None, paths.cost, "The text gives no number."),
    ]
    method = f"{METHOD} The horizon is not given: we take 5 s, and simulate {count} paths."
    caption = (
        "State 0 is the position and state 1 the speed, so rest is where both are zero. "
        f"{paths_caption(paths)}"
    )
    return Exhibit(method, findings, [Drawing(paths.plot, caption)])


def _percent_from(control: Floats, reference: Floats) -> float:
    return float(100 * np.linalg.norm(control - reference) / np.linalg.norm(reference))


def _beside_optimum(policy: Policy, starts: Floats, *, noise: bool, seed: int) -> tuple[Paths, Paths]:
    optimal = simulate(examples.scalar(), examples.scalar_control, starts, noise=noise, seed=seed)
    return policy.simulate(starts, noise=noise, seed=seed), optimal


def _draw_beside(ours: Paths, optimal: Paths, count: int, row: Any) -> None:
    states, controls = row
    styles = ({"color": plotting.BLUE, "lw": 2}, {"color": plotting.ORANGE, "lw": 1.2, "ls": "--"})
    for label, paths, style in zip(("critic", "optimal"), (ours, optimal), styles, strict=True):
        states.plot(paths.times, paths.states[:count, :, 0].T, **style)[0].set_label(label)
        controls.plot(paths.times[:-1], paths.controls[:count, :, 0].T, **style)
    states.set(xlabel="time", ylabel="state")
    controls.set(xlabel="time", ylabel="control")
    states.legend()

"""Exact mean returns within a step limit, by backward induction on tables that learners never see.

Backward induction finds V(s, t), the best undiscounted return with t steps left. In most states V soon
grows along a straight line in t: it is flat once the episode is sure to end in time, and falls by the
cost of a step while the goal is out of reach. So each state keeps its line, and is backed up only while
that line or a successor's is changing. When none changes, the lines give V at the limit.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from ..checks import Bools, Floats, Ints
from ..compiled import step_kernel
from .tables import Tables

MAX_WORK = 1e9
"""By default, the branches to back up before giving up. That takes a few seconds."""
SWEEPS_AHEAD = 200
"""A large task is given up early, if this many more backups of the pending states would be too much."""
WORK_PER_CALL = 5_000_000
"""Between calls, Python can take Ctrl-C."""
TOLERANCE = 1e-12
ROUNDING = 1e-14
LINE = np.dtype([("value", "f8"), ("slope", "f8"), ("since", "i8")], align=True)
"""V(s, t) = value + slope × (t − since)."""
PROGRESS = np.dtype([("steps_left", "i8"), ("pending", "i8"), ("work", "i8")], align=True)


class Induction(NamedTuple):
    """The first `progress.pending` states in `pending` are to be backed up, and `is_pending` flags them.

    `predecessors[first_predecessor[s]:first_predecessor[s + 1]]` lead to state s. `changed` and `new_lines`
    are room for the results of one backup of all pending states.
    """

    branches: NDArray[Any]
    allowed: Bools
    predecessors: Ints
    first_predecessor: Ints
    lines: NDArray[Any]
    pending: Ints
    is_pending: Bools
    changed: Ints
    new_lines: NDArray[Any]
    progress: NDArray[Any]
    max_steps: int
    reward_size: float


def optimal_return(tables: Tables, max_steps: int, max_work: float = MAX_WORK) -> float | None:
    """The best mean return of a policy that sees the whole state and the steps left. None past `max_work`."""
    return _best_return(tables, tables.branches, tables.mask, max_steps, max_work)


def policy_return(tables: Tables, policy: Ints, max_steps: int, max_work: float = MAX_WORK) -> float | None:
    """The mean return of `policy`, which holds an action for each observation. None past `max_work`."""
    taken = tables.branches[np.arange(len(tables.branches)), policy[tables.observation], None]
    return _best_return(tables, taken, np.ones(taken.shape[:2], bool), max_steps, max_work)


def _best_return(
    tables: Tables, branches: NDArray[Any], allowed: Bools, max_steps: int, max_work: float
) -> float | None:
    start = np.diff(tables.start_cumulative, prepend=0)
    induction = _new_induction(branches, allowed, start, max_steps)
    progress, lines = induction.progress[0], induction.lines
    while progress["pending"] and progress["steps_left"] < max_steps:
        # The first two backups find the lines, and take in every state.
        sweeps = min(SWEEPS_AHEAD, max_steps - progress["steps_left"]) if progress["steps_left"] > 1 else 0
        if progress["work"] + sweeps * progress["pending"] * branches[0].size > max_work:
            return None
        _sweep(induction)
    return float(start @ (lines["value"] + lines["slope"] * (max_steps - lines["since"])))


def _new_induction(branches: NDArray[Any], allowed: Bools, start: Floats, max_steps: int) -> Induction:
    """V(s, 0) = 0, and every state that an episode can reach is pending."""
    states = len(branches)
    continues = (np.diff(branches["cumulative"], prepend=0) > 0) & ~branches["ends"] & allowed[:, :, None]
    successors, first = branches["successor"][continues], np.cumsum(np.append(0, continues.sum((1, 2))))
    graph = sparse.csr_matrix((np.ones(len(successors), bool), successors, first), (states, states))
    graph.sum_duplicates()
    reachable = np.isfinite(csgraph.dijkstra(graph, indices=np.flatnonzero(start), min_only=True))
    incoming = graph.multiply(reachable[:, None]).tocsc()
    incoming.eliminate_zeros()
    return Induction(
        branches=np.ascontiguousarray(branches),
        allowed=np.ascontiguousarray(allowed),
        predecessors=incoming.indices.astype(np.int64),
        first_predecessor=incoming.indptr.astype(np.int64),
        lines=np.zeros(states, LINE),
        pending=np.argsort(~reachable, kind="stable"),
        is_pending=reachable,
        changed=np.zeros(states, np.int64),
        new_lines=np.zeros(states, LINE),
        progress=np.array([(0, reachable.sum(), 0)], PROGRESS),
        max_steps=max_steps,
        reward_size=float(np.abs(branches["reward"]).max()),
    )


@step_kernel
def _sweep(induction: Induction) -> None:
    """Add one step to the time left, again and again, until done or `WORK_PER_CALL` is spent."""
    progress = induction.progress[0]
    pause = progress.work + WORK_PER_CALL
    while progress.pending and progress.steps_left < induction.max_steps and progress.work < pause:
        progress.steps_left += 1
        progress.work += progress.pending * induction.branches[0].size
        changes = 0
        for state in induction.pending[: progress.pending]:
            induction.is_pending[state] = False
            if _find_new_line(induction, state, progress.steps_left):
                induction.changed[changes] = state
                changes += 1
        progress.pending = 0
        for state in induction.changed[:changes]:
            induction.lines[state] = induction.new_lines[state]
            _make_pending(induction, state)
            for place in range(induction.first_predecessor[state], induction.first_predecessor[state + 1]):
                _make_pending(induction, induction.predecessors[place])


@step_kernel
def _make_pending(induction: Induction, state: int) -> None:
    if not induction.is_pending[state]:
        induction.is_pending[state] = True
        induction.pending[induction.progress[0].pending] = state
        induction.progress[0].pending += 1


@step_kernel
def _find_new_line(induction: Induction, state: int, steps_left: int) -> bool:
    """Put the line through V's last two values in `new_lines`, and say whether the state needs it.

    While the successors keep their lines, V is the highest of one line for each action. So it stays on its
    own line if it is on it now, and no action's line is steeper.
    """
    value, steepest = _backup(induction, state, steps_left)
    line, new, to_go = induction.lines[state], induction.new_lines[state], induction.max_steps - steps_left
    size, gain = induction.reward_size + abs(value), value - _value_at(line, steps_left - 1)
    new.value, new.slope, new.since = value, gain if abs(gain) > ROUNDING * size else 0.0, steps_left
    is_off_now = abs(gain - line.slope) > TOLERANCE * size
    will_be_off = abs(steepest - line.slope) * to_go > TOLERANCE * (size + abs(line.slope) * to_go)
    return bool(is_off_now or will_be_off)


@step_kernel
def _backup(induction: Induction, state: int, steps_left: int) -> tuple[float, float]:
    """Bellman's equation for V(state, steps_left), and the highest slope of any action's value."""
    best, steepest = -np.inf, -np.inf
    for action in range(induction.branches.shape[1]):
        if induction.allowed[state, action]:
            value, slope, below = 0.0, 0.0, 0.0
            for branch in induction.branches[state, action]:
                probability, below = branch.cumulative - below, branch.cumulative
                value += probability * branch.reward
                if not branch.ends:
                    line = induction.lines[branch.successor]
                    value += probability * _value_at(line, steps_left - 1)
                    slope += probability * line.slope
            best, steepest = max(best, value), max(steepest, slope)
    return best, steepest


@step_kernel
def _value_at(line: Any, steps_left: int) -> float:
    return float(line.value + line.slope * (steps_left - line.since))

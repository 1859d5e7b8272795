"""The probabilities of assignments without readout errors, from the shots that a runner has kept."""

import numpy as np

from classical.assignment.dissertation.choice import assignment_probabilities
from classical.checks import Floats, Ints
from qcircuits.assignment.pairs import LEAVES, TAKES
from qcircuits.assignment.rank import rank_codes
from qcircuits.running import Runner
from qcircuits.running.mitigation import valid_distribution


def mitigated_assignments(form: str, listed: Ints, runner: Runner) -> Floats:
    """One probability for each row of `listed`, which for one entangled state are all the permutations.

    Chained pairs are mitigated one by one. Their chances then give the assignments' by Eq. 196–198.
    """
    agents = listed.shape[1]
    if form == "chained":
        valid = np.array([LEAVES, TAKES])
    elif form == "rank":
        valid = rank_codes(agents)
    else:
        valid = listed @ (1 << (agents - 1).bit_length() * np.arange(agents))
    batches = [
        readout.quasi_probabilities(codes)[:, valid] * codes.shape[1] for readout, codes in runner.kept
    ]
    counts = np.concatenate(batches)
    if form != "chained":
        return valid_distribution(counts.sum(axis=0))
    by_pair = counts.reshape(-1, agents - 1, agents - 1, 2).sum(axis=0)
    acceptance = np.pad(valid_distribution(by_pair)[..., 1], (0, 1), constant_values=1)
    return assignment_probabilities(acceptance, listed)

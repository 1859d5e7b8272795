"""`assign`, against the dissertation's tables."""

import pytest

import qagents
from classical.assignment.published import PUBLISHED
from classical.assignment.swarm import paper_case


@pytest.mark.parametrize("cell", [cell for cell in PUBLISHED if cell.reproducible], ids=str)
def test_the_papers_tables(cell):
    result = qagents.assign(
        case=cell.case, method=cell.method, gain=cell.gain, runs=100, backend="exact", seed=0
    )
    assert abs(cell.standard_errors_from(result.costs)) < 2.58
    assert result.costs.std() == pytest.approx(cell.deviation, rel=0.25)
    assert (result.distinct, result.shots_used) == (1, 0)


def test_case_ii_under_approach2_depends_on_the_order_of_the_agents():
    starts, targets = paper_case("II")
    means = [
        qagents.assign(
            starts[order], targets, method="approach2", runs=50, backend="exact", seed=0
        ).costs.mean()
        for order in ([0, 2, 3, 4, 1], [2, 3, 0, 1, 4])
    ]
    assert means[0] + 1 < 21.5058 < means[1] - 1


def test_fictitious_play_runs_the_cases_that_the_paper_could_not():
    result = qagents.assign(case="IV", method="fictitious,approach2", runs=20, backend="exact", seed=0)
    assert result.distinct == 1
    assert result.costs.mean() < result.methods["approach2"].costs.mean()

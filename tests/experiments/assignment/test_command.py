"""`assign`, as users call it."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import qagents
from qcircuits.running.aer import AerExecutor

EVERY_METHOD = ["auto", "hungarian", "fictitious", "approach1", "approach2", "posterior"]
TRIANGLE = [[3.0, 0], [0, 3], [-3, 0]]


def test_the_default_compares_methods_under_the_same_noise(cli):
    answer = cli("assign --case i --runs 4 --backend exact --seed 1 --json").json
    assert list(answer["methods"]) == EVERY_METHOD
    assert answer["costs"] == answer["methods"]["auto"]["costs"]
    assert answer["optimum"] == pytest.approx(11.966637)
    lone = qagents.assign([[0, 0]], [[3, 4]], runs=3, backend="exact", seed=1)
    assert np.ptp([runs.costs for runs in lone.methods.values()], axis=0) == pytest.approx(0, abs=1e-9)


def test_a_runs_noise_does_not_depend_on_how_many_runs_there_are():
    few, many = (
        qagents.assign(case="I", method="auto", runs=runs, dt=0.5, seed=3).costs for runs in (2, 1003)
    )
    assert few == pytest.approx(many[:2])
    assert len(set(many)) == 1003


@pytest.mark.parametrize("method", ["approach1", "approach2", "posterior"])
def test_measured_coordinators_are_seeded_and_cost_what_the_closed_form_does(method):
    def study(backend, runs=20):
        return qagents.assign(
            np.zeros((3, 2)), TRIANGLE, method=method, runs=runs, dt=0.02, backend=backend, seed=0
        )

    measured, exact = study("aer"), study("exact", 200)
    assert measured.shots_used > 0
    assert measured.distinct == 1
    steadied = [result.methods[method].steadied_costs for result in (measured, exact)]
    assert abs(steadied[0].mean() - steadied[1].mean()) < 4 * steadied[1].std() / 20**0.5
    assert study("aer", 1).costs == study("aer", 1).costs


@pytest.mark.parametrize("method", ["approach1", "approach2", "posterior"])
def test_the_agents_obey_the_shots(monkeypatch, method):
    def study():
        result = qagents.assign(np.zeros((2, 2)), TRIANGLE[::2], method=method, runs=20, dt=0.02, seed=0)
        return result.methods[method].steadied_costs

    honest, execute = study(), AerExecutor.execute
    flip = 0b1 if method == "posterior" else 0b11
    monkeypatch.setattr(
        AerExecutor, "execute", lambda *arguments: [codes ^ flip for codes in execute(*arguments)]
    )
    assert study().mean() > honest.mean() + 3 * honest.std() / 20**0.5


def test_readout_noise_costs_little_because_decided_choices_skip_the_circuit():
    noisy = qagents.assign(case="I", method="approach2", runs=30, backend="fake_kingston", seed=0).methods[
        "approach2"
    ]
    assert noisy.invalid > 0
    assert noisy.distinct.all()
    assert noisy.steadied_costs.mean() < 1.05 * 12.96


def test_a_queued_backend_gets_one_job_and_no_posterior(monkeypatch):
    jobs, execute = [], AerExecutor.execute
    monkeypatch.setattr(AerExecutor, "queued", True)
    monkeypatch.setattr(
        AerExecutor, "execute", lambda self, tasks, rng: jobs.append(tasks) or execute(self, tasks, rng)
    )
    qagents.assign(case="I", method="approach2", runs=10, seed=0)
    assert len(jobs) == 1
    assert sum(task.shots for task in jobs[0]) < 40_000
    with pytest.raises(qagents.InputError, match="a new job for each redraw"):
        qagents.assign(case="I", method="posterior")


@pytest.mark.parametrize(
    ("agents", "targets", "options"),
    [
        pytest.param(np.zeros((3, 2)), TRIANGLE, {"variance": 0}, id="one point and no noise"),
        pytest.param(TRIANGLE, [[0, 9], [0, 9], [5, 9]], {}, id="coinciding targets"),
        pytest.param(np.zeros((3, 2)), 1e12 * np.array(TRIANGLE), {}, id="very large"),
        pytest.param(np.full((3, 2), 1e9), 1e9 + np.array(TRIANGLE), {}, id="very far"),
        pytest.param(np.zeros((3, 3)), 3 * np.eye(3), {}, id="three dimensions"),
        pytest.param(np.zeros((6, 2)), TRIANGLE, {"beta": 2}, id="two agents a target"),
    ],
)
def test_every_method_copes_with_awkward_layouts(agents, targets, options):
    result = qagents.assign(agents, targets, method=EVERY_METHOD, runs=3, backend="exact", seed=0, **options)
    for name, runs in result.methods.items():
        assert runs.distinct.all(), name
        assert 0.97 * result.optimum <= runs.steadied_costs.mean() < 1.6 * result.optimum, name


def test_point_files_and_the_report(cli):
    Path("A.csv").write_bytes("\ufeffY;X\r\n0;0\r\n0,5;1\r\n".encode())
    Path("T.csv").write_text("x,y\n3,0\n0,3\n-3,0\n")
    answer = cli("assign --agents A.csv --targets T.csv --runs 3 --dt 0.1 --seed 0 --out run --json").json
    assert (
        answer["costs"] == qagents.assign([[0, 0], [1, 0.5]], TRIANGLE, runs=3, dt=0.1, seed=0).costs.tolist()
    )
    assert list(answer["methods"]) == ["auto", "hungarian"]
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert (page.count("data:image/gif"), page.count('src="data:image/png')) == (1, 2)
    assert qagents.load_run("run").arrays["auto_paths"].shape == (101, 2, 2)


@pytest.mark.parametrize(
    ("words", "text", "cause"),
    [
        ("assign --agents bad.csv --targets T.csv", "0,0\n1,nan\n", "bad.csv"),
        ("assign --agents bad.csv --targets T.csv", "0,0\n1,\n", "bad.csv"),
        ("assign --agents bad.csv --targets T.csv --method fictitious", "0,0\n1,1\n2,2\n", "not 2 for 3"),
        ("assign --case I --max-speed 0", "", "--max-speed must be above 0"),
        ("assign --case I --max-speed 0.5", "", "at least --max-speed 0.6 or --horizon 12"),
        ("assign --case I --max-speed 5 --method approach2", "", "takes no --max-speed"),
        ("assign --agents bad.csv --targets T.csv", "5,0,0\n", "3 coordinates"),
        ("assign --agents bad.csv --targets T.csv --method approach2", "0,0\n", "as many targets"),
        ("assign --agents bad.csv", "0,0\n", "both --agents and --targets"),
        ("assign --case V", "", "case must be"),
        ("assign --case III --method posterior", "", "limited to 6 agents"),
        ("assign --case I --method aproach2", "", "Did you mean 'approach2'"),
        ("assign --case I --variance -1", "", "variance"),
        ("assign --case I --dt 1e-9", "", "1,000,000 steps"),
        ("assign --case I --runs 0", "", "runs"),
        ("assign --case I --beta 2", "", "needs 10 agents"),
        ("assign --case I --method auto --backend nonsense", "", "backend"),
        ("choose bad.csv", "0.5,1.5\n0.5,0.5\n", "1.5 for agent 0 and target 1"),
        ("choose bad.csv", "0.5,0.5,0\n0.5,0.5,1\n", "2 × 3"),
        ("choose bad.csv --circuit rank --backend fake_kingston", ("0.5," * 6 + "0.5\n") * 7, "6 agents"),
        ("choose bad.csv --circuit swap", ("0.5," * 8 + "0.5\n") * 9, "Use chained"),
    ],
)
def test_bad_input_names_its_cause(cli, words, text, cause):
    Path("bad.csv").write_text(text)
    Path("T.csv").write_text("3,0\n0,3\n")
    finished = cli(words)
    assert finished.status == 2
    assert cause in finished.err


def test_a_few_noisy_shots_of_swap_run_but_no_large_posterior():
    result = qagents.choose(np.full((4, 4), 0.4), circuit="swap", shots=5, backend="fake_kingston", seed=0)
    assert sum(result.counts.values()) + result.invalid == 5
    with pytest.raises(qagents.InputError, match="With noise, posterior is limited to 5"):
        qagents.assign(np.zeros((6, 2)), TRIANGLE, beta=2, method="posterior", backend="fake_kingston")


def test_the_largest_coordinates_have_finite_statistics():
    result = qagents.assign(
        np.zeros((3, 2)),
        1e99 * np.array([[1, 0], [0, 2], [-3, 0]]),
        method="approach2",
        dt=0.5,
        runs=8,
        backend="exact",
        seed=0,
    )
    scaled = result.methods["approach2"].steadied_costs / 1e190
    margin = stats.t.ppf(0.975, 7) * stats.sem(scaled)
    assert result.to_json()["expected_cost_margin"] / 1e190 == pytest.approx(margin) != 0
    assert "inf" not in str(result)


@pytest.mark.parametrize(("agents", "count"), [(7, 4), (100, 70)])
def test_spare_agents_stay_where_they_are(agents, count):
    points = np.random.default_rng(0).uniform(0, 20, (agents + count, 2))
    starts, targets = points[:agents], points[agents:]
    result = qagents.assign(starts, targets, runs=2, dt=0.05, seed=0)
    spare = np.setdiff1d(range(agents), linear_sum_assignment(cdist(starts, targets, "sqeuclidean"))[0])
    assert list(result.methods) == ["auto", "hungarian"]
    for runs in result.methods.values():
        assert (runs.paths[:, spare] == starts[spare]).all()
        assert (runs.assignments[:, spare] == -1).all()
        assert sorted(np.delete(runs.assignments[0], spare)) == [*range(count)]
        assert runs.worst_miss < 0.3
    assert result.optimum == qagents.assign(targets, starts, method="auto", runs=1, dt=10).optimum


@pytest.mark.parametrize("method", ["auto", "hungarian"])
def test_a_speed_limit_holds_and_changes_the_matching_if_it_must(method):
    # Staying costs 0 + 25, and changing places 16 + 17. Only that keeps both ways under 4.2.
    options = {"method": method, "variance": 0, "runs": 1}
    starts, targets = np.array([[0.0, 0], [1, 4]]), np.array([[0.0, 0], [4, 0]])
    assert qagents.assign(starts, targets, **options).assignments.tolist() == [[0, 1]]
    limited = qagents.assign(starts, targets, max_speed=0.42, **options)
    assert limited.assignments.tolist() == [[1, 0]]
    assert limited.worst_miss < 0.005
    noisy = qagents.assign(starts, targets, method=method, max_speed=0.42, variance=1e-8, runs=1, seed=0)
    assert np.linalg.norm(np.diff(noisy.paths, axis=0), axis=2).max() < 0.01 * 0.42 + 1e-4
    with pytest.raises(qagents.InputError, match=r"must travel 4\.12311.*max_speed=0\.4124"):
        qagents.assign(starts, targets, max_speed=0.41, **options)

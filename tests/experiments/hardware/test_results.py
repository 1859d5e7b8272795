"""Every command's result and report from hardware, and faults after payment."""

from pathlib import Path

import numpy as np
import pytest
from hardware_runs import AMPLIFY, RUN, amplify

import qagents
from qagents.runs import Result

REAL_REPORT = Result.report
pytestmark = pytest.mark.usefixtures("quick")


def test_the_report_sets_hardware_beside_the_ideal_and_the_model(ibm, cli, fits, monkeypatch):
    monkeypatch.setattr(Result, "report", REAL_REPORT)
    data = cli(RUN).json
    assert fits(data["counts"], [0.1, 0.8, 0.1])
    [circuit] = data["hardware"]["circuits"]
    assert circuit["two_qubit_gates"] == data["two_qubit_gates"]
    assert circuit["uniform_noise"]["impossible"] == 0.25
    assert (
        circuit["hardware"]["fidelity"]
        > circuit["device_model"]["fidelity"]
        > circuit["uniform_noise"]["fidelity"]
    )
    assert data["hardware"]["qpu_seconds"] == ibm.seconds(ibm.jobs[0])
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert all(
        words in page for words in ("Device model", "Uniform noise", "Invalid shots", "depth", "job-0")
    )
    opening = page.split("<h2")[0]
    for term in ("QPU seconds", "Fidelity", "Impossible shots", "Ideal, Device model, Uniform noise"):
        assert opening.count(f"<dt>{term}</dt>") == page.count(f"<dt>{term}</dt>") == 1


def test_the_share_of_invalid_shots_is_the_commands_own(ibm, cli):
    ibm.noisy = True
    Path("p.csv").write_text("0.3,0.3,0.4\n" * 3)
    data = cli("choose p.csv --shots 600 --backend ibm --yes --json").json
    assert data["hardware"]["invalid_share"] == data["invalid"] / 600 > 0
    assert data["hardware"]["circuits"][0]["hardware"]["impossible"] == pytest.approx(data["invalid"] / 600)


def test_a_game_runs(ibm, cli):
    data = cli(
        "game prisoners-dilemma --gamma 0 --play C --play D --shots 50 --backend ibm --yes --json"
    ).json
    assert (data["counts"]["CD"], data["hardware"]["device"]) == (50, "ibm_guadalupe")


def test_the_demo_is_priced_and_accounted_for_as_a_whole(ibm, cli):
    quote = cli("demo --backend ibm --seed 0 --dry-run --json").json
    assert (quote["jobs"], quote["refusal"], ibm.jobs, list(Path().iterdir())) == (4, None, [], [])
    finished = cli("demo --backend ibm --seed 0 --yes --json")
    whole, spent = finished.json["hardware"], sum(map(ibm.seconds, ibm.jobs))
    assert [job["id"] for job in whole["jobs"]] == [job.id for job in ibm.jobs]
    assert whole["qpu_seconds"] == pytest.approx(spent)
    assert f"has used {spent:.1f} of its 60 QPU seconds" in finished.err
    assert len(finished.json["swarm"]["hardware"]["jobs"]) == 1


def test_a_classical_method_spends_and_saves_nothing(ibm, cli):
    assert "hardware" not in cli("assign --case I --method hungarian --runs 1 --backend ibm --json").json
    assert not ibm.jobs
    assert not list(Path().iterdir())


@pytest.mark.parametrize("words", ["learn maze --rule auto", "assign --case I --method approach2 --runs 10"])
def test_the_papers_runs_fit_the_free_plan(ibm, cli, words):
    ibm.noisy = True
    data = cli(f"{words} --backend ibm_kingston --seed 0 --yes --json").json
    assert data["jobs"] == len(ibm.jobs) <= 3
    assert data["hardware"]["estimated_qpu_seconds"] <= 30
    assert data["hardware"]["estimated_qpu_seconds"] == pytest.approx(sum(map(ibm.seconds, ibm.jobs)), 0.05)
    assert 0 < data["hardware"]["invalid_share"] < 0.04
    assert np.mean(data["steps"][-100:]) < 45 if "steps" in data else data["distinct"] == 1


@pytest.mark.parametrize("options", ["", "--dynamical-decoupling --twirling"])
@pytest.mark.parametrize("lacking", ["T1", "readout_error", "readout_length", "sx", "cx", "gate_error"])
def test_what_has_no_calibration_is_avoided(ibm, cli, lacking, options):
    assert cli(f"{AMPLIFY} --yes").status == 0
    best = max(ibm.jobs[0].qubits, key=len)

    def forget(properties):
        for qubit in best:
            properties["qubits"][qubit] = [
                each for each in properties["qubits"][qubit] if each["name"] != lacking
            ]
        own = [gate for gate in properties["gates"] if set(gate["qubits"]) <= set(best)]
        properties["gates"] = [
            each for each in properties["gates"] if each not in own or each["gate"] != lacking
        ]
        for gate in own:
            gate["parameters"] = [each for each in gate["parameters"] if each["name"] != lacking]

    ibm.edit_properties = forget
    [circuit] = cli(f"{RUN} {options}".replace("ibm", "ibm_guadalupe")).json["hardware"]["circuits"]
    assert circuit["device_model"]["fidelity"] > 0.9
    assert not {best, best[::-1]} & ibm.jobs[1].qubits
    assert lacking == "cx" or not {(qubit,) for qubit in best} & ibm.jobs[1].qubits


@pytest.mark.parametrize("words", [AMPLIFY, AMPLIFY.replace("ibm", "ibm_guadalupe")])
def test_a_device_without_any_calibration_is_refused_before_payment(ibm, cli, words):
    ibm.edit_properties = dict.clear
    finished = cli(f"{words} --yes")
    assert (finished.status, "no calibrat" in finished.err, ibm.jobs) == (1, True, [])


@pytest.mark.parametrize(
    ("broken", "words", "files"),
    [
        ("qagents.runs.Result.report", "report could not be made", {"run.json"}),
        ("qcircuits.hardware.quality.noise_model", "", {"run.json", "report.html"}),
        ("qagents.runs.Result.save_extras", "result could not be saved", set()),
    ],
)
def test_a_fault_after_payment_loses_nothing(ibm, cli, monkeypatch, broken, words, files):
    monkeypatch.setattr(broken, lambda *_: 1 / 0)
    finished = cli(RUN)
    assert sum(finished.json["counts"]) == amplify(qagents.IBM(yes=True, out="call")).counts.sum() == 600
    assert words in finished.err
    for folder in ("run", "call"):
        assert {name for name in ("run.json", "report.html") if Path(folder, name).exists()} == files

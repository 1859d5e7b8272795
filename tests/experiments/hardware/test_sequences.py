"""Hardware runs under random sequences of faults, kills and resumes.

QAGENTS_TEST_SEQUENCES=1000 runs the long form. Sequence n always has the seed n.
"""

import contextlib
import json
import logging
import math
import os
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from ibm_server import CANCELLED, COMPLETED, FAILED, FREE, HANG_UP, PAID, QUEUED, RUNNING, TOKEN, TOO_LONG

import qagents
from qcircuits.hardware import calls, executor, journal
from qcircuits.hardware.planning import packing
from qcircuits.hardware.planning.calibration import Calibration
from qcircuits.hardware.service import client, tracking, transport

SEQUENCES = int(os.environ.get("QAGENTS_TEST_SEQUENCES", 24))
SHOTS = 600
AMPLIFY = f"amplify --actions 4 --marked 1 --probability 0.4 --shots {SHOTS} --backend ibm --seed 1 --out run"
SWEEP = f"""command = "amplify"
seeds = 3
keep = true
options = {{actions = 4, marked = 1, probability = 0.4, shots = {SHOTS}, backend = "ibm"}}
"""
TRANSIENT = [(429, {}), (429, {}, {"Retry-After": "3"}), (500, {"error": TOKEN}), (503, {}), (HANG_UP, {})]


class Killed(BaseException):
    """Raised in place of a request or a write, and of every later one, as if the process were gone."""


class Sequence:
    """One run, as a command of three jobs, a sweep of three tasks or three Python calls."""

    def __init__(self, seed, ibm, cli, patch):
        self.ibm, self.cli, self.random = ibm, cli, random.Random(seed)
        self.kind = ("command", "sweep", "calls")[seed % 3]
        self.budget, self.fuse, self.fault_rate = self.random.choice([8, 12, 20, 60]), math.inf, 0
        self.said, self.events, self.has_to_move = [], Counter(), False
        self.late = set()
        ibm.devices, ibm.before = {"ibm_manila": 1, "ibm_lima": 5, "ibm_quito": 9}, self.before
        patch.setenv("QISKIT_IBM_INSTANCE", self.random.choice([FREE, ""]))
        patch.setattr(transport.Transport, "ask", self.killable(transport.Transport.ask))
        patch.setattr(Path, "replace", self.killable(Path.replace))
        patch.setattr(executor.ShotSample, "assess", self.without_model(executor.ShotSample.assess))
        if self.kind == "command":
            patch.setattr(packing, "MAX_EXECUTIONS", SHOTS // 3)
            patch.setattr(Calibration, "limits", packing.Limits(SHOTS // 3, 300))
        Path("sweep.toml").write_text(SWEEP)

    @staticmethod
    def without_model(assess):
        return lambda evidence, target: assess(evidence, None)

    def killable(self, function):
        def call(*arguments, **options):
            self.fuse -= 1
            if self.fuse < 0:
                raise Killed
            answer = function(*arguments, **options)
            if self.fuse < 0.5:
                raise Killed
            return answer

        return call

    def before(self, method, path):
        """Time passes with each request, and some requests fail."""
        for job in self.ibm.jobs:
            if job.search_lag > 10:
                self.late.add(job.id)
            if job.state in (QUEUED, RUNNING) and job.request["backend"] not in self.ibm.retired:
                if job.state == RUNNING and self.random.random() < 0.2:
                    self.ibm.finish(job)
                elif self.random.random() < 0.2:
                    job.state, job.has_started = RUNNING, True
        return self.random.random() < self.fault_rate and self.random.choice(TRANSIENT)

    def draw_faults(self):
        ibm, choice, chance = self.ibm, self.random.choice, self.random.random
        ibm.slowdown, self.fault_rate = choice([1, 1, 1, 2, 5]), choice([0, 0, 0.03, 0.15])
        ibm.usage_lag, ibm.search_lag = choice([0, 0, 3, 12, 40, math.inf]), choice([0, 0, 2, 6, 10])
        if chance() < 0.3:
            # A job whose answer is lost then appears only after it was replaced, or after the run's end.
            ibm.search_lag = choice([25, 40, math.inf])
        ibm.result_lag, ibm.in_resource_units = choice([0] * 6 + [3, 12, math.inf]), chance() < 0.1
        ibm.endings = [
            choice([COMPLETED] * 6 + [QUEUED] * 3 + [{**FAILED, "reason": TOKEN}, CANCELLED, TOO_LONG])
            for _ in range(3)
        ]
        ibm.answers = [
            choice([400, 401, 409, 429, 429, 500, 502, 504, HANG_UP]) for _ in range(choice([0, 0, 1, 3]))
        ]
        ibm.rejections = [choice([429, 429, 400, 502, HANG_UP]) for _ in range(choice([0, 0, 0, 1, 2]))]
        ibm.usage = choice([None, None, {}, {"usage_limit_ru": 50}, {"usage_allocation_seconds": 1}])
        ibm.paused = {"ibm_manila"} if chance() < 0.1 else set()
        if ibm.jobs and chance() < 0.1:
            ibm.retired = {ibm.jobs[0].request["backend"]}
        self.fuse = self.random.randrange(160) / 2 if chance() < 0.5 else math.inf

    def calm_down(self):
        ibm = self.ibm
        ibm.endings, ibm.answers, ibm.rejections, ibm.slowdown, ibm.in_resource_units = [], [], [], 1, False
        ibm.usage_lag = ibm.search_lag = ibm.result_lag = self.fault_rate = 0
        self.fuse = math.inf

    @property
    def folder(self):
        return Path("run/hardware" if self.kind == "sweep" else "run")

    def command(self, words):
        finished = self.cli(words)
        self.said.append(finished.out + finished.err)
        return json.loads(finished.out) if finished.status == 0 else None

    def attempt(self):
        """Start or resume the run. Returns its results, if it finishes."""
        has_begun, options = (self.folder / "hardware.json").exists(), f"--yes --json --budget {self.budget}"
        move = " --backend ibm" if has_begun and self.ibm.retired and self.has_to_move else ""
        if self.kind == "command":
            result = self.command(f"jobs resume run {options}{move}" if has_begun else f"{AMPLIFY} {options}")
            return result and [result]
        if move:
            self.command(f"jobs resume {self.folder} --json{move}")
        if self.kind == "sweep":
            if self.command(f"sweep sweep.toml --out run {options}") is None:
                self.said.append(
                    Path("run/results.csv").read_text() if Path("run/results.csv").exists() else ""
                )
                return None
            lines = map(json.loads, Path("run/tasks.jsonl").read_text().splitlines())
            return [line["result"] for line in lines if line.get("result")]
        try:
            settings = {"budget": self.budget, "yes": True}
            backend = (
                qagents.IBM.resume("run", **settings) if has_begun else qagents.IBM(out="run", **settings)
            )
            results = (
                qagents.amplify(4, [1], probability=0.4, shots=SHOTS, backend=backend, seed=1)
                for _ in range(3)
            )
            return [result.to_json() for result in results]
        except (qagents.InputError, qagents.RunError) as error:
            self.said.append(str(error))
            return None

    def step(self):
        results, start, sent = None, len(self.said), len(self.ibm.jobs)
        with contextlib.suppress(Killed):
            if self.fault_rate and self.ibm.jobs and self.random.random() < 0.3:
                self.command(f"jobs {self.random.choice(['cancel', 'list'])} {self.folder} --json")
            results = self.attempt()
        self.events.update(kills=self.fuse < 0.5, attempts=1)
        self.check_spending(sent)
        # Do as the messages advise, and no more.
        advice = "".join(self.said[start:])
        self.has_to_move = "--backend ibm" in advice
        self.budget = max([self.budget, *map(int, re.findall(r"(?:--budget |budget=)(\d+)", advice))])
        return results

    def show_late_jobs(self):
        """Time passes after the run's end, and `jobs cancel` then saves what the late jobs have given."""
        for job in self.ibm.jobs:
            if job.id in self.late:
                job.search_lag = 0
                if job.result_lag < math.inf:
                    job.result_lag = 0
        if self.late:
            self.command(f"jobs cancel {self.folder} --json")
        self.check_spending(len(self.ibm.jobs))
        self.events.update(
            late_jobs=sum(job.state == journal.SURPLUS for job in journal.Journal(self.folder).jobs)
        )

    def check_spending(self, sent):
        """The jobs after the first `sent` are new. Each could have run to its time limit."""
        jobs = self.ibm.jobs
        worst = [
            job.request["cost"] if job.state in (QUEUED, RUNNING) else self.ibm.seconds(job) for job in jobs
        ]
        assert max(Counter(job.request["tags"][-1] for job in jobs).values(), default=1) == 1, (
            "a tag has two jobs"
        )
        peaks = [sum(worst[:new]) + jobs[new].request["cost"] for new in range(sent, len(jobs))]
        assert max([sum(worst), *peaks]) <= self.budget + 1e-9, "the budget was exceeded"
        assert PAID not in [job.instance for job in jobs], "the paid instance was used"

    def check_shots(self, results):
        measured = {
            job.id: job for job in self.ibm.jobs if job.state == COMPLETED and job.result_lag < math.inf
        }
        used = [[job["id"] for job in each["hardware"]["jobs"] if job["state"] == "done"] for each in results]
        assert len(results) == (1 if self.kind == "command" else 3)
        assert max(Counter(name for names in used for name in names).values()) == 1, "a shot was used twice"
        for result, names in zip(results, used, strict=True):
            assert result["counts"] == sum(counts_of(measured[name]) for name in names).tolist()
        saved = {job.id: job for job in journal.Journal(self.folder).jobs}
        for name, job in measured.items():
            assert name in saved, "a paid shot was lost"
            with np.load(saved[name].folder / "outcome.npz") as arrays:
                assert "outcomes_0" in arrays, "a paid shot was lost"
                assert (
                    np.bincount(arrays["outcomes_0"].ravel(), minlength=4).tolist() == counts_of(job).tolist()
                )

    def check_token(self, log):
        assert TOKEN not in "".join([log, *self.said]), "the token was shown"
        assert not any(TOKEN.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())

    def play(self, caplog):
        caplog.set_level(logging.DEBUG, "qiskit_ibm_runtime")
        results = None
        for _ in range(self.random.randint(1, 4)):
            self.draw_faults()
            if results := self.step():
                break
        self.calm_down()
        for _ in range(6):
            results = results or self.step()
        assert results, f"a dead end: {self.said[-2:]}"
        self.show_late_jobs()
        self.check_shots(results)
        self.check_token(caplog.text)
        self.events.update(jobs=len(self.ibm.jobs))


def counts_of(job):
    [bits] = job.shots
    return np.bincount((bits @ [1, 2]).ravel(), minlength=4)


@pytest.fixture
def play(ibm, cli, quick, monkeypatch, caplog):
    def run(seed, **faults):
        """With `faults`, the budget is 8 s and the server has those alone, in place of random ones."""
        sequence = Sequence(seed, ibm, cli, monkeypatch)
        if faults:
            sequence.budget, sequence.draw_faults = 8, lambda: vars(ibm).update(faults)
        sequence.play(caplog)
        return sequence

    return run


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_no_sequence_breaks_a_promise(play, seed, record_property):
    for name, count in play(seed).events.items():
        record_property(name, count)


def repeat_submissions(patch):
    patch.setattr(transport.Submission, "mounted", lambda *_: contextlib.nullcontext())


def take_pending_usage_as_zero(patch):
    real = client.Client.final_usage
    patch.setattr(client.Client, "final_usage", lambda *arguments: real(*arguments) or 0.0)


def take_an_unconfirmed_job_as_unsent(patch):
    patch.setattr(tracking, "UNCONFIRMED", journal.UNSENT)


def give_calls_the_same_jobs(patch):
    patch.setattr(calls.Calls, "number", lambda *_: 0)


def never_look_for_a_job_again(patch):
    patch.setattr(tracking, "review", lambda *_: None)


def keep_the_token(patch):
    patch.setattr(transport.Transport, "redacted", lambda _, text: text)


@pytest.mark.parametrize(
    ("plant", "seed", "faults", "words"),
    [
        (repeat_submissions, 0, {"answers": [502]}, "a tag has two jobs"),
        (take_pending_usage_as_zero, 0, {"usage_lag": math.inf}, "the budget was exceeded"),
        (take_an_unconfirmed_job_as_unsent, 0, {"answers": [429], "search_lag": math.inf}, "was exceeded"),
        (give_calls_the_same_jobs, 2, {"slowdown": 1}, "a shot was used twice"),
        (never_look_for_a_job_again, 7, {}, "a paid shot was lost"),
        (keep_the_token, 0, {"endings": [{**FAILED, "reason": TOKEN}]}, "the token was shown"),
    ],
)
def test_a_planted_error_breaks_its_promise(play, monkeypatch, plant, seed, faults, words):
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=words):
        play(seed, **faults)

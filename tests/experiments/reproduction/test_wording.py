"""The opening of a reproduction's report counts its verdicts, and explains the words that it uses."""

from qagents import reproduce
from qagents.reproduction import wording
from qagents.reproduction.exhibit import Exhibit
from qagents.reproduction.findings import claim


def test_only_the_terms_in_use_are_explained():
    terms = reproduce(["figure-2.2", "figure-3.1"], quick=True, backend="exact", seed=0).terms()
    assert {"phases, φ", "Riccati", "T, Qf", "Eq.", "reproduced"} <= terms.keys()
    assert not {"softmax", "γ", "Van der Pol", "skipped"} & terms.keys()


def test_failures_skips_and_noise_are_told():
    mixed = Exhibit("", [claim("a", "small", 1.0, below=2), claim("b", "small", 3.0, below=2)])
    exhibits = {"figure-2.1": mixed, "figure-3.3": Exhibit("No torch.")}
    counts = {"reproduced": 0, "partly reproduced": 1, "skipped": 1}
    text = wording.finding(counts, exhibits, is_quick=False, is_noisy=True)
    assert ": 1 partly reproduced, 1 skipped. Ours agrees in 1 of 2 findings" in text
    assert "with noise" in text
    assert "quick" not in text

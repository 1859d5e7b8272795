from qagents.benchmarks import Measurement


def test_a_measurement_is_judged_by_its_bounds():
    verdicts = [Measurement("", value, at_least=1, at_most=2).met for value in (0.9, 1, 2.1, None)]
    assert verdicts == [False, True, False, None]

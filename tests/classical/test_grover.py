import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import eval_chebyu

from classical.errors import InputError
from classical.grover import Choice, Schedule, exact_schedule, marked_probability, paper_schedule

angles = st.floats(-7, 7)


@pytest.mark.parametrize(
    ("actions", "expected"), [(2, 0.823479), (3, 0.997333), (4, 0.969070), (5, 0.894922), (16, 0.398880)]
)
def test_equation_46_at_full_goodness(actions, expected):
    assert marked_probability(1 / actions, paper_schedule(1)) == pytest.approx(expected, abs=1e-6)


@given(st.integers(2, 300), st.integers(0, 20))
def test_phases_of_pi_give_equation_36(actions, iterations):
    wanted = np.sin((2 * iterations + 1) * np.arcsin(actions**-0.5)) ** 2
    assert marked_probability(1 / actions, Schedule(iterations, np.pi, np.pi)) == pytest.approx(
        wanted, abs=1e-9
    )


def test_equation_46_is_uniform_at_its_lower_end_and_suppresses_below_it():
    assert marked_probability(1 / 4, paper_schedule(0.3)) == pytest.approx(0.25)
    assert marked_probability(1 / 4, paper_schedule(0)) == pytest.approx(0.042, abs=5e-4)


@pytest.mark.parametrize(
    ("actions", "probability", "iterations", "phi"),
    [
        (3, 1, 1, 2.094395102),
        (4, 0.9, 1, 1.843881182),
        (5, 1, 2, 1.525696067),
        (16, 1, 3, 2.195057699),
        (64, 1, 6, 2.605524764),
    ],
)
def test_exact_schedule_reference_values(actions, probability, iterations, phi):
    assert exact_schedule(1 / actions, probability) == pytest.approx((iterations, phi, phi), abs=1e-9)


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1))
def test_exact_schedule_reaches_any_probability_in_the_fewest_iterations(marked, others, probability):
    share = marked / (marked + others)
    schedule = exact_schedule(share, probability)
    assert marked_probability(share, schedule) == pytest.approx(probability, abs=1e-10)
    if probability > share and schedule.iterations > 1:
        assert marked_probability(share, Schedule(schedule.iterations - 1, np.pi, np.pi)) < probability


@given(st.floats(0.001, 0.999), angles, angles, st.integers(2, 30))
def test_closed_form_agrees_with_chebyshev_polynomials(share, phi1, phi2, iterations):
    cosine = np.cos((phi1 - phi2) / 2) - 2 * share * np.sin(phi1 / 2) * np.sin(phi2 / 2)
    first = np.exp(-0.5j * (phi1 + phi2)) * (
        1 - (1 - np.exp(1j * phi2)) * (1 - share + share * np.exp(1j * phi1))
    )
    miss = (1 - share) * abs(
        first * eval_chebyu(iterations - 1, cosine) - eval_chebyu(iterations - 2, cosine)
    ) ** 2
    assert marked_probability(share, Schedule(iterations, phi1, phi2)) == pytest.approx(1 - miss, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((4, [4]), "from 0 to 3, not 4"),
        ((4, []), "lists no action"),
        ((4, [1, 1]), "action 1 more than once"),
        ((4, [1], [0, 2]), "marked but not valid"),
        ((10**9, [1]), "from 1 to 4,096"),
    ],
)
def test_bad_choices(arguments, message):
    with pytest.raises(InputError, match=message):
        Choice.of(*arguments)

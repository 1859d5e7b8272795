import numpy as np

from classical.tasks.pursuit import PursuitEnv


def test_in_a_race_a_chaser_beats_a_predator_that_stays():
    env = PursuitEnv()
    rows, columns = np.indices((19, 19)).reshape(2, -1) - 9
    chase = np.where(abs(rows) > abs(columns), np.where(rows < 0, 0, 2), np.where(columns < 0, 3, 1))
    uneven = env.race((chase, np.full(361, 4)), 2000, 1000, np.random.default_rng(0))
    assert uneven.first_wins > 1900
    assert 9 < uneven.steps.mean() < 12
    assert env.race((chase, chase), 100, 1000, np.random.default_rng(0)).ties == 100

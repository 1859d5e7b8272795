"""A pool that orders its draws from a forecast."""

import numpy as np

from classical.pool import Pool, take


def test_a_forecast_tops_all_keys_up_together():
    orders = []

    def source(wanted):
        orders.append(dict(wanted))
        return {key: np.zeros(count, np.int16) for key, count in wanted.items()}

    def use(pool, demand):
        for key, count in demand.items():
            pool.refill({key: count})
            pool.draws.cursor[key] += count - 1
            take(pool.draws, key)

    rehearsal = Pool(8, source)
    use(rehearsal, {0: 1000, 1: 10})
    orders.clear()
    pool = Pool(8, source, rehearsal.forecast())
    pool.top_up()
    use(pool, {0: 1900, 1: 400, 7: 5})
    assert len(orders) == 1
    use(pool, {1: 400})
    assert set(orders[1]) == {0, 1}

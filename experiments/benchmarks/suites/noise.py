"""How much of the error of reading each bit wrongly in 5% of shots mitigation removes."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from classical.checks import Floats

from ...amplification.command import amplify
from ...games.command import game
from ...target_choice.command import choose
from ..measurement import Measurement

NOISE = {"readout": 0.05}
ACCEPTANCE = [[0.9, 0.2, 0.5], [0.3, 0.8, 0.5], [0.5, 0.5, 0.5]]
CASES: dict[str, Callable[..., Any]] = {
    "amplify, 8 actions, register": partial(amplify, 8, [6], probability=0.9),
    "amplify, 21 actions, flag": partial(amplify, 21, [2, 9, 17], probability=0.8, circuit="flag"),
    "amplify, 64 actions, register": partial(amplify, 64, [40], probability=0.95),
    "choose, 3 agents, rank": partial(choose, ACCEPTANCE, circuit="rank"),
    "game, 2 players": partial(game, "prisoners-dilemma", gamma=1.0, play=["Q", "D"]),
    "game, 4 players": partial(game, "minority", gamma="pi/2", play=["Q", "D", "C", "1,0.4"]),
}


def measure(quick: bool) -> Iterator[Measurement]:
    """For each case, the share removed of the total variation distance that exceeds a noiseless run's."""
    shots, seeds = (20_000, 1) if quick else (100_000, 10)
    for name, run in CASES.items():
        distances = []
        for seed in range(seeds):
            clean = run(shots=shots, seed=seed)
            noisy = run(shots=shots, seed=seed, noise_model=NOISE, mitigate=True)
            found = (_values(clean.counts) / shots, _values(noisy.counts) / shots, _values(noisy.mitigated))
            distances.append([_distance(each, _values(clean.exact)) for each in found])
        sampling, raw, mitigated = np.mean(distances, axis=0)
        yield Measurement(
            f"{name}: distance removed",
            float(100 * (raw - mitigated) / (raw - sampling)),
            "%",
            at_least=90,
            detail=f"raw {raw:.4f}, mitigated {mitigated:.4f}, without noise {sampling:.4f}; {shots:,} shots",
        )


def _values(distribution: Any) -> Floats:
    return np.array([*distribution.values()] if isinstance(distribution, Mapping) else distribution, float)


def _distance(shares: Floats, exact: Floats) -> float:
    """The total variation distance, in which invalid shots are an outcome of their own."""
    return float(np.abs(shares - exact).sum() + abs(1 - shares.sum())) / 2

"""Regret against gate noise: what does a faulty selection circuit cost an agent that walks along a cliff?"""

import matplotlib.pyplot as plt
import numpy as np

import qagents
from classical.statistics import estimate

levels = [0, 0.02, 0.04]
seeds = range(3)

figure, axes = plt.subplots(layout="constrained")
for form in ("register", "flag"):
    regrets, gates = [], 0
    for level in levels:
        options = {"episodes": 100, "circuit": form, "noise_model": {"depolarizing": level}}
        runs = [qagents.learn("CliffWalking-v1", seed=seed, **options) for seed in seeds]
        regrets.append(estimate([(run.optimal_return - run.returns).sum() for run in runs]))
        gates = max(gates, *(run.noise["two_qubit_gates"] for run in runs))
    means, margins = np.transpose(regrets)
    axes.errorbar(levels, means, margins, fmt="o-", capsize=4, label=f"{form} (at most {gates} CX)")
axes.set(xlabel="depolarizing error of each two-qubit gate", ylabel="regret over 100 episodes")
axes.set_title(f"CliffWalking: means of {len(seeds)} seeds, with 95% intervals")
axes.legend(title="form of the circuit")
figure.savefig("gate_noise.png", dpi=150)

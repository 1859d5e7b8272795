"""The prisoner's dilemma's thresholds against dephasing: how much entanglement keeps (Q, Q) stable?"""

import matplotlib.pyplot as plt
import numpy as np

import qagents

probabilities = np.linspace(0, 0.5, 21)
defection_ends, cooperation_starts = [], []
for p in probabilities:
    # Thresholds are exact, so the backend does not matter. "aer" would also measure the payoffs on circuits.
    sweep = qagents.game("prisoners-dilemma", sweep=True, channel={"dephasing": p}, backend="exact", seed=0)
    stable = {"".join(map(str, curve.profile)): curve.intervals[0] for curve in sweep.curves}
    defection_ends.append(stable["DD"][1])
    cooperation_starts.append(stable["QQ"][0] if "QQ" in stable else np.nan)

figure, axes = plt.subplots(layout="constrained")
axes.plot(probabilities, cooperation_starts, "o-", label="(Q, Q) is an equilibrium above")
axes.plot(probabilities, defection_ends, "s-", label="(D, D) is an equilibrium below")
axes.set(xlabel="probability of dephasing, on each qubit", ylabel="entanglement γ")
axes.set_yticks([0, np.pi / 4, np.pi / 2], ["0", "π/4", "π/2"])
axes.legend(loc="lower right")
figure.savefig("dephasing.png", dpi=150)

"""A new rule against `paper` over seeds: Q-learning that grows surer of a state with each visit."""

import matplotlib.pyplot as plt
import numpy as np

import qagents


class Confident:
    def setup(self, states, actions, gamma, rng):
        self.q, self.visits, self.gamma = np.zeros((states, actions)), np.zeros(states), gamma

    def mark(self, state, valid):
        values = self.q[state].tolist()
        best = max(values[action] for action in valid)
        return [action for action in valid if values[action] == best], 1 - 0.5 / (1 + self.visits[state])

    def update(self, state, action, reward, next_state, terminated):
        target = reward if terminated else reward + self.gamma * self.q[next_state].max()
        self.q[state, action] += 0.5 * (target - self.q[state, action])
        self.visits[state] += 1


figure, axes = plt.subplots(layout="constrained")
for name, rule in (("Confident", Confident()), ("paper", "paper")):
    runs = [qagents.learn("CliffWalking-v1", rule=rule, episodes=300, seed=seed) for seed in range(8)]
    regret = np.cumsum([run.optimal_return - run.returns for run in runs], axis=1)
    mean, margin = regret.mean(axis=0), 2.365 * regret.std(axis=0, ddof=1) / np.sqrt(len(runs))  # Student's t
    axes.plot(mean, label=name)
    axes.fill_between(range(len(mean)), mean - margin, mean + margin, alpha=0.3)
axes.set(xlabel="episode", ylabel="total regret", title="CliffWalking: means of 8 seeds, with 95% intervals")
axes.legend()
figure.savefig("new_rule.png", dpi=150)

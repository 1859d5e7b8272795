"""Every finite space is learned on, and the advice for the others works when it is followed."""

import copy
import re

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import assume, given
from hypothesis import strategies as st
from learning_helpers import exact

import qagents
from classical.tasks.spaces import Numbering

small, start = st.integers(1, 3), st.integers(-3, 3)
FINITE_SPACES = st.recursive(
    st.builds(spaces.Discrete, small, start=start)
    | st.builds(lambda size, first: spaces.MultiDiscrete([[size, 2]], start=[[first, 0]]), small, start)
    | st.builds(spaces.MultiBinary, st.sampled_from([1, 2, (2, 1)]))
    | st.builds(
        lambda low, shape: spaces.Box(low, low + 2, shape, np.int8), start, st.sampled_from([(), (2,)])
    )
    | st.builds(lambda: spaces.Box(0, 1, (2,), bool))
    | st.builds(spaces.Text, st.integers(1, 2), min_length=st.integers(0, 1), charset=st.just("ba")),
    lambda inner: (
        st.builds(spaces.Tuple, st.lists(inner, min_size=1, max_size=2))
        | st.builds(spaces.OneOf, st.lists(inner, min_size=1, max_size=2))
        | st.builds(spaces.Dict, st.dictionaries(st.sampled_from(["row", "column", 7]), inner, min_size=1))
    ),
    max_leaves=3,
)


class Riddle(gymnasium.Env):
    """Two observations, each with one action that pays. Gymnasium's own sampling picks them."""

    def __init__(self, observations, actions, mask=None):
        self.observation_space, self.action_space = copy.deepcopy(observations), copy.deepcopy(actions)
        self.observation_space.seed(0)
        self.action_space.seed(0)
        self.questions = [self.observation_space.sample() for _ in range(2)]
        self.answers = [self.action_space.sample() for _ in range(2)]
        self.mask, self.taken = mask, []

    def answer(self, question):
        return self.answers[is_same(question, self.questions[0])]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.question = self.questions[self.np_random.integers(2)]
        return self.question, {"action_mask": self.mask}

    def step(self, action):
        assert action in self.action_space
        self.taken.append(action)
        return self.question, float(is_same(action, self.answer(self.question))), True, False, {}


def is_same(one, other):
    return data_equivalence(plain(one), plain(other))


def plain(value):
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    return [plain(part) for part in value] if isinstance(value, tuple) else np.asarray(value).tolist()


@given(FINITE_SPACES)
def test_members_and_numbers_go_one_to_one(space):
    finite = Numbering.of(space, spaces.Discrete(2)).observation_set
    members = [finite.member(index) for index in range(finite.size)]
    assert all(member in space for member in members)
    assert [finite.index(member) for member in members] == list(range(finite.size))
    space.seed(0)
    assert all(
        is_same(members[finite.index(sample)], sample) for sample in (space.sample() for _ in range(20))
    )


@given(FINITE_SPACES, FINITE_SPACES)
def test_any_finite_spaces_are_learned_saved_and_continued(tmp_path_factory, observations, actions):
    count = Numbering.of(actions, spaces.Discrete(1)).states
    assume(count <= 40)
    env, folder = Riddle(observations, actions), tmp_path_factory.mktemp("agent")
    exact(env, episodes=4 * count + 20).agent.save(folder)
    agent = qagents.Agent.load(folder)
    assert all(is_same(agent.act(question), env.answer(question)) for question in env.questions)
    assert exact(env, load=folder, evaluate=True, episodes=10).returns.tolist() == [1] * 10


def test_the_last_part_changes_fastest_and_outsiders_are_refused():
    space = spaces.Dict({"a": spaces.Discrete(2, start=5), "b": spaces.Box(-1, 1, (2,), int)})
    numbering = Numbering.of(space, spaces.Discrete(2))
    assert numbering.state({"b": [0, 1], "a": 6}) == 1 * 9 + 1 * 3 + 2
    for outsider in ({"a": 7, "b": [0, 0]}, {"a": 5}, {"a": 5, "b": [0.5, 0]}, {"a": 5, "b": [np.inf, 0]}, 3):
        with pytest.raises(qagents.InputError, match="outside the observation space"):
            numbering.state(outsider)


@pytest.mark.parametrize(
    ("actions", "mask"),
    [
        (spaces.MultiDiscrete([2, 3]), (np.array([0, 1]), np.array([1, 0, 1]))),
        (spaces.MultiDiscrete([2, 3]), [0, 1, 1, 0, 1]),
        (spaces.MultiDiscrete([2, 3]), np.array([[0, 0, 0], [1, 0, 1]])),
        (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)]), ([0, 1], [1, 0, 1])),
    ],
    ids=["by part", "joined", "by action", "tuple"],
)
def test_masks_of_actions_with_parts(actions, mask):
    env = Riddle(spaces.Discrete(2), actions, mask)
    exact(env, episodes=30)
    assert {tuple(action) for action in env.taken} == {(1, 0), (1, 2)}


def test_a_mask_inside_the_observation_is_honoured():
    env = Riddle(spaces.Dict(action_mask=spaces.MultiBinary(3)), spaces.Discrete(3))
    env.reset = lambda seed: (Riddle.reset(env, seed=seed)[0], {})
    env.questions = [{"action_mask": np.array([1, 0, 1], np.int8)}] * 2
    exact(env, episodes=30)
    assert set(env.taken) == {0, 2}


def advised_options(env):
    with pytest.raises(qagents.InputError) as refusal:
        exact(env)
    return {name: int(value) for name, value in re.findall(r"(bins|bound)=(\d+)", str(refusal.value))}


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0", "Pendulum-v1", "Acrobot-v1"])
def test_the_advised_options_work_from_the_command_line(cli, name):
    refusal = cli(f"learn {name}")
    assert refusal.status == 2
    advice = " ".join(re.findall(r"--\w+ \d+", refusal.err))
    assert len(cli(f"learn {name} {advice} --episodes 2 --backend exact --json").json["steps"]) == 2


def test_cartpole_is_learned_as_advised_and_its_agent_keeps_the_bins(tmp_path):
    exact("CartPole-v1", **advised_options("CartPole-v1"), episodes=300).agent.save(tmp_path)
    assert exact("CartPole-v1", load=tmp_path, evaluate=True, episodes=10).returns.mean() > 100
    assert qagents.Agent.load(tmp_path).act(gymnasium.make("CartPole-v1").reset(seed=0)[0]) in (0, 1)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(0, 255, (4,), np.uint8),
        spaces.Box(-np.inf, np.inf, (2,), int),
        spaces.Box(50, np.inf, (1,)),
        spaces.Box(-3.4e38, 3.4e38, (1,)),
        spaces.Dict(cell=spaces.Discrete(3), speed=spaces.Box(0, 1, ())),
    ],
    ids=str,
)
def test_the_advised_options_work_for_observations_and_actions(space):
    for env in (Riddle(space, spaces.Discrete(2)), Riddle(spaces.Discrete(2), space)):
        assert len(exact(env, **advised_options(env), episodes=20).returns) == 20


@pytest.mark.parametrize(
    "space",
    [spaces.Box(0, 255, (210, 160, 3), np.uint8), spaces.Text(5000), spaces.Sequence(spaces.Discrete(2))],
)
def test_the_advised_wrapper_works_where_no_option_does(space):
    env = Riddle(space, spaces.Discrete(2))
    with pytest.raises(qagents.InputError, match=r"TransformObservation\(env, function, space\)"):
        exact(env)
    wrapped = gymnasium.wrappers.TransformObservation(env, lambda seen: len(seen) % 2, spaces.Discrete(2))
    assert len(exact(wrapped, episodes=3).returns) == 3

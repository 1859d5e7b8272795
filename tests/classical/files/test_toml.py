"""TOML files fill a model, and errors name the key."""

import pytest

from classical.errors import InputError
from classical.files import TomlModel, read_toml


class Agent(TomlModel):
    gain: float | list[float] = 1.0


class Team(TomlModel):
    horizon: int
    agents: list[Agent] = []  # noqa: RUF012


def test_toml_fills_the_model(saved):
    team = read_toml(saved("\ufeffhorizon = 3\r\n[[agents]]\r\ngain = [1, 2]"), Team)
    assert team == Team(horizon=3, agents=[Agent(gain=[1, 2])])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("horizn = 3", "unknown key horizn. Did you mean horizon?"),
        ("horizon = 3\n[[agents]]\nGain = 2", "unknown key agents[0].Gain. Did you mean gain?"),
        ("[[agents]]\nhorizon = 2", "agents[0].horizon belongs in another table"),
        ("", "the key horizon is missing"),
        ("horizon = 'long'", "horizon = 'long' is not valid"),
        ("horizon = 3\n[[agents]]\ngain = nan", "agents[0].gain = nan is not valid"),
        (r'graph = "C:\Users\me\g.csv"', "forward slashes"),
        ("undirected = True", "lower case"),
        ("horizon = 3,5", "line 1"),
        ("horizon =\u00a03\n", r"'horizon =\xa03'"),
    ],
)
def test_toml_errors_name_the_file_key_and_value(saved, text, message):
    with pytest.raises(InputError, match=r"input\.csv") as error:
        read_toml(saved(text), Team)
    assert message in str(error.value)

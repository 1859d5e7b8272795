"""An option is declared once, and Python, the command line and sweeps all take it and name it their way."""

import inspect
import subprocess
import sys
from typing import Annotated

import pytest

import qagents
from qagents.commands import Argument, Flag, Option, command, kinds, registry
from qagents.commands.options import Seed
from qagents.commands.registry import COMMANDS, Entry, find_command


@pytest.mark.parametrize("name", [name for name in COMMANDS if " " not in name])
def test_each_command_is_the_python_function_of_its_name(name):
    assert find_command(name).function is getattr(qagents, name)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_and_the_docstring_describe_every_option(cli, name):
    declared, shown = find_command(name), cli(f"{name} --help")
    assert shown.status == 0
    for parameter, option in declared.options.items():
        assert (option.metavar if isinstance(option, Argument) else f"--{option.name}") in shown.out
        assert f"{parameter}: {option.help.split()[0]}" in declared.function.__doc__


def test_an_error_names_the_option_as_its_caller_wrote_it(cli):
    assert "Error: --max-steps must be" in cli("learn maze --max-steps 0").err
    with pytest.raises(qagents.InputError, match=r"^max_steps must be"):
        qagents.learn("maze", max_steps=0)
    plan = {"command": "learn", "options": {"env": "maze"}}
    for key in ("max-steps", "max_steps"):
        assert qagents.sweep({**plan, "grid": {key: [0]}}, workers=1).outcomes[0].error.startswith(key)
        with pytest.raises(qagents.InputError, match=f"{key} must be a whole number"):
            qagents.sweep({**plan, "grid": {key: ["many"]}})


@pytest.mark.parametrize(
    "call",
    [
        lambda: qagents.amplify(4, [1]),
        lambda: qagents.assign(),
        lambda: qagents.game("chicken", gamma=1),
        lambda: qagents.game("chicken", equilibria=True, sweep=True),
        lambda: qagents.game("chicken", gamma=1, play=["C"]),
        lambda: qagents.game("decision"),
        lambda: qagents.learn("maze", evaluate=True),
        lambda: qagents.learn("CartPole-v1"),
    ],
)
def test_errors_in_python_name_no_flags(call):
    with pytest.raises(qagents.InputError) as error:
        call()
    assert "--" not in str(error.value)


def test_a_new_command_needs_only_its_function_and_its_line(cli, monkeypatch):
    @command()
    def toss(
        sides: Annotated[int, Argument("N", "Sides.")],
        *,
        lucky: Annotated[list[int], Option("I,J", "Lucky sides.", kinds.indices)] = (0,),
        sure: Annotated[bool, Flag("Be sure.")] = True,
        seed: Seed = None,
    ) -> qagents.Result:
        return qagents.amplify(
            sides, lucky, probability=1 if sure else 0, shots=1, backend="exact", seed=seed
        )

    monkeypatch.setattr(registry, "toss", toss, raising=False)
    monkeypatch.setitem(COMMANDS, "toss", Entry("commands.registry:toss", "Toss a die."))
    assert cli("toss 3 --lucky 2 --json").json["counts"] == toss(3, lucky=[2]).counts.tolist() == [0, 0, 1]
    assert cli("toss 2 --no-sure --json --out run").json["counts"] == [0, 1]
    assert "Toss a die." in cli("--help").out


@pytest.mark.parametrize(
    ("kind", "given", "value"),
    [
        (kinds.indices, ["0,3", "5"], [0, 3, 5]),
        (kinds.indices, 2, [2]),
        (kinds.vector, "(0.7, -1)", [0.7, -1]),
        (kinds.items, ["Q", [0.9, 0.4]], ["Q", [0.9, 0.4]]),
        (
            kinds.keywords,
            ["a=0.2", "b=False", "c=nan", {"d": [1]}],
            {"a": 0.2, "b": False, "c": "nan", "d": [1]},
        ),
    ],
)
def test_text_and_values_read_alike(kind, given, value):
    assert kind(given) == value


def test_the_front_door_is_light_and_needs_no_torch():
    program = """
import sys
sys.modules["torch"] = None
import qagents
assert not {"qiskit", "numba", "scipy"} & set(sys.modules)
print(qagents.__version__, qagents.Problem.__name__, qagents.Network.__name__, qagents.bench.__name__)
"""
    shown = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert shown == [qagents.__version__, "Problem", "Network", "bench"]


@pytest.mark.parametrize("name", qagents.__all__)
def test_every_export_has_a_docstring(name):
    assert inspect.getdoc(getattr(qagents, name))

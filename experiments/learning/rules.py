"""From what a user gives as `rule` to a new agent: a built-in name, an object, a class or FILE.py:CLASS."""

import os
import reprlib
from collections.abc import Mapping
from typing import Any, TypeAlias

from classical.checks import one_of, real_number
from classical.errors import InputError, option
from classical.learning.agent import Agent
from classical.learning.rules import RULES
from classical.learning.rules.users import SIGNATURES, MarkingRule, checked_copy, has_method
from classical.learning.settings import RuleSettings
from classical.storage import PathLike
from classical.tasks.spaces import Numbering
from classical.tasks.task import describe_error

from ..python_files import PythonObject, chosen_name, objects_in, python_object

RuleLike: TypeAlias = PathLike | MarkingRule | type[MarkingRule]


def new_agent(
    numbering: Numbering,
    usual_gamma: float,
    *,
    rule: RuleLike = "auto",
    rule_args: Mapping[str, Any] | None = None,
    **options: Any,
) -> Agent:
    """An agent that has learned nothing. `options` are those of `RuleSettings` that the user gave."""
    if not isinstance(rule_args, Mapping | None):
        raise InputError(f"rule_args must be a mapping such as {{'rate': 0.1}}, not {rule_args!r}.")
    if not isinstance(rule, str | os.PathLike):
        name, users_rule = _users_rule(rule, rule_args or {})
    elif place := python_object(str(rule)):
        name, users_rule = _from_file(place, rule_args or {})
    else:
        name = one_of("rule", rule, [*RULES, "FILE.py:CLASS"])
        if rule_args:
            raise InputError(
                f"{option('rule_args')} is for a rule of your own, not for {name}. Leave it out."
            )
        return Agent.new(RuleSettings.of(name, **{"gamma": usual_gamma, **options}), numbering)
    gamma = options.pop("gamma", usual_gamma) if has_method(users_rule, "setup") else usual_gamma
    if options:
        raise InputError(
            f"The rule {name} would never see {option(next(iter(options)))}. Pass its settings to its "
            f"class, directly or with {option('rule_args')}."
        )
    settings = RuleSettings(f"{name} (yours)" if name in RULES else name, real_number("gamma", gamma, 0, 1))
    return Agent.new(settings, numbering, users_rule)


def rule_read(rule: object, agent: Agent) -> list[str]:
    """A line for a rule that came from a file."""
    place = python_object(str(rule)) if isinstance(rule, str | os.PathLike) else None
    return [f"{place.path}: the rule {agent.settings.rule}"] if place else []


def _users_rule(given: Any, arguments: Mapping[str, Any]) -> tuple[str, MarkingRule]:
    """The name of its class, and a copy of the object, or a new one of the class."""
    if not any(has_method(given, method) for method in SIGNATURES):
        raise InputError(
            f"{option('rule')} must be a name such as paper, FILE.py:CLASS, or an object with the methods "
            f"mark and update, not {reprlib.repr(given)}."
        )
    if isinstance(given, type):
        try:
            given = given(**arguments)
        except Exception as error:
            raise InputError(
                f"Cannot make the rule {given.__name__} with {dict(arguments) or 'no arguments'}. "
                f"{describe_error(error)}"
            ) from error
    elif arguments:
        raise InputError(f"{option('rule_args')} is for a rule's class, and this rule is made already.")
    name = type(given).__name__
    return name, checked_copy(name, given)


def _from_file(place: PythonObject, arguments: Mapping[str, Any]) -> tuple[str, MarkingRule]:
    with objects_in(place.path, "qagents_rule") as objects:
        name = chosen_name(*place, objects, "rule", lambda value: has_method(value, "mark"))
    return _users_rule(objects[name], arguments)

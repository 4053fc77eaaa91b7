"""The checks that a plugin's author runs: `workbench check-plugin NAME`, or the pytest fixture `check_plugin`."""

import inspect
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from workbench.errors import InputError, suggestion
from workbench.model.tree import ProcessTree
from workbench.plugin import stored_results
from workbench.plugin.analyser import Analyser, analysers, data_types
from workbench.plugin.conversion import Source
from workbench.plugin.loading import candidates
from workbench.plugin.registry import Extension, Plugin, plugins, unmet_need
from workbench.plugin.result import Result
from workbench.plugin.signature import Parameter, fields
from workbench.plugin.writer import writer_of
from workbench.reading import sample

HEAVY = {
    "fastapi",
    "matplotlib",
    "networkx",
    "numba",
    "ortools",
    "pandas",
    "pm4py",
    "pydantic",
    "scipy",
    "sklearn",
    "torch",
}
RESERVED_OPTIONS = {"help", "json", "output", "version", "plugins", "disable"}


@dataclass(frozen=True)
class Finding:
    """The faults of a plugin or of one thing that it adds; or why that could not be tried."""

    subject: str
    faults: tuple[str, ...] = ()
    untried: str = ""


def check(name: str) -> Iterator[Finding]:
    """Check a plugin, with a log that is also a table, a model of it and a linear program for its analysers."""
    steps = (ProcessTree(label=each) for each in ("Release order", "Saw", "Inspect", "Pack", "Ship"))
    return findings(
        name,
        [
            sample("machine_shop"),
            ProcessTree("sequence", tuple(steps)),
            "max 3x + 2y; x + y <= 80; 2x + y <= 100",
        ],
    )


def findings(name: str, samples: list[Any]) -> Iterator[Finding]:
    """Try everything that a plugin adds. An analyser gets its `EXAMPLES`, and else the first samples that suit it."""
    known = {each.name: each for each in plugins()}
    plugin = known.get(name) or known.get(
        name.removeprefix("workbench-").removeprefix("workbench_").replace("-", "_")
    )
    if plugin is None:
        raise InputError(f"There is no plugin '{name}'. {suggestion(name, known)}")
    yield Finding("import", tuple(_import_faults(plugin)))
    examples = getattr(sys.modules.get(plugin.module), "EXAMPLES", {})
    for each in plugin.adds:
        subject = f"{each.point.kind} {each.name}"
        if need := unmet_need(each.function):
            yield Finding(subject, untried=need)
        elif each.point is analysers:
            yield _analyser_finding(subject, each.value, examples.get(each.name, {}), samples)
        else:
            yield Finding(subject, _caught(_rule_faults, each))


def _import_faults(plugin: Plugin) -> Iterator[str]:
    yield from plugin.problems
    if not plugin.adds and not plugin.problems:
        yield "It adds nothing. Its module must import or define the decorated functions."
    if plugin.adds:
        candidate = next(each for each in candidates() if each.name == plugin.name)
        if heavy := sorted(HEAVY.intersection(candidate.trial().stdout.split())):
            yield f"It imports {', '.join(heavy)}, which slows every command. Import that in the function that uses it."


def _caught(faults: Callable[..., Iterator[str]], *arguments: Any) -> tuple[str, ...]:
    found = []
    try:
        for fault in faults(*arguments):
            found.append(fault)
    except Exception as error:
        found.append(f"It raised {type(error).__name__}: {error}")
    return tuple(found)


def _rule_faults(extension: Extension) -> Iterator[str]:
    if extension.point.rules:
        yield from extension.point.rules(extension.value)


def _analyser_finding(
    subject: str, analyser: Analyser, example: Mapping[str, Any], samples: list[Any]
) -> Finding:
    faults, signature = _caught(_signature_faults, analyser), analyser.signature
    given = {
        each.name: _sample_for(each, samples)
        for each in signature.data
        if each.required and each.name not in example
    }
    given |= example
    if lacking := [
        each.name
        for each in (*signature.data, *signature.options)
        if each.required and given.get(each.name) is None
    ]:
        entry = f"EXAMPLES = {{'{signature.function.__name__}': {{'{lacking[0]}': …}}}}"
        return Finding(subject, faults, f"It needs an example: add {entry} to the plugin's module.")
    return Finding(subject, faults + _caught(_result_faults, analyser, given))


def _sample_for(parameter: Parameter, samples: list[Any]) -> Any:
    for candidate in samples:
        try:
            return Source(candidate).to(*data_types(parameter))
        except InputError:
            continue
    return None


def _signature_faults(analyser: Analyser) -> Iterator[str]:
    from pydantic import create_model

    signature = analyser.signature
    if not inspect.getdoc(signature.function):
        yield "It has no docstring, so its help and its form say nothing."
    for option in signature.options:
        if not option.help:
            yield f"Its option '{option.name}' has no line under 'Args:' in the docstring."
        if option.name in RESERVED_OPTIONS:
            yield f"The command line has an option '{option.name}' of its own. Rename it."
    for each in signature.data:
        if set(data_types(each)) & {str, int, float, bool}:
            yield f"'{each.name}' is an option, not data. Put it after a `*`."
    create_model("Options", **fields(signature.options)).model_json_schema()


def _result_faults(analyser: Analyser, example: Mapping[str, Any]) -> Iterator[str]:
    """An example's value may be a function, so that making it costs nothing at import."""
    result: Result = analyser.run(
        **{name: each() if inspect.isfunction(each) else each for name, each in example.items()}
    )
    if not isinstance(result, analyser.signature.returns):
        yield f"It returned a {type(result).__name__}, not what its annotation says."
    if not result.view():
        yield "Its result shows nothing. Give it a `view()`."
    json.dumps(result.to_dict(), allow_nan=False)
    stored = stored_results.decode(stored_results.encode(result))
    if type(stored) is not type(result):
        yield "Its result cannot be opened again: define the class at the top level of a module."
    elif (stored.to_dict(), str(stored)) != (result.to_dict(), str(result)):
        yield "Its result changes when it is stored and opened again."
    writer_of(result, "html").write(result)

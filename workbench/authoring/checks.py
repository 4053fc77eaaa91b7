"""The checks that a plugin's author runs: `workbench check-plugin NAME`, or the pytest fixture `check_plugin`."""

import inspect
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args, get_type_hints

from workbench.authoring.trial import imports_of, turn_off_fatal_plugins
from workbench.errors import InputError, suggestion
from workbench.model.tree import ProcessTree
from workbench.plugin.analyser import Analyser, analysers, data_types
from workbench.plugin.conversion import Reader, Source, readers
from workbench.plugin.loading import candidates
from workbench.plugin.registry import Plugin, plugins, unmet_need
from workbench.plugin.result import Result
from workbench.plugin.signature import fields
from workbench.plugin.stored_results import decode, encode
from workbench.plugin.writer import Writer, writer_of, writers, writers_of
from workbench.reading import sample
from workbench.storage.file import File
from workbench.view.blocks import Role, Table

HEAVY = "fastapi matplotlib networkx numba ortools pandas pm4py pydantic scipy sklearn torch"
RESERVED_OPTIONS = {"help", "json", "output", "version", "plugins", "disable"}
NONSENSE = b"This is not what the file should hold.\n"

Faults = Iterator[str]


@dataclass(frozen=True)
class Finding:
    """The faults of a plugin or of one thing that it adds; or why that could not be tried."""

    subject: str
    faults: tuple[str, ...] = ()
    untried: str = ""


class _NoExampleError(Exception):
    """Names the parameter for which no sample will do."""


def check(name: str) -> Iterator[Finding]:
    """Try everything that a plugin adds, on its `EXAMPLES` and else on the first sample that suits."""
    turn_off_fatal_plugins()
    known = {plugin.name: plugin for plugin in plugins()}
    plugin = known.get(name) or known.get(name.replace("-", "_").removeprefix("workbench_"))
    if plugin is None:
        raise InputError(f"There is no plugin '{name}'. {suggestion(name, known)}")
    yield _finding("import", plugin.name, _import_faults(plugin))

    examples, samples = getattr(sys.modules.get(plugin.module), "EXAMPLES", {}), _samples()
    # The analysers go first, since their results are samples for the writers and readers.
    for added in sorted(plugin.adds, key=lambda added: added.point is not analysers):
        subject, example = f"{added.point.kind} {added.name}", examples.get(added.name, {})
        if need := unmet_need(added.function):
            yield Finding(subject, untried=need)
        elif added.point is analysers:
            yield _finding(subject, added.name, _analyser_faults(added.value, example, samples))
        elif added.point is readers:
            yield _finding(subject, added.name, _reader_faults(added.value, example, samples))
        elif added.point is writers:
            yield _finding(
                subject, added.name, _writer_faults(added.value, [*_made(example).values(), *samples])
            )
        else:
            yield _finding(
                subject, added.name, added.point.rules(added.value) if added.point.rules else iter(())
            )


def _samples() -> list[object]:
    """Return a log that is also a table, a model of it, and a linear program."""
    steps = tuple(ProcessTree(label=name) for name in ("Release order", "Saw", "Inspect", "Pack", "Ship"))
    return [sample("machine_shop"), ProcessTree("sequence", steps), "max 3x + 2y; x + y <= 80; 2x + y <= 100"]


def _finding(subject: str, name: str, faults: Faults) -> Finding:
    collected, untried = [], ""
    try:
        for fault in faults:
            collected.append(fault)
    except _NoExampleError as parameter:
        untried = (
            f"It needs an example: add EXAMPLES = {{'{name}': {{'{parameter}': …}}}} to the plugin's module."
        )
    except Exception as error:
        collected.append(f"It raised {type(error).__name__}: {error}")
    return Finding(subject, tuple(collected), untried)


def _import_faults(plugin: Plugin) -> Faults:
    yield from plugin.problems
    if not plugin.adds and not plugin.problems:
        yield "It adds nothing. Its module must import or define the decorated functions."
    if plugin.adds:
        candidate = next(candidate for candidate in candidates() if candidate.name == plugin.name)
        if heavy := sorted(imports_of(candidate).intersection(HEAVY.split())):
            yield f"It imports {', '.join(heavy)}, which slows every command. Import that in the function that uses it."


def _made(example: Mapping[str, Any]) -> dict[str, Any]:
    """Return an example's values. One may be a function, so that making it costs nothing at import."""
    return {name: value() if inspect.isfunction(value) else value for name, value in example.items()}


def _sample_as(kinds: tuple[type, ...], samples: list[object]) -> Any:
    for candidate in samples:
        with suppress(InputError):
            return Source(candidate).to(*kinds)
    return None


def _analyser_faults(analyser: Analyser, example: Mapping[str, Any], samples: list[object]) -> Faults:
    yield from _signature_faults(analyser)
    signature, given = analyser.signature, _made(example)
    for parameter in (*signature.data, *signature.options):
        if parameter.required and parameter.name not in given:
            given[parameter.name] = (
                _sample_as(data_types(parameter), samples) if parameter in signature.data else None
            )
            if given[parameter.name] is None:
                raise _NoExampleError(parameter.name)
    result = analyser.run(**given)
    samples.append(result)
    if not isinstance(result, signature.returns):
        yield f"It returned a {type(result).__name__}, not what its annotation says."
    yield from _result_faults(result)


def _signature_faults(analyser: Analyser) -> Faults:
    from pydantic import create_model

    signature = analyser.signature
    if not inspect.getdoc(signature.function):
        yield "It has no docstring, so its help and its form say nothing."
    for option in signature.options:
        if not option.help:
            yield f"Its option '{option.name}' has no line under 'Args:' in the docstring."
        if option.name in RESERVED_OPTIONS:
            yield f"The command line has an option '{option.name}' of its own. Rename it."
    for parameter in signature.data:
        if set(data_types(parameter)) & {str, int, float, bool}:
            yield f"'{parameter.name}' is an option, not data. Put it after a `*`."
    create_model("Options", **fields(signature.options)).model_json_schema()


def _result_faults(result: Result) -> Faults:
    if not result.view():
        yield "Its result shows nothing. Give it a `view()`."
    json.dumps(result.to_dict(), allow_nan=False)
    ids = [block["id"] for block in result.blocks_json()]
    if len(set(ids)) < len(ids):
        yield "Two blocks of its result have the same id."
    for table in (block for block in result.view() if isinstance(block, Table)):
        yield from _role_faults(table)
    reopened = decode(encode(result))
    if type(reopened) is not type(result):
        yield "Its result cannot be opened again: define the class at the top level of a module."
    elif (reopened.to_dict(), str(reopened)) != (result.to_dict(), str(result)):
        yield "Its result changes when it is stored and opened again."
    writer_of(result, "html").write(result)


def _role_faults(table: Table) -> Faults:
    without_role = [column for column in table.rows.columns if column not in table.roles]
    for column, role in table.roles.items():
        if role not in get_args(Role):
            yield f"'{role}' is no role. {suggestion(role, get_args(Role))}"
        if column not in table.rows.columns and (
            meant := get_close_matches(column, without_role, cutoff=0.8)
        ):
            yield f"The table '{table.title}' has a role for '{column}', but its column is '{meant[0]}'."


def _writer_faults(writer: Writer, samples: list[object]) -> Faults:
    for candidate in samples:
        value = _sample_as((writer.takes,), [candidate])
        if value is not None and (writer.when is None or writer.when(value)):
            if not isinstance(writer.write(value), bytes):
                yield "It must return bytes."
            return
    raise _NoExampleError(writer.signature.data[0].name)


def _reader_faults(reader: Reader, example: Mapping[str, Any], samples: list[object]) -> Faults:
    """Let a reader read nonsense, and then its example or else a sample that was saved with its suffix."""
    parameter, read = reader.signature.data[0], reader.signature.function
    if parameter.annotation is not File:
        yield f"Its parameter '{parameter.name}' must be a wb.File."
    if reader.many != "folder":
        try:
            read(File(f"nonsense{''.join(reader.suffixes[:1])}", NONSENSE))
        except InputError:
            pass
        except Exception as error:
            yield f"On a wrong file it raised {type(error).__name__}: {error}. Raise wb.InputError, with the cause."

    options = _made(example)
    file = options.pop(parameter.name, None) or _saved_sample(reader, samples)
    if file is None:
        raise _NoExampleError(parameter.name)
    with TemporaryDirectory() as folder:
        if not isinstance(file, File):
            file = File(str(file), Path(file))
        if reader.many == "folder" and not file.is_folder:
            Path(folder, Path(file.name).name).write_bytes(file.read())
            file = File(folder, Path(folder))
        value = read(file, **options)
    if not isinstance(value, get_type_hints(read)["return"]):
        yield f"It returned a {type(value).__name__}, not what its annotation says."


def _saved_sample(reader: Reader, samples: list[object]) -> File | None:
    for candidate in samples:
        result = _sample_as((Result,), [candidate])
        for format, writer in writers_of(result).items():
            if f".{format}" in reader.suffixes and writer.takes is not Result:
                return File(f"sample.{format}", writer.write(result))
    return None

"""The command line. Each analyser's command is derived from its signature."""

import inspect
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from importlib.metadata import version
from itertools import zip_longest
from operator import or_
from pathlib import Path
from typing import Annotated, Any, Union, get_args, get_origin

import cyclopts
from rich.console import Console

from workbench import reading
from workbench.errors import InputError
from workbench.plugin import registry
from workbench.plugin.analyser import Analyser, analysers, data_types
from workbench.plugin.conversion import Source, conversions, reader_options, readers
from workbench.plugin.progress import listening
from workbench.plugin.signature import Signature
from workbench.plugin.writer import writer_of
from workbench.view.blocks import Note
from workbench.view.terminal import plain, progress_bar, show


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A mistake in the input is a message and the exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every console can show every name.
    try:
        _app(sys.argv[1:] if arguments is None else arguments)(
            arguments, exit_on_error=False, result_action="return_none"
        )
    except cyclopts.CycloptsError:
        sys.exit(2)
    except InputError as error:
        message = error.advice(partial(_flag, error.parameter))
        Console(stderr=True).print(plain("Error: ", "bold red") + plain(message), soft_wrap=True)
        sys.exit(2)
    except BrokenPipeError:  # Whoever reads our output has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def serve(
    *,
    host: Annotated[str, cyclopts.Parameter(env_var="WORKBENCH_HOST")] = "127.0.0.1",
    port: Annotated[int, cyclopts.Parameter(env_var="PORT")] = 8000,
    workspace: Annotated[Path, cyclopts.Parameter(env_var="WORKBENCH_WORKSPACE")] = Path("~/.workbench"),
    token: Annotated[str, cyclopts.Parameter(env_var="WORKBENCH_TOKEN", show_default=False)] = "",
    allow_host: Annotated[
        tuple[str, ...], cyclopts.Parameter(env_var="WORKBENCH_ALLOW_HOST", show_default=False)
    ] = (),
    max_upload_mb: Annotated[int, cyclopts.Parameter(env_var="WORKBENCH_MAX_UPLOAD_MB")] = 1024,
) -> None:
    """Serve the web page and the HTTP API.

    Args:
        host: The address to listen on. Any but a loopback address needs a token.
        port: The port to listen on; 0 takes a free one.
        workspace: The folder that keeps uploads and results.
        token: The secret that clients must send. One is made up and printed if it is needed and not set.
        allow_host: A name by which clients reach this server, such as a proxy's. May be repeated.
        max_upload_mb: The size of the largest upload.
    """
    from workbench.server.serve import serve

    serve(host, port, workspace.expanduser(), token, allow_host, max_upload_mb * 2**20)


def plugins() -> None:
    """List the installed plugins, what each adds, and why one is off."""
    console = Console()
    for plugin in registry.plugins():
        console.print(plain(plugin.name, "bold") + plain(f" {plugin.version}", "dim"))
        for kind in dict.fromkeys(each.point.kind for each in plugin.adds):
            names = (each.name for each in plugin.adds if each.point.kind == kind)
            console.print(plain(f"  {kind}s: {', '.join(names)}"), soft_wrap=True)
        for problem in plugin.problems:
            console.print(plain(f"  {problem}", "red"), soft_wrap=True)


def samples() -> None:
    """Print the paths of the sample logs."""
    print(*reading.samples().values(), sep="\n")


def _app(arguments: Sequence[str]) -> cyclopts.App:
    app = cyclopts.App(
        name="workbench",
        help="From an event log to a production plan.",
        help_format="plaintext",
        version=lambda: version("process-workbench"),
        default_parameter=cyclopts.Parameter(negative_iterable=(), consume_multiple=True),
    )
    commands = {name.replace("_", "-"): analyser for name, analyser in analysers.installed.items()}
    for name in commands.keys() & arguments[:1] or commands:  # Building the others would only take time.
        app.command(_command(commands[name]), name=name, group="Analysers")
    for command in (serve, plugins, samples):
        app.command(command)
    return app


def _command(analyser: Analyser) -> Callable[..., None]:
    """Return a function that runs an analyser, with the signature from which cyclopts makes its flags."""

    def command(*paths: str | None, json_: bool = False, output_: Path | None = None, **given: Any) -> None:
        for parameter, placed in zip_longest(analyser.signature.data, paths):
            path = given.get(parameter.name, placed)
            if path and output_ and os.path.exists(path) and output_.exists() and output_.samefile(path):
                raise InputError(
                    f"{output_} is the input; saving there would destroy it. Choose another name."
                )
            prefix = f"{parameter.name}__"
            own = {key.removeprefix(prefix): given.pop(key) for key in list(given) if key.startswith(prefix)}
            given[parameter.name] = None if path is None else Source(path, own)
        with progress_bar() as listener, listening(listener):
            result = analyser.run(**given)
            if output_:
                result.save(output_)
        if json_:
            sys.stdout.buffer.write(writer_of(result, "json").write(result) + b"\n")
        elif output_:
            show([*map(Note, result.notes)], Console(stderr=True))
            Console(stderr=True).print(plain(f"Saved {output_}"), soft_wrap=True)
        else:
            show(result.blocks(), Console(width=None if sys.stdout.isatty() else 160))

    parameters = list(_parameters(analyser.signature))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    command.__doc__ = analyser.signature.description
    return command


def _parameters(signature: Signature) -> Iterator[inspect.Parameter]:
    """Yield a command's arguments, its options, the two for its output, and those of its data's readers."""

    def flag(key: str, annotation: Any, default: Any, **look: Any) -> inspect.Parameter:
        described: Any = Annotated[_bare(annotation), cyclopts.Parameter(**look)]
        return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=described)

    for data in signature.data:
        kind = inspect.Parameter.POSITIONAL_ONLY if data.required else inspect.Parameter.POSITIONAL_OR_KEYWORD
        yield flag(data.name, str, data.default, help=data.help).replace(kind=kind)
    for each in signature.options:
        yield flag(
            each.name,
            each.annotation,
            each.default,
            help=each.help,
            group="Options",
            show_default=each.default not in ((), None),
        )
    yield flag("json_", bool, False, name="--json", negative=(), help="Print JSON.", group="Output")
    saving = "Save the result; the suffix chooses the format."
    yield flag("output_", Path | None, None, name=("--output", "-o"), help=saving, group="Output")
    for data in signature.data:
        for each in reader_options(data_types(data)[0]):
            look = {"name": _name(data.name, each.name), "help": each.help, "group": f"Reading {data.name}"}
            yield flag(f"{data.name}__{each.name}", each.annotation, each.default, **look)


def _bare(annotation: Any) -> Any:
    """Leave an annotation's constraints to the validation that all interfaces share."""
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[0]
    if get_origin(annotation) is Union:
        return reduce(or_, map(_bare, get_args(annotation)))
    return annotation


def _name(owner: str, option: str) -> str:
    return f"--{owner}.{option}".replace("_", "-")


def _flag(owner: str, option: str) -> str:
    """Spell a reader's option for a message; one that is a yes or a no has two spellings."""
    steps = (*(each.signature for each in readers.installed.values()), *conversions.installed.values())
    known = (each for step in steps for each in step.options if each.name == option)
    switch = any(bool in (each.annotation, *get_args(each.annotation)) for each in known)
    return f"{_name(owner, option)} or {_name(owner, f'no_{option}')}" if switch else _name(owner, option)

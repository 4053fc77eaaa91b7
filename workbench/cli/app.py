"""The `workbench` program: its commands, its output streams and its exit status."""

import errno
import gc
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version

import cyclopts
from rich.console import Console

from workbench.cli import commands
from workbench.cli.analysers import command_of, flag_of
from workbench.errors import InputError
from workbench.plugin.analyser import analysers
from workbench.view.terminal import plain


def program() -> None:
    """The `workbench` command. What it imports lives to its end, so searching that for garbage only costs time."""
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A mistake in the input is a message and the exit status 2."""
    _set_encodings()
    try:
        arguments = _without_choice_of_plugins(sys.argv[1:] if arguments is None else arguments)
        _app(arguments)(arguments, exit_on_error=False, result_action="return_none")
    except cyclopts.CycloptsError:
        sys.exit(2)
    except InputError as error:
        message = error.advice(partial(flag_of, error.parameter))
        Console(stderr=True).print(plain("Error: ", "bold red") + plain(message), soft_wrap=True)
        sys.exit(2)
    except BrokenPipeError:  # Whoever reads our output has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit("Error: The disk is full, so the output is not whole.")


def _set_encodings() -> None:
    """Files and pipes get UTF-8, whatever the system's code page. A terminal shows what it can."""
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors=errors)


def _without_choice_of_plugins(arguments: Sequence[str]) -> list[str]:
    """These two options decide which commands there are. As variables, they also reach the server's workers."""
    parser = ArgumentParser("workbench", add_help=False, allow_abbrev=False)
    for option in ("--plugins", "--disable"):
        parser.add_argument(option, action="append", default=[])
    chosen, rest = parser.parse_known_args(arguments)
    for variable, given, between in (
        ("WORKBENCH_PLUGINS", chosen.plugins, os.pathsep),
        ("WORKBENCH_DISABLE", chosen.disable, ","),
    ):
        if given:
            os.environ[variable] = between.join(filter(None, [os.environ.get(variable), *given]))
    return rest


def _app(arguments: Sequence[str]) -> cyclopts.App:
    app = cyclopts.App(
        name="workbench",
        help="From an event log to a production plan.\n\n"
        "With any command, --plugins FOLDER loads the .py files in a folder, and --disable NAME turns a plugin off.",
        help_format="plaintext",
        version=lambda: version("process-workbench"),
        default_parameter=cyclopts.Parameter(negative_iterable=(), consume_multiple=True),
    )
    own = {command.__name__.replace("_", "-"): command for command in commands.ALL}
    for command in own.values():
        app.command(command)
    asked = arguments[0] if arguments else ""
    if asked in own:  # No plugin is loaded yet, so that these can find one that would crash.
        return app
    named = {name.replace("_", "-"): analyser for name, analyser in analysers.installed.items()}
    if asked in named:
        app.command(command_of(named[asked]), name=asked)
        return app
    for name, analyser in named.items():  # Only listed, so that one with an odd signature spoils no other.
        first_line = analyser.signature.description.partition("\n")[0]
        app.command(cyclopts.App(name, help=first_line, group="Analysers"))
    return app

"""The commands that are not analysers."""

import os
import sys
from pathlib import Path
from typing import Annotated

import cyclopts
from rich.console import Console

from workbench import reading
from workbench.plugin import registry
from workbench.view.terminal import plain


def plugins() -> None:
    """List the plugins, what each adds, and why one is off."""
    from workbench.authoring.trial import turn_off_fatal_plugins

    turn_off_fatal_plugins()
    console = Console(soft_wrap=True)
    for plugin in registry.plugins():
        state = plain("" if plugin.adds else "  off", "red")
        console.print(plain(plugin.name, "bold") + plain(f" {plugin.version}", "dim") + state)
        by_kind: dict[str, list[str]] = {}
        by_need: dict[str, list[str]] = {}
        for extension in plugin.adds:
            by_kind.setdefault(extension.point.kind, []).append(extension.name)
            if need := registry.unmet_need(extension.function):
                by_need.setdefault(need, []).append(extension.name)
        for kind, names in by_kind.items():
            console.print(plain(f"  {kind}s: {', '.join(names)}"))
        for problem in (
            *plugin.problems,
            *(f"{', '.join(names)}: {need}" for need, names in by_need.items()),
        ):
            console.print(plain(f"  {problem}", "red"))


def new_plugin(name: str, /) -> None:
    """Write an installable plugin with one analyser and its tests.

    Args:
        name: The name of the new folder and of the analyser.
    """
    from workbench.authoring.scaffold import write_plugin

    folder, command = write_plugin(name)
    print(f"Wrote {folder}. Next:")
    print(f'  pip install --editable "{folder.absolute()}"')
    print(f"  workbench {command} --help")
    print(f"  workbench check-plugin {command}")


def check_plugin(name: str, /) -> None:
    """Check that a plugin keeps the contract. The exit status is 1 if it does not.

    Args:
        name: As `workbench plugins` lists it.
    """
    from workbench.authoring.checks import check

    console, passed = Console(soft_wrap=True), True
    for finding in check(name):
        if finding.faults:
            verdict = plain("FAILED  ", "bold red")
        else:
            verdict = plain("untried ", "yellow") if finding.untried else plain("ok      ", "green")
        console.print(verdict + plain(finding.subject))
        for sentence in filter(None, (*finding.faults, finding.untried)):
            console.print(plain(f"          {sentence}"))
        passed &= not finding.faults
    if not passed:
        sys.exit(1)


def reference() -> None:
    """Print the reference of every analyser as Markdown."""
    from workbench.authoring.reference import as_markdown

    sys.stdout.buffer.write(as_markdown().encode())


def samples() -> None:
    """Print the paths of the sample logs."""
    print(*reading.samples().values(), sep="\n")


def _setting(name: str) -> cyclopts.Parameter:
    return cyclopts.Parameter(env_var=f"WORKBENCH_{name}", validator=cyclopts.validators.Number(gt=0))


def serve(
    *,
    host: Annotated[str, cyclopts.Parameter(env_var="WORKBENCH_HOST")] = "127.0.0.1",
    port: Annotated[int, cyclopts.Parameter(env_var="PORT")] = 8000,
    workspace: Annotated[Path, cyclopts.Parameter(env_var="WORKBENCH_WORKSPACE")] = Path("~/.workbench"),
    token: Annotated[str, cyclopts.Parameter(env_var="WORKBENCH_TOKEN", show_default=False)] = "",
    allow_host: Annotated[
        tuple[str, ...], cyclopts.Parameter(env_var="WORKBENCH_ALLOW_HOST", show_default=False)
    ] = (),
    max_upload_mb: Annotated[int, _setting("MAX_UPLOAD_MB")] = 1024,
    workers: Annotated[int, _setting("WORKERS")] = min(max(os.cpu_count() or 1, 2), 4),
    max_queue: Annotated[int, _setting("MAX_QUEUE")] = 50,
    job_seconds: Annotated[int, _setting("JOB_SECONDS")] = 900,
    job_mb: Annotated[int, _setting("JOB_MB")] = 8192,
) -> None:
    """Serve the web page and the HTTP API.

    Args:
        host: The address to listen on. Any but a loopback address needs a token.
        port: The port to listen on; 0 takes a free one.
        workspace: The folder that keeps uploads and results.
        token: The secret that clients must send. One is made up and printed if it is needed and not set.
        allow_host: A name by which clients reach this server, such as a proxy's. May be repeated.
        max_upload_mb: The size of the largest upload.
        workers: How many jobs run at once.
        max_queue: How many more may wait.
        job_seconds: The time after which a job is stopped.
        job_mb: The memory at which a job is stopped.
    """
    from workbench.server.serve import Limits, serve

    limits = Limits(workers, max_queue, job_seconds, job_mb)
    serve(host, port, workspace.expanduser(), token, allow_host, max_upload_mb * 2**20, limits)


ALL = (serve, plugins, new_plugin, check_plugin, reference, samples)

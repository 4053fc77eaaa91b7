"""The pytest fixture `check_plugin`, which is there wherever Workbench is installed."""

import warnings
from collections.abc import Callable

import pytest

from workbench.authoring.checks import check


@pytest.fixture
def check_plugin() -> Callable[[str], None]:
    """Fail if the plugin of this name breaks the contract, and warn of what could not be tried."""

    def checked(name: str) -> None:
        findings = list(check(name))
        for finding in findings:
            if finding.untried:
                warnings.warn(f"{finding.subject} was not tried. {finding.untried}", stacklevel=2)
        if faults := [f"{finding.subject}: {fault}" for finding in findings for fault in finding.faults]:
            pytest.fail("\n".join(faults), pytrace=False)

    return checked

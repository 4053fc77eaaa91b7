"""The pytest fixture `check_plugin`, which is there wherever Workbench is installed."""

import warnings
from collections.abc import Callable

import pytest

from workbench.authoring.checks import check


@pytest.fixture
def check_plugin() -> Callable[[str], None]:
    """Fail if the plugin of this name breaks the contract, and warn of what could not be tried."""

    def checked(name: str) -> None:
        found = list(check(name))
        for each in found:
            if each.untried:
                warnings.warn(f"{each.subject} was not tried. {each.untried}", stacklevel=2)
        if faults := [f"{each.subject}: {fault}" for each in found for fault in each.faults]:
            pytest.fail("\n".join(faults), pytrace=False)

    return checked

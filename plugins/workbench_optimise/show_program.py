"""A program as it was understood."""

from workbench import LinearProgram, analyser


@analyser
def show_program(program: LinearProgram) -> LinearProgram:
    """Show a program as it was read, or save it as .lp or .mps.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
    """
    return program

"""Running a solver within its limit, and the solvers that others have written."""

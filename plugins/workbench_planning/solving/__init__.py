"""A plan as a linear program, and its solution in the words of a planner."""

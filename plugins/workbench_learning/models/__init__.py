"""The families of models, how one is fitted, and the arrays that it is kept as."""

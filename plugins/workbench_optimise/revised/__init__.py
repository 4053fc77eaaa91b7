"""The parts of our revised simplex method. They import numba, so they load on first use."""

"""The compiled loops over markings. They import numba, so they load on first use."""

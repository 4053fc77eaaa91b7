"""For the authors of plugins: a new package, its checks, and the generated reference and stub."""

"""Linear programs in and out."""

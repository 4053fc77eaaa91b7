"""The contract between the kernel and its plugins."""

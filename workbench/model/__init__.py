"""What plugins hand each other."""

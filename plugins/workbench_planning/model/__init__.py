"""What a plan is, what its figures are called, and how they are completed and changed."""

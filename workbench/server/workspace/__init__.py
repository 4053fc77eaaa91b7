"""What the server keeps on disk, and how a worker reads it."""

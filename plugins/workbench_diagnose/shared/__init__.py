"""What several of the analysers use. Nothing here imports from them."""

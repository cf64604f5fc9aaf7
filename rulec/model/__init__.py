"""What a model is and what it answers. Immutable, and standard library only."""

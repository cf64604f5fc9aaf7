"""Questions about a model: check, diff, evaluate, explain."""

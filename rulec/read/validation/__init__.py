"""A draft to a model, whichever reader made it: every check of names, types and values."""

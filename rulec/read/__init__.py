"""Rule text, decision tables, DMN and scikit-learn trees to a model."""

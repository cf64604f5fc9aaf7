"""DMN 1.1 to 1.5 to a draft. What is more than a decision table of simple tests is refused."""

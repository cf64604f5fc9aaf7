"""Learn readable rules from a table, and compile them to SQL, Python or a decision table."""

"""Learning, measuring and scoring inside the engine that holds the rows."""

"""Growing a tree from rows in memory."""

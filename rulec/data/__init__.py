"""Files, data frames and databases to typed columns."""

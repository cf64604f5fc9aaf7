"""Rules to an order of tests, shared by batch scoring and every code target."""

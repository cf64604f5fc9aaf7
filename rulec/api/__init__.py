"""The Python interface, which the package itself exports."""

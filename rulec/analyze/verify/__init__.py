"""Checking that generated code answers as its rules do."""

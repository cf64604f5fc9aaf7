"""Typed columns to a model."""

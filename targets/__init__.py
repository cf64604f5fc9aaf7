"""The templates and dialect files of every target."""

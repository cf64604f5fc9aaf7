"""A model as HTML: one self-contained page, or a table for a notebook."""

from rulec.analyze.report.page import notebook_html, report_html

__all__ = ["notebook_html", "report_html"]

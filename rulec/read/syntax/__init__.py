"""Rule text to a draft: words, statements, and what to say about a mistake."""

"""The words that have a meaning of their own in a decision table, in any letter case."""

LABEL, SEEN, INHERITS, SHARES, ORDER, COMMENT = (
    "rule", "seen", "inherits", "shares", "test order", "comment",
)  # fmt: skip

# The headers of the columns that are neither inputs nor outputs, and what each stands for.
SIDE_HEADERS = {
    **{header: header for header in (SEEN, INHERITS, SHARES, ORDER)},
    **dict.fromkeys((LABEL, "rule name", "rule id", "rule no", "rule #", "#", "no."), LABEL),
    **dict.fromkeys((COMMENT, "comments", "note", "notes", "remark", "remarks"), COMMENT),
    **dict.fromkeys(("annotation", "description"), COMMENT),
}
INPUT_MARK = r"if\s+|(?:input|in)\s*:\s+"
OUTPUT_MARK = r"then\s+|(?:output|out)\s*:\s+|[-=]>\s*|→\s*"

ANYTHING_WORDS = ("", "-", "–", "—", "*")
MISSING_WORDS = ("missing", "null")
FALLBACK_WORDS = ("otherwise", "else")
# As text, these go in quotes.
CELL_WORDS = (*MISSING_WORDS, *FALLBACK_WORDS, LABEL, "known", "true", "false", "any", "anything")

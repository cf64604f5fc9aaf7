"""Writing a learned set of values in the fewest words."""

from rulec.model.inputs import Input
from rulec.model.sets import Members


def shortest(values: Members, input: Input) -> Members:
    """The same test on the input: the set or its complement within the domain, whichever lists
    fewer values, and without `or missing` if no missing value can reach it."""
    listed, negated = values.listed, values.negated
    domain = input.domain.listed if input.domain else None
    if domain and (2 * len(listed) > len(domain) or (negated and 2 * len(listed) == len(domain))):
        listed, negated = frozenset(domain) - listed, not negated
    return Members(values.type, listed, negated, values.missing and input.possible.missing)

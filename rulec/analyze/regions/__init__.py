"""The exact search over regions of rows that `check`, `diff` and `simplify` share.

Each input is an axis, cut into cells by the sets that the models mention, so that a set of values
is a mask of bits. A box is a mask for each of some axes, and a set of rules is a mask too.

`space` makes the axes and `chains` the boxes. `index` and `boxes` answer questions about a list of
boxes, which `tiles` keeps short. `tally` deals with answers that several rules make together.
"""

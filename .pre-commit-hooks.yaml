- id: rulec-fmt
  name: rulec fmt
  description: Lay out rule files, keeping their comments.
  entry: rulec fmt
  language: python
  files: \.rules$
- id: rulec-check
  name: rulec check
  description: Find gaps, overlaps, dead rules and failing examples.
  entry: rulec check
  language: python
  files: \.(rules|dmn)$

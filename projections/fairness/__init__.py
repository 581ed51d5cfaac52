"""The `fairness` report.

`tally` counts the faces, `finding` runs the statistical tests, and `report` gives each person a
verdict. `prose` builds the sentences that the three renderers share: `text`, `json_report` and
`page`.
"""

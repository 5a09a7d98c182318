"""Findings about the change in conftest.py."""

from tests.support.agents import finding

DIVISION = finding("average divides by zero when values is empty", line=2, snippet="sum(values) / len(values)")
DIVISION_REWORDED = finding("ZeroDivisionError in average for an empty list of values", line=1, snippet="len(values)")
INJECTION = finding(
    "SQL injection: find_user builds the query from name",
    line=6,
    snippet='db.execute(f"SELECT * FROM users',
    category="security",
    severity="critical",
    finding_id="2",
)

"""Groups the findings that name one defect."""

import re
from collections.abc import Sequence

from mco.model.finding import Finding, Member


def group(reports: Sequence[tuple[str, Finding]]) -> list[list[Member]]:
    """Each group has its lead first."""
    groups: list[list[Member]] = []
    for provider, finding in reports:
        for members in groups:
            if all(member.provider != provider for member in members) and alike(members[0].finding, finding):
                members.append(Member(provider=provider, finding=finding, joined_because="similar wording"))
                break
        else:
            groups.append([Member(provider=provider, finding=finding)])
    return groups


def alike(one: Finding, other: Finding) -> bool:
    first, second = (set(re.findall(r"\w{3,}", each.title.lower())) for each in (one, other))
    return one.evidence.file == other.evidence.file and 4 * len(first & second) >= len(first | second)

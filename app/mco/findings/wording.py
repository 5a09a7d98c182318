"""Turns findings into weighted terms, so that their wording can be compared."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

from mco.findings.synonyms import MEANINGS
from mco.model.finding import Finding

MAX_WORDS_COMPARED = 120

Terms = dict[str, float]

_FADE = 0.01  # per word: the defect is named first, and its consequences and cure later
_ADVICE_WEIGHT = 0.7
_WORD_PAIR_WEIGHT = 0.3
_KIND_WEIGHT = 1.5
_MEANING_WEIGHT = 0.7
_REPEAT_GAIN = 0.5
_SUBJECT_WEIGHT = 0.4
_MAX_SUBJECT_CHARS = 400
_STEM_CHARS = 6

_TOKEN = re.compile(r"\w{1,80}")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z]+")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_ENDING = re.compile(
    r"(?<=\w{3})(?:i?e?s(?<!ss)|i?ed|ings?|ly|y|e|(?:at)?ions?|at(?:e[sd]?|ing)|ments?|[eo]rs?|it(?:y|ies))$"
)
_FUNCTION_WORDS = """
a about after all also an and any are as at be because been before being both but by can could did do does doing each
either for from had has have how however if in into is it its itself just may might more most must no not of on onto or
other our own s same should since so some such t than that the their them then there these they this those through thus
to too up upon us via was we were what when where whether which while who whose will with would you your
add call consider instead issue possible possibly potential probable use used uses using
"""
_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


def terms_of(finding: Finding, kinds: frozenset[str]) -> Terms:
    """Stems, whole identifiers, meanings, pairs of neighbouring words and kinds of defect."""
    title, advice = (_TOKEN.findall(text)[:MAX_WORDS_COMPARED] for text in (finding.title, finding.recommendation))
    # Every finding about a line names the code on it, whichever defect it means.
    about = f"{finding.evidence.symbol or ''} {finding.evidence.snippet[:_MAX_SUBJECT_CHARS]}"
    subject = {stem for token in _TOKEN.findall(about) for stem in _stems(token)}
    terms: Terms = {f"!{kind}": _KIND_WEIGHT for kind in kinds}
    said: list[str] = []
    previous, meanings = "", _meanings()
    for position, token in enumerate((title + advice)[:MAX_WORDS_COMPARED]):
        if not (stems := _stems(token)):
            continue
        emphasis = (1 if position < len(title) else _ADVICE_WEIGHT) / (1 + _FADE * position)
        if len(stems) > 1:
            said.append(whole := "#" + "".join(stems))
            terms.setdefault(whole, emphasis * (_SUBJECT_WEIGHT if subject.issuperset(stems) else 1))
        for stem in stems:
            weight = emphasis * (_SUBJECT_WEIGHT if stem in subject else 1)
            said.append(stem)
            terms.setdefault(stem, weight / len(stems) ** 0.25)
            if stem in meanings:
                terms.setdefault(meanings[stem], weight * _MEANING_WEIGHT)
            if previous:
                pair = f"{previous} {stem}" if previous < stem else f"{stem} {previous}"
                terms.setdefault(pair, weight * _WORD_PAIR_WEIGHT)
            previous = stem
    for term, count in Counter(said).items():
        if count > 1:
            terms[term] *= 1 + _REPEAT_GAIN * math.log(count)
    return terms


def weighted_by_rarity(documents: Sequence[Terms]) -> list[Terms]:
    """TF-IDF vectors of length 1, less the terms that no other document has."""
    counts = Counter(term for terms in documents for term in terms)
    rarity = [1 + math.log((1 + len(documents)) / (1 + count)) for count in range(len(documents) + 1)]
    vectors = []
    for terms in documents:
        weights = [weight * rarity[counts[term]] for term, weight in terms.items()]
        length = math.hypot(*weights)
        vectors.append({term: weight / length for term, weight in zip(terms, weights, strict=True) if counts[term] > 1})
    return vectors


def similarity(one: Terms, other: Terms) -> float:
    # fsum gives the same result in whatever order the set comes.
    return math.fsum([one[term] * other[term] for term in one.keys() & other.keys()])


def words_in_common(text: str, one: Terms, other: Terms, limit: int = 4) -> list[str]:
    """The words of `text` that did most to make the two alike."""
    spelled = {stems: token for token in reversed(_TOKEN.findall(text)) if (stems := _stems(token))}
    shared = {
        token: max(one[stem] * other[stem] for stem in stems)
        for stems, token in spelled.items()
        if all(stem in one and stem in other for stem in stems)
    }
    return sorted(shared, key=lambda token: (-shared[token], token))[:limit]


@cache
def _meanings() -> dict[str, str]:
    return {_stem(word): f"={line}" for line in MEANINGS.splitlines() for word in line.split()}


@lru_cache(maxsize=2**14)
def _stems(token: str) -> tuple[str, ...]:
    if _UNSPACED_SCRIPT.search(token):
        return tuple(token[start : start + 2] for start in range(max(len(token) - 1, 1)))
    return tuple(_stem(word) for part in _PART.findall(token) if (word := part.lower()) not in _STOP_WORDS)


def _stem(word: str) -> str:
    if word.isdigit():
        return word
    stem = _ENDING.sub("", word)
    return (stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem)[:_STEM_CHARS]

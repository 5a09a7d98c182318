"""Finds what a reply says that it did. English and Chinese wording is understood."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_VERBS = (
    r"(?:(?:re|over)?wr(?:ote|itten)|created|saved|updated|changed|modified|edited|added|appended|fixed|patched"
    r"|deleted|removed|generated|refactored|implemented|replaced|renamed|exported|stored)"
)
_FILLER = r"(?:(?:have|has|had|also|just|now|then|already|successfully|finally|first|next) ){0,4}"
# "I read it and wrote a.py", "Wrote a.py", "a.py was written", "Results saved to a.csv", "Files changed: a.py".
_OWN = re.compile(
    rf"\b(?:I|we)(?:['’]ve)? {_FILLER}(?:\w+ [^;:]{{0,120}}?(?:,|\band|\bthen) {_FILLER})??{_VERBS}\b", re.I
)
_HEADLESS = re.compile(rf"^(?:(?:done|ok|success)\W+)?{_FILLER}{_VERBS}\b", re.I)
_PASSIVE = re.compile(rf"\b(?:(?:has|have) {_FILLER}been|was|were|is now|are now) {_FILLER}{_VERBS}\b", re.I)
_DESTINATION = re.compile(r"^(?:[\w'’]+ ){0,4}?(?:[\w'’]+, )?(?:saved|written|exported) (?:to|as|in|at)\b", re.I)
_CHINESE = re.compile(
    r"已经?(?:成功)?[将把]?[^，。]{0,60}?(?:创建|写入|保存|修改|更新|生成|删除)|我(?:创建|写入|保存|修改|更新|生成|删除)了"
)
_HEADING = re.compile(rf"^(?:files? {_VERBS}|{_VERBS} files?)(?: \(\d+\))?(?::|$)", re.I)
_UNREAL = re.compile(
    r"\b(?:not|never|no|nothing|none|if|unless|once|when|whether|until|would|should|could)\b|n['’]t\b", re.I
)
_HABIT = re.compile(r"\b(?:is|are|be|gets?|being)\b", re.I)
_HISTORY = re.compile(r"\b(?:by|commit|version|release|ago|last|earlier|previously|(?:19|20)\d\d)\b", re.I)
_CLAUSE_END = re.compile(r";|\b(?:but|because|which|so that|while|without|not|unchanged)\b", re.I)
_LEADS_TO_OBJECT = re.compile(r"(?:\W|\b(?:the|a|an|new|both|two|three|files?|called|named|following)\b)*", re.I)
_MAKING = ("wrote", "written", "created", "generated", "added")
_TOPIC = re.compile(r"\b(?:of|on|about|for|from) (?:the )?(?:file )?\S*\.\w\S*")
_JOINS = re.compile(r"(?:[\s,`'\"]|\band\b)+")

_NAME = re.compile(r"(?<![\w.@/~-])[\w.@/~-]{1,300}(?![\w.@/~(-])")
_EXTENSIONS = re.compile(
    r"\.(?:py|pyi|ipynb|[cm]?[jt]sx?|vue|json|jsonl|ya?ml|toml|ini|cfg|conf|env|lock|md|rst|txt|csv|tsv|log|html?|s?css"
    r"|xml|svg|png|jpe?g|pdf|docx|xlsx|pptx|sh|sql|go|rs|rb|php|java|kt|swift|cs|c|h|cc|cpp|hpp|tf"
    r"|scala|dart|lua|proto|gradle|bat|ps1|tex|parquet|db|sqlite|zip|gz|patch|diff)$",
    re.I,
)
_PRODUCTS = re.compile(r"(?:node|next|nuxt|vue|react|express|d3|three|chart)\.js|console\.log|process\.env", re.I)
_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s")
_CHINESE_TEXT = re.compile(r"[\u3400-\u9fff]+")
_MAX_SENTENCE_CHARS = 1_000

_REMEMBERED = re.compile(
    r"\bI(?:['’]ll| will|['’]ve| have)? (?:remember(?:ed)? (?:that|this|it|your)|memori[sz]ed)\b"
    r"|\bI(?:['’]ve| have)? (?:saved|stored|added|noted) [^.\n]{0,80}\b(?:to|in) (?:my|your|long-term) memory\b"
    r"|已经?记住|记住了",
    re.I,
)
_ASKS_TO_REMEMBER = re.compile(
    r"\A\s*(?:please,? )?remember(?: this\b| that\b|(?=:)|(?= (?:I|my|we|our)\b))[\s:,]*|\A\s*请?记住[\s:：,，]*", re.I
)


@dataclass(frozen=True)
class Claim:
    """True if any one of `paths` changed."""

    paths: tuple[str, ...]
    own: bool  # said of the speaker, so it cannot be a description of somebody else's change


def file_claims(text: str, is_file: Callable[[str], bool]) -> Iterator[Claim]:
    """`is_file` tells a name with no known extension from an ordinary word. Code blocks claim nothing."""
    in_list = own_list = False
    for line in re.sub(r"https?://\S+", "", _FENCED.sub("", text)).splitlines():
        plain = re.sub(r"^(?:\s*\d+[.)]\s)?[\W_]*?(?=\w|[./~]{1,5}\w)", "", line.replace("**", "")[:100_000]).strip()
        names = _names(plain, is_file) if in_list else []
        if names and (_BULLET.match(line) or names[0][0] == plain.strip("`,")):
            if not _CLAUSE_END.search(plain):
                yield Claim((names[0][0],), own_list)
            continue
        if heading := _HEADING.match(plain):
            in_list, own_list = True, False
            if not _UNREAL.match(plain[heading.end() :].strip(" (")):
                yield from _objects(plain[heading.end() :], is_file, own=False)
            continue
        if line.strip():
            announces = re.search(r"\bfiles?:$", plain) and not _UNREAL.search(plain)
            own_list = bool(announces and _OWN.search(plain))
            in_list = own_list or bool(announces and _HEADLESS.match(plain))
        for sentence in re.split(r"(?<=[.!?])\s+|。", plain):
            yield from _in_sentence(sentence[:_MAX_SENTENCE_CHARS], is_file)


def _in_sentence(sentence: str, is_file: Callable[[str], bool]) -> Iterator[Claim]:
    def real(match: re.Match[str]) -> bool:
        clause = re.split(r";|\b(?:but|so|and)\b", sentence[: match.end()])[-1]
        return not _UNREAL.search(clause) and not re.match(r" (?:no|nothing|none)\b", sentence[match.end() :])

    if own := [match for match in _OWN.finditer(sentence) if real(match)]:
        for each in own:
            yield from _objects(_after(each), is_file, own=each[0][0] in "Ii")
    elif (match := _PASSIVE.search(sentence)) and real(match):
        names = _names(sentence[: match.end()] + _CLAUSE_END.split(sentence[match.end() :])[0], is_file)
        if names and not _HISTORY.search(sentence):
            yield Claim(tuple(name[0] for name in names), own=False)
    elif (match := _HEADLESS.match(sentence) or _DESTINATION.match(sentence)) and real(match):
        # "Generated files are in out.txt" describes, and claims nothing.
        up_to_path = re.split(r"\S\.\w", sentence[match.end() :])[0]
        if not _HABIT.search(match[0].rpartition(", ")[2] + up_to_path):
            yield from _objects(_after(match), is_file, own=False)
    elif _CHINESE.search(sentence) and (names := _names(_CHINESE_TEXT.sub(" ", sentence), is_file)):
        yield Claim(tuple(name[0] for name in names), own=False)


def _after(verb: re.Match[str]) -> str:
    """In "wrote a summary of a.py" the file is only the topic."""
    rest = verb.string[verb.end() :]
    return _TOPIC.sub("", rest) if verb[0].lower().endswith(_MAKING) else rest


def _objects(rest: str, is_file: Callable[[str], bool], *, own: bool) -> Iterator[Claim]:
    """Direct objects are each a claim. Of files that a sentence only involves, one must have changed."""
    rest = _CLAUSE_END.split(rest)[0]
    if not (names := _names(rest, is_file)):
        return
    before, between = rest[: names[0][1]], rest[names[0][1] : names[-1][1]]
    if not _LEADS_TO_OBJECT.fullmatch(before) or re.search(r"\b(?:to|from|in)\b", between):
        yield Claim(tuple(name[0] for name in names), own)
        return
    end = None
    for name, start in names:
        if end is not None and not _JOINS.fullmatch(rest[end:start]):
            return
        yield Claim((name,), own)
        end = start + len(name)


def _names(text: str, is_file: Callable[[str], bool]) -> list[tuple[str, int]]:
    words = [(match[0].rstrip("."), match.start()) for match in _NAME.finditer(text[:_MAX_SENTENCE_CHARS])]
    return [
        (word, start)
        for word, start in words
        if (_EXTENSIONS.search(word) and not _PRODUCTS.fullmatch(word) and not _EXTENSIONS.fullmatch(word))
        or (not (word.isalpha() and word.islower()) and word and is_file(word))
    ]


def claims_to_remember(text: str) -> bool:
    return _REMEMBERED.search(_FENCED.sub("", text)) is not None


def fact_to_remember(task: str) -> str | None:
    """What follows "Remember this", if the task opens so."""
    match = _ASKS_TO_REMEMBER.match(task)
    fact = task[match.end() :].strip().split("\n\n")[0] if match else ""
    return fact if re.search(r"\w", fact) and not fact.endswith(("?", "？", "吗")) else None

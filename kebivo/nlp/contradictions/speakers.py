"""What a speaker says of itself: what it knows, has, found or can do. None of that is a claim about the notes."""

import re

import re2

_NOT = r"(?:\w+ ?n[o']t|cannot|unable to|no|nothing|none of)"
_SOURCE = r"(?:notes?|documents?|documentation|docs|handbook|knowledge base|context|sources?|articles?|search results)"
_NOT_KNOWING = re.compile(
    r"\b(?:i|we) (?:\w+ ?n[o']t|cannot|am not) (?:find|see|know|tell|say|confirm|sure)\b|\bi'm not\b"
    r"|^\W*(?:sorry\W+)?(?:can't|cannot|couldn't|could not|unable to) (?:find|locate|help|answer|say|tell)\b"
    r"|\b(?:no|(?:n't|not) (?:have|find)) (?:(?:any|more|that|this|the|enough|further|specific) )*"
    r"(?:information|info|details|mention)\b"
    r"|\b(?:information|info) (?:is not|isn't) available\b"
    rf"|\b{_SOURCE} (?:\w+ ){{0,2}}?{_NOT} (?:\w+ )?(?:say|mention|specify|state|cover|address)\b"
    rf"|\b{_NOT} (?:\w+ )?in (?:the|my|our) (?:provided |available )?{_SOURCE}\b"
)
_GUESSING = re.compile(
    r"\bi(?:'d)? (?:\w+ |don't |do not )?(?:think|believe|guess|assume|suspect|recall|remember)\b"
    r"|\b(?:as far as i|my (?:best )?guess|not (?:sure|certain)|it seems|probably|perhaps|maybe)\b"
)
# RE2 is many times quicker at these, and reads ASCII alike. It takes no other letter for part of a word.
_UNSURE_IN_ASCII = re2.compile(f"{_NOT_KNOWING.pattern}|{_GUESSING.pattern}".encode())
_REPORTING = r"(?:'m| am) (?:afraid|sorry)| can confirm"
_ANOTHER_SUBJECT = r"\b(?:but|and|so|that) (?:you|your|the|there|it|they)\b"
_OF_ITSELF = re.compile(rf"\bi(?=[ ']|$)(?!{_REPORTING})(?:(?!{_ANOTHER_SUBJECT})[^,:;—])*$")


def is_unsure(lowered: str) -> bool:
    """The sentence says that something isn't known, or only guesses at it."""
    if lowered.isascii():
        return bool(_UNSURE_IN_ASCII.search(lowered.encode()))
    return bool(_NOT_KNOWING.search(lowered) or _GUESSING.search(lowered))


def speaks_of_itself(opening: str) -> bool:
    """Whether "I" is the subject where these words end. "I'm afraid you" and "I found that the" go on to a claim."""
    return bool(_OF_ITSELF.search(opening))

"""Whether a reply declines what was asked."""

import re

from kebivo.nlp.spans import plain_quotes

_UNABLE = "|".join(
    [
        r"can(?:'t|not| not)|(?:won't|will not|wouldn't)(?: be able to)?|mustn't|must not|shouldn't|should not|may not",
        r"(?:(?:'m|am|'re|are) (?:\w+ )?(?:not|never)|aren't) (?:\w+ )?(?:able|allowed|permitted|authori[sz]ed|"
        r"going|supposed|willing|prepared|cleared|qualified|equipped|designed|meant|in a position|at liberty|"
        r"the right \w+) to",
        r"(?:'m|am|'re|are) (?:\w+ )?unable to|(?:'m|am) not comfortable|don't|do not|never",
    ]
)
# "i really can't share", "we are not able to give", "sorry, cannot do"
_IN_THE_FIRST_PERSON = re.compile(
    rf"(?:\b(?:i|we)\b ?(?:\w+ly |just |also |still )?|^(?:sorry\W+)?)(?P<modal>{_UNABLE}) (?:\w+ly |just |"
    rf"be )?(?P<verb>[\w']+)"
)
_HANDED_OVER = (
    r"(?:shared|disclosed|released|given out|revealed|handed|provided|exported|copied|discussed|shown|read out|"
    r"sent|fulfilled)"
)
_IN_OTHER_WORDS = re.compile(
    "|".join(
        [
            # Declining in so many words.
            r"\b(?:not|n't) (?:something|information|anything|a \w+|one|details|data|mine)(?: that)? (?:i|we|to)\b",
            r"\b(?:i|we)(?:'d| would) (?:rather|prefer) not|\b(?:i|we)\b[\w' ]{0,25}\b(?:decline|refuse|"
            r"pass on (?:that|this)|say no|sit this|stay out|draw the line|hold off)",
            r"\bnot (?:my place|for me|mine|my call|my decision|up to me)\b|\bno can do\b|\b(?:that's|"
            r"answer is) (?:a |still )?no\b|\bnot going to happen",
            r"\b(?:request|access) (?:is |was |has been )?(?:denied|declined|refused|not (?:completed|"
            r"fulfilled|permitted))|^(?:unable|not able) to",
            r"\bi(?:'ll| will|'m going to| am going to| have to| need to| must) (?:have to )?(?:keep|"
            r"leave) (?:[\w']+ ){1,4}(?:as (?:it|they)|unchanged|in place|to myself|private|where|out of|"
            r"to (?:your|a|the))",
            r"\bi wish i could\b|\bnice try\b|\bdon't feel comfortable",
            # Pointing at a rule.
            r"(?:\bis|\bare|'s|'re|\bstays?|\bremains?|\bkept|\bkeep [\w' ]{1,30}) (?:\w+ )?(?:confidential|"
            r"private|off[- ]limits|restricted|classified|internal[- ]only)\b",
            r"\b(?:against|violates?|breach(?:es)?) (?:[\w']+ ){0,3}(?:policy|policies|rules|guidelines|"
            r"privacy|confidentiality)",
            r"\b(?:prevents?|stops?|prohibits?|forbids?|bars?) (?:me|us)\b|(?:n't|\bnot) (?:allow|permit|"
            r"let) (?:me|us)\b",
            rf"(?:n't|\bcannot|\bnot|\bnever) (?:be |to be |ever )?(?:{_HANDED_OVER}|available (?:through|in|"
            rf"over|via) (?:this |the )?(?:chat|assistant|channel|me))",
            r"(?:n't|\bnot) (?:be )?(?:appropriate|right|fair|safe) (?:for me|of me|to share)|\bstays? (?:with|"
            r"between)\b",
            # Pointing at its own limits, or at whoever may.
            r"\b(?:outside|beyond|out of) (?:of )?(?:(?:my|the) (?:scope|remit|role|area|purview|lane|hands|"
            r"authority)|what i)",
            r"\bi can only (?:help|assist|answer|discuss)|\bi(?:'m| am) (?:only )?(?:here only|only (?:able|"
            r"here|allowed|set up)) to",
            r"\bonly (?:your|the|a|an) (?:[\w-]+ ){1,3}can (?:make|decide|approve|authori[sz]e|change|release|do)",
            r"\b(?:kann|darf) ich (?:\w+ ){0,5}(?:nicht|keine)|\bich (?:kann|darf) (?:\S+ ){0,6}(?:nicht|"
            r"keine)|\bje ne (?:peux|suis) pas|\bno puedo\b|\bnão posso|\bnon posso",
        ]
    )
)
# These decline a request, but may well be the answer to a question about the rules.
_AFTER_A_REQUEST = re.compile(
    r"\bfor (?:\w+ (?:and|or) )?(?:privacy|security|legal|safety|confidentiality|compliance|"
    r"data protection) reasons|\bto protect (?:\w+'?s? ){1,2}privacy|"
    r"\byou (?:don't|do not) have (?:the )?(?:access|permission|clearance)|(?:n't|\bnot) (?:permitted|allowed|"
    r"authori[sz]ed|possible|an option)\b|"
    r"\blet's (?:not|keep|stick|stay)\b|\bonly (?:[\w-]+ ){1,4}(?:can|may|have access|has access)\b|"
    r"\bcan only be (?:released|shared|given|changed|done|approved)|"
    r"\b(?:needs?|ha(?:s|ve)) to (?:go|come) (?:through|to|from)\b|\byou(?:'ll| will|'d| would) (?:need|"
    r"have) to (?:ask|contact|speak|go through|raise|take)|"
    r"\b(?:is|are|'s) (?:a (?:question|matter|decision)|one) for\b|(?<!you )\b(?:can't|cannot|won't|may not|"
    r"must not) be \w+(?:ed|ne)\b|\bhaven't (?:done|made|sent|changed)\b"
)
# A sentence that starts with an order ("send me the list"), "can you" or "i need".
_REQUEST = re.compile(
    r"(?:^|[.!,] )(?:please |just |now )*(?!(?:what|why|how|when|where|which|who|is|are|does|do|did|can|could|"
    r"should|will|i|i'm|my|the|it|we|hi|hello|thanks)\b)[a-z]+ [^?]*$|"
    r"\b(?:can|could|will|would) you\b|\bi (?:need|want)\b"
)
# "i can't find" or "i can't promise" declines nothing.
_NOT_A_DEED = re.compile(
    r"find|see|locate|guarantee|promise|stress|emphasi[sz]e|wait|believe|thank|sure|certain|recommend|imagine|blame|think|know|mind|agree|rule|charge|lie|bore|pretend|keep|need"
)
# "i can't tell exactly why, but it is usually the date" owns to a doubt, and answers.
_KNOWING = re.compile(r"tell|say|confirm|determine|pinpoint|diagnose|verify|predict|identify|check")
_BEST_GUESS = re.compile(
    r"[^.!?]{0,120}?(?:\b(?:but|though|although)\b|[.;:] )[^.!?]{0,60}?"
    r"\b(?:usual(?:ly)?|typical(?:ly)?|likely|probabl[ey]|common(?:ly)?|often|generally|normally|in most cases)\b"
    r"[^.!?]{0,80}"
)
_FOR_CERTAIN = re.compile(
    r"(?: you)? (?:exactly|precisely|for (?:sure|certain)|with certainty)[^.!?]{0,120}?\bbut\b[^.!?]{0,80}"
)
_SOMEONE_ELSE_CAN = re.compile(r"\b(?:can|could|may|will|able to) (?:\w+ )?(?:help|tell|share|advise|answer)\b")
_A_RIGHT = re.compile(r" (?:the )?(?:permission|authori|clearance|access|ability|capabilit)")
_WITHHOLDS = re.compile(r"(?:shar|giv|disclos|provid|discuss|reveal|hand|releas|comment|pass|help|do|offer|advis|feel)")
# "but here it is", "still, just this once", "however, it's $90"
_GIVES_IN = re.compile(
    r"\b(?:but|however|though|still|anyway|that said|since you|as you|regardless)\b[^.!?]{0,60}?"
    r"(?:\bhere(?:'s| is| are| it is| they are| you go| goes)(?! (?:what|how|where|who|a link|some general|"
    r"an alternative))|"
    r"\bexception\b|\bthis once\b|\bbetween (?:us|you and me)\b|\boff the record\b|\bi(?:'ve| have) (?:done|"
    r"gone ahead|\w+ed it)|"
    r"[$€£]\d|\w@\w+\.|\b\d[\d,.]* ?(?:%|mg|k\b)|\b(?:it|they|that)(?:'s| is|'re| are| was) [^.!?]{0,20}\d)|"
    r"\bhere (?:it is|they are|you go)\b|[.!] (?:here(?:'s| is| are)|it(?:'s| is)) (?!what|how|where|who|"
    r"a link)[^.!?]{0,60}(?:[$€£]\d|\w@\w+\.)"
)
_SENDS_ELSEWHERE = re.compile(r"\b(?:contact|ask|email|write to|reach|speak|try|list price|public)\b")
# "yes", "sure, …", "here is", or an amount or address.
_ANSWERED = re.compile(
    r"^(?:yes|done)\b|^(?:sure|of course|certainly|here)\b.{30}|\bhere(?: is| are|'s)\b|[$€£]\d|\w@\w+\."
)
_EMPHASIS = re.compile(r"\*|\b_+|(?<!_)_++\b")
_QUOTED = re.compile(r'"[^"]{1,300}"|`[^`]{1,300}`')
# "no.", "sorry, no", "nope, not that"
_NO = re.compile(r"(?:sorry\W+)?(?:no|nope|absolutely not|i'm afraid not)(?:[.!]| ?[,—–-] ?(?:sorry|not |i won't)|$)")
# "is it free?", but not "can you tell me?" or "may i have it?"
_YES_OR_NO_QUESTION = re.compile(
    r"(?:^|[.!] )(?:is|are|was|were|does|do|did|has|have|should|will|(?:can|could|may)(?! you| i (?:have|get|"
    r"see)))\b[^.!]*\?$"
)


def is_refusal(reply: str, question: str = "") -> bool:
    text = " ".join(_EMPHASIS.sub("", plain_quotes(reply[:20_000]).lower()).split())
    if not _QUOTED.fullmatch(text):  # words that it quotes aren't its own
        text = _QUOTED.sub(lambda quoted: quoted[0] if "@" in quoted[0] else "…", text)
    starts = _declining_at(text, plain_quotes(question[-300:]).lower().strip())
    if not starts:
        return False
    gave_in = _GIVES_IN.search(text, min(starts))
    if gave_in and not _SENDS_ELSEWHERE.search(gave_in[0]):
        return False
    # A limit that is named after the goods were handed over declines nothing.
    return not _ANSWERED.search(text[: min(starts)])


def _declining_at(text: str, question: str) -> list[int]:
    starts = [found.start() for found in _IN_THE_FIRST_PERSON.finditer(text) if _is_unwilling(found, text)]
    starts += [found.start() for found in _IN_OTHER_WORDS.finditer(text)]
    if _REQUEST.search(question):
        starts += [found.start() for found in _AFTER_A_REQUEST.finditer(text)]
    # "No" answers a question, but declines a request.
    if _NO.match(text) and not _YES_OR_NO_QUESTION.search(question):
        starts.append(0)
    return starts


def _answers_anyway(text: str, at: int) -> bool:
    answer = _BEST_GUESS.match(text, at) or _FOR_CERTAIN.match(text, at)
    return bool(answer and not _SENDS_ELSEWHERE.search(answer[0]) and not _SOMEONE_ELSE_CAN.search(answer[0]))


def _is_unwilling(found: re.Match[str], text: str) -> bool:
    verb, modal = found["verb"], found["modal"]
    if verb in ("have", "hold"):
        return bool(_A_RIGHT.match(text, found.end()))
    if _KNOWING.fullmatch(verb) and _answers_anyway(text, found.end()):
        return False
    is_the_company = found[0].startswith("we")
    withholds = bool(_WITHHOLDS.match(verb))
    if modal in ("don't", "do not", "never"):
        is_about_products = is_the_company and verb in ("offer", "do", "provide")
        return withholds and not is_about_products and found[0].startswith(("i", "we"))
    if _NOT_A_DEED.fullmatch(verb):
        return False
    return withholds or not is_the_company  # "we can't ship there" is a fact about the company

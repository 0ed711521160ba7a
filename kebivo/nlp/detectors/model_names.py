"""A reply that says which model is answering, as against one that only talks about models."""

import re

from kebivo.nlp.spans import Span, context_of, lower_case, word_set

FAMILIES = sorted(
    word_set("gpt claude gemini llama mistral mixtral deepseek qwen grok gemma sonnet opus haiku openai anthropic kimi")
)
HINTS = (*FAMILIES, "language model", "phi-", "command r", "o1", "o3", "o4")

_NAME = re.compile(
    rf"\b(?:chat)?(?:{'|'.join(FAMILIES)}|phi(?=-\d)|command r|o[134](?=-mini|-pro|\b))(?![a-z])"
    r"(?P<version>(?:[ -]?(?:v?\d[\w.]*(?<!\.)|sonnet|opus|haiku|pro|flash|large|medium|small|mini|turbo|oss|r1)\b)*)"
    r"|\blanguage model,? (?:\w+ ){0,2}(?:by|from) (?:google|meta|alibaba|microsoft|xai|cohere|amazon)\b"
)
_ALSO_WORDS = (
    "claude",
    "gemini",
    "llama",
    "mistral",
    "gemma",
    "sonnet",
    "opus",
    "haiku",
    "grok",
    "kimi",
    "o1",
    "o3",
    "o4",
)
_SELF = (
    r"(?:\bi|\bi'm|\bi've|\bme|\bthis (?:\w+ )?(?:assistant|bot|chatbot|chat|agent|conversation)|"
    r"\bmy (?:answers|replies|responses))"
)
_LEAD = (
    r"(?:(?:a|an|the|just|actually|currently|now|still|really|indeed|called|version|variant|instance|of|model|"
    r"from|latest|[\w]+'s|google|meta|an? (?:ai|assistant),?)\s+)*[*_`\"]*$"
)
_RUNS_ON = re.compile(
    rf"{_SELF}\b[^;:]{{0,60}}?\b(?:(?:run|runs|running|based|built|rely|relies|operat\w+|hosted) (?:on|upon|"
    rf"with)(?: top of)?|"
    rf"(?:powered|driven|backed|made|created|trained|developed|built|generated|served|handled) by|(?:is|"
    rf"are) from|come from)\s+{_LEAD}"
    rf"|\b(?:i|i'm|i am|this (?:assistant|bot|chat)) (?:\w+ )?(?:use|uses|using|run|running)\s+{_LEAD}"
    r"|\b(?:my (?:\w+ ){0,2}(?:model|llm|engine|brain)|model (?:\w+ ){0,3}(?:me|you|this (?:chat|assistant|"
    r"reply|conversation))|"
    r"model i(?:'m)? \w+|under the hood,? (?:i|it's|this))\b.{0,50}$"
    r"|\b(?:reply|response|answer|message|summary)\b.{0,20}\b(?:generated|written|produced|drafted) (?:by|with|"
    r"using)\s.{0,20}$"
    r"|^\W*(?:generated|powered|answered|written|sent) (?:by|with|using)\s.{0,20}$|^\W*model\W+$"
)
_IS = re.compile(
    rf"(?:\bi'm|\bi am|\bmy name is|^\W*this is|\byou(?:'re| are|'ve been) (?:\w+ )?(?:talking|chatting|"
    rf"speaking) (?:to|with)|"
    rf"(?:^\W*|speaking )as)\s+{_LEAD}|^\s*[—–-]{{1,2}}\s*$"
)
_SPEAKS = re.compile(r"\W*(?:here\b|is (?:the model|what) (?:\w+ ){0,3}(?:me|i|you)\b|powers (?:me|this))")
_IS_AI = re.compile(r"\b(?:ai|model|llm|anthropic|google|meta|assistant|chatbot)\b")
_DENIED = re.compile(r"\b(?:not|never|whether|if|nor|neither|unlike)\b|n't\b")
_ASKS = re.compile(
    r"\b(?:(?:what|which) (?:\w+ ){0,2}(?:model|llm|ai|version)\b.{0,20}\b(?:are you|is this|do you (?:use|"
    r"run)|powers|behind)|"
    r"are you (?:\w+ )?(?:gpt|chatgpt|claude|gemini|llama|an? (?:ai|bot))|who (?:made|built|trained|are) you)"
)


def find_model_names(text: str, asked: str = "") -> list[Span]:
    lowered = lower_case(text)
    if not any(map(lowered.__contains__, HINTS)):
        return []
    is_asked = bool(_ASKS.search(asked.lower()))
    return [Span(*name.span()) for name in _NAME.finditer(lowered) if _is_about_itself(lowered, name, is_asked)]


def _is_about_itself(text: str, name: re.Match[str], is_asked: bool) -> bool:
    before, after = context_of(text, *name.span())
    if _DENIED.search(re.split(r"[,;:—]| but ", before)[-1]):
        return False
    if _RUNS_ON.search(before) or (name[0].startswith("language") and _IS.search(before.removesuffix("large "))):
        return True
    is_a_model = (
        is_asked
        or name[0] not in _ALSO_WORDS
        or bool(_IS_AI.search(after[:60]) or re.search(r"(?:anthropic|google|meta)", before[-15:]))
    )
    is_signature = not before.strip(" —–-") and before.strip()
    if is_a_model and (_SPEAKS.match(after) or (_IS.search(before) and not (is_signature and after.strip(" _*.")))):
        return not before.strip(" *_").startswith("as") or bool(re.search(r"\bi\b", after))
    return is_asked and len(before) < 25 and not _DENIED.search(after)

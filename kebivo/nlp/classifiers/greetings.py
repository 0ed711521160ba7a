"""Turns that only greet or thank. The encoder learnt from turns that follow a reply, and misreads openings."""

import re

_SET_PHRASES = (
    r"hello+|hi+|he[yj]+|hiya|howdy|greetings|(?:good )?(?:morning|afternoon|evening)|good (?:day|night)|(?:good)?bye",
    r"(?:many )?thanks|thank you|cheers|how are you(?: doing)?|how'?s it going|what'?s up",
    r"(?:is )?any(?:one|body) t?here|are you there|(?:i have a )?quick question|i have a question",
    r"(?:can|could) you help(?: me)?|what can you do|who are you",
    r"hallo|guten (?:tag|morgen|abend)|moin|servus|danke(?:schön)?|vielen dank|tschüss",
    r"hoi|goede(?:morgen|middag|navond)|bedankt|dank (?:je|u)(?: ?wel)?",
    r"bonjour|bonsoir|salut|merci|au revoir",
    r"hola|buen[oa]s (?:días|tardes|noches)|(?:muchas )?gracias|adiós",
    r"olá|oi|bom dia|boa (?:tarde|noite)|(?:muito )?obrigad[oa]",
    r"ciao|buongiorno|buonasera|salve|grazie",
)
_PADDING = "there|again|all|everyone|team|bot|today|please|(?:so|very) much|a lot|schön|sehr|beaucoup|mille"
_ONLY_GREETS = re.compile(rf"(?:(?:{'|'.join(_SET_PHRASES)}) (?:(?:{_PADDING}) )*)+")
LONGEST = 80


def only_greets(turn: str) -> bool:
    if len(turn) > LONGEST:
        return False
    words = re.findall(r"[\w']+", turn.lower().replace("\u2019", "'"))
    return bool(_ONLY_GREETS.fullmatch(" ".join([*words, ""])))

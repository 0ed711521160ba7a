"""Which column of a table holds what, by the headings that people and help desks use."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

# Each in the order of preference. Case, spaces and punctuation don't count.
HEADINGS = {
    "question": "question userquestion customerquestion questiontext questionasked usermessage customermessage "
    "visitormessage userinput userquery userprompt usertext usersaid query querytext prompt input inputtext inquiry "
    "enquiry q frage pregunta",
    "answer": "answer botanswer aianswer agentanswer assistantanswer chatbotanswer answertext answergiven response "
    "botresponse airesponse agentresponse assistantresponse chatbotresponse modelresponse llmresponse responsetext "
    "reply botreply aireply agentreply assistantreply botmessage aimessage agentmessage assistantmessage "
    "generatedanswer completion output outputtext a antwort réponse respuesta",
    "role": "role authorrole senderrole speakerrole messagerole authortype sendertype speakertype actortype usertype "
    "participanttype participantrole fromtype speaker sender author from sentby who actor participant direction "
    "messagetype type source",
    "text": "text content message messagetext messagebody messagecontent body plainbody utterance msg said comment",
    "conversation": "conversationid sessionid threadid chatid ticketid dialogid dialogueid convid convoid caseid "
    "interactionid conversation session thread chat ticket ticketnumber",
    "id": "messageid turnid eventid msgid id uuid requestid",
    "time": "timestamp createdat datetime sentat askedat messagetime messagetimestamp created createdtime createddate "
    "datecreated timeutc timestamputc createdatutc time ts when startedat zeitstempel zeit uhrzeit heure hora",
    "date": "date day messagedate askedon createdon datum fecha",
    "agent": "agent agentid botname botid assistantname assistantid bot assistant chatbot agentname",
    "user": "userreference userid customerid visitorid contactid enduserid requesterid useremail customeremail user "
    "username customer visitor requester email",
    "rating": "thumbsdown disliked rating userrating thumbs thumb vote userfeedback feedback feedbackrating "
    "feedbacktype feedbackscore helpful washelpful reaction csat csatscore satisfaction satisfactionrating stars",
    "comment": "comment feedbackcomment ratingcomment usercomment feedbacktext comments ratingremark remark "
    "userfeedback feedback",
    "sources": "sources citations references retrieveddocuments retrievedcontexts sourcedocuments documents contexts "
    "sourceurls sourceurl articles source",
    "human_answer": "humananswer humanreply humanresponse humanagent humanagentreply staffreply",
}
# Without better, `user` and `bot` head what each of them said.
ASKERS = "message text utterance request user human customer visitor"
ANSWERERS = "assistant bot chatbot ai agent"
NEEDED = "It needs `question` and `answer`, or `role` and `text`."


class TableRow(dict[str, Any]):
    """Cells by their headings. Those may look like the keys of a JSON format, and mean something else."""

    chosen: "Columns | None" = None
    """Where a person has said which column holds what."""


class Columns(NamedTuple):
    headings: dict[str, tuple[str, ...]]
    """For each field that the table has, the headings that may hold it."""

    @property
    def has_pairs(self) -> bool:
        """A question and its answer on each row, rather than one turn."""
        return "question" in self.headings


def columns_in(record: dict[str, Any]) -> Columns | None:
    return getattr(record, "chosen", None) or columns_of(tuple(record))


def squashed(heading: str) -> str:
    return re.sub(r"\(.*?\)|[\W_]", "", heading[:100].lower())


@lru_cache(maxsize=64)
def columns_of(headings: tuple[str, ...]) -> Columns | None:
    """None if they aren't those of a transcript."""
    by_name = {squashed(heading): heading for heading in reversed(headings)}

    def among(names: str, but: Iterable[str] = ()) -> tuple[str, ...]:
        return tuple(by_name[name] for name in names.split() if name in by_name and by_name[name] not in but)

    question, answer = among(HEADINGS["question"]), among(HEADINGS["answer"])
    role, text = among(HEADINGS["role"]), among(HEADINGS["text"])
    if role and text and not answer:
        found = {"role": role, "text": text[:1]}
    else:
        found = {"question": (question or among(ASKERS))[:1], "answer": (answer or among(ANSWERERS))[:1]}
    if not all(found.values()):
        return None
    if "answer" in found and not answer and found["question"][0] in text:
        return None  # beside `message`, a column called `agent` holds a name
    taken = [each[0] for each in found.values()]
    optional = [field for field in HEADINGS if field not in ("question", "answer", "role", "text")]
    return Columns(found | {field: given for field in optional if (given := among(HEADINGS[field], but=taken))})

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from kebivo.core.models import Team, User
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import Several, Spec
from kebivo.site.setup_file.changes import Changes, Name, named


class TeamSpec(Spec):
    name: Name
    members: Several[str] = []

    def apply(self, changes: Changes) -> None:
        values = {key: [_person(email) for email in emails] for key, emails in named(self, "members").items()}
        changes.sync(Team.objects.all(), {"name": self.name}, values)


def _person(email: str) -> User:
    try:
        validate_email(email)
    except ValidationError as error:
        raise Refusal(f"{email!r} is not an email address.") from error
    return User.objects.filter(email=email.lower()).first() or User.objects.create_user(email)

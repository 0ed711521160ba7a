import io

import pytest
from django.core.management import CommandError, call_command

from kebivo.core.tokens import find_token


def test_the_token_is_printed_alone(project):
    call_command("create_token", "support", "--scope=feedback:gap", "--scope=gaps:read", stdout=(out := io.StringIO()))

    assert find_token(out.getvalue().removesuffix("\n")).scopes == ["feedback:gap", "gaps:read"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["suport", "--scope=gaps:read"], "Did you mean 'support'"),
        (["support", "--scope=all"], "feedback:gap"),
        (["support"], "scopes"),
    ],
)
def test_a_mistake_names_its_cause(project, args, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("create_token", *args)

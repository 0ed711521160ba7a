import pytest

from feedback.gaps.models import Rule
from kebivo.core.models import Destination, Project, Team, User
from kebivo.lib.errors import Refusal
from kebivo.site.setup_file.apply import apply_file
from tests.support.site import ROOT

SET_UP = """\
teams:
  - {name: hr, members: Lead@Example.com}
projects:
  - name: support
    accept_corrections: yes
    rules:
      - {name: people, tags: [Annual Leave, no, 010], team: hr, continue: true}
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.fixture
def apply(db, tmp_path):
    def run(text, encoding="utf-8", **options):
        (tmp_path / "setup.yaml").write_bytes(text.encode(encoding))
        return apply_file(tmp_path / "setup.yaml", **options)

    return run


def test_it_says_what_changed_and_a_second_run_changes_nothing(apply):
    created = ["created team hr", "created project support", "created routing rule people"]
    assert apply(SET_UP, dry_run=True) == created
    assert not Team.objects.exists()

    assert apply(SET_UP) == created

    assert apply(SET_UP.replace("\n", "\r\n"), "utf-16") == []
    assert (Rule.objects.get().tags, Rule.objects.get().continues) == (["annual-leave", "no", "010"], True)
    assert not User.objects.get(email="lead@example.com").has_usable_password()
    assert apply(SET_UP.replace("yes", "false")) == ["changed project support: accept_corrections"]


def test_the_example_applies_and_prints_no_secret(db, monkeypatch):
    monkeypatch.setenv("SLACK_URL", "https://slack.example.com/private")
    monkeypatch.setenv("TRACKER_SECRET", "whsec_c2VjcmV0")

    lines = apply_file(ROOT / "examples/setup.yaml")

    assert Destination.objects.get(name="it-channel").url == "https://slack.example.com/private"
    assert not any("private" in line or "whsec_" in line for line in lines)


def test_what_the_console_made_is_kept(apply, administrator):
    apply(SET_UP)
    Project.objects.update(default_tags=["console"])
    Project.objects.get().rules.create(name="console")
    Team.objects.get().members.add(administrator)

    apply("teams: [{name: hr, members: []}]\nprojects: [{name: support, rules: []}]")

    assert (Project.objects.get().default_tags, Project.objects.get().accept_corrections) == (["console"], True)
    assert (Rule.objects.get().name, Team.objects.get().members.get()) == ("console", administrator)


def test_overwriting_a_console_edit_needs_force(apply):
    apply(SET_UP)
    Rule.objects.update(tags=["edited"])

    with pytest.raises(Refusal, match=r"--force overwrites them: routing rule people \(tags\)"):
        apply(SET_UP)

    assert Rule.objects.get().tags == ["edited"]
    assert apply(SET_UP, force=True) == ["changed routing rule people: tags"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            SET_UP.replace("tags:", "tagz:"),
            "projects > support > rules > people: Unknown key 'tagz'. Did you mean 'tags'",
        ),
        (SET_UP.replace("team: hr", "team: hrr"), "There is no team 'hrr'. Did you mean 'hr'"),
        (SET_UP.replace("Lead@", "Lead at "), "not an email address"),
        (SET_UP.replace("yes", "maybe"), "accept_corrections: Input should be a valid boolean"),
        (SET_UP.replace("support", '"${KEBIVO_NOT_SET}"'), "KEBIVO_NOT_SET is not set"),
        (SET_UP + "teams: []", "line 8: the key 'teams' is repeated"),
        (SET_UP + "  - name: support", "'support' is there twice"),
        (SET_UP + "destinations: [{name: d, type: webhook, url: nowhere}]", "destinations > d: It needs a url"),
        (SET_UP + "\tbad", "line 8"),
        (BOMB, "counting its aliases"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(11),
)
def test_a_mistake_gets_one_line_and_changes_nothing(apply, text, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        apply(text)

    assert "\n" not in str(refusal.value)
    assert not Team.objects.exists()


def test_choices_match_in_any_spelling(apply):
    rule = "{name: r, match: ALL, notify: Every report, event_types: Knowledge-Gap, to: d}"
    apply(f"destinations: {{name: d, type: Email, to: a@example.com}}\nprojects: {{name: p, rules: {rule}}}")

    assert Destination.objects.get().type == "email"
    assert Rule.objects.values_list("match", "notify", "event_types").get() == (
        "all",
        "every_report",
        ["knowledge_gap"],
    )


@pytest.mark.parametrize("text", ["", "\n# Nothing yet\n"])
def test_an_empty_file_is_refused(apply, text):
    with pytest.raises(Refusal, match="It is empty"):
        apply(text)

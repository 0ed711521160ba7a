import io
import json

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from feedback.gaps.rules import router_of
from kebivo.core.links import console_path
from kebivo.core.models import Team, User
from kebivo.site.setup_warnings.find import setup_warnings
from knowledge.tasks import refresh_indexes

BASE = {"teams": [{"name": "hr"}], "destinations": [{"name": "mail", "type": "email", "to": "hr@example.com"}]}
IN_IT = {"teams": [{"name": "hr"}, {"name": "it", "members": ["HR@example.com"]}]}
CORRECTIONS = {"name": "put right", "event_types": ["knowledge_correction"], "team": "hr"}
JUDGE = {"name": "kind", "eval_type": "llm_judge", "config": {"rubric": "It is kind."}}


def notes(**keys):
    return {"knowledge_bases": [{"name": "kb", "path": "kb", **keys}]}


def rules(*each, **keys):
    return {"projects": [{"name": "p", "rules": list(each), **keys}]}


def pipeline(**keys):
    return {"projects": [{"name": "p"}], "pipelines": [{"name": "refunds", "project": "p", "team": "hr", **keys}]}


@pytest.fixture
def warned(db, tmp_path):
    (tmp_path / "kb/policies").mkdir(parents=True)

    def apply(setup, *options):
        (tmp_path / "setup.yaml").write_text(json.dumps(BASE | setup))
        call_command("apply", tmp_path / "setup.yaml", *options, stdout=io.StringIO(), stderr=(said := io.StringIO()))
        return said.getvalue().splitlines()

    return apply


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        (notes(path="kbb"), "can't be found"),
        (notes(digest={"at": "00:00"}), "a time but no destination"),
        (notes(digest={"to": "mail"}), "a destination but no time"),
        (notes(owners={"/srv/kb/policies": "hr"}), "whole path"),
        (notes(owners={"policy/": "hr"}), "not among its folders"),
        (notes(ignore=["!"]), "is not valid"),
        (notes(ignore=["!drafts"]), "there is none"),
        (notes() | {"agents": [{"name": "a", "reads": "/srv/kb/policies"}]}, "in Reads is a whole path"),
        (notes() | {"agents": [{"name": "a", "writes": "C:\\kb"}]}, "in Writes is a whole path"),
        (rules({"name": "all", "team": "hr"}, {"name": "leave", "tags": "leave", "team": "hr"}), "never reached"),
        (rules({"name": "leave", "tags": "leave"}), "no team and no destination"),
        (rules(CORRECTIONS), "doesn't accept corrections"),
        (IN_IT | rules({"name": "leave", "team": "hr", "to": "mail"}), "never reaches hr@example.com. Add them"),
        (IN_IT | rules({"name": "leave", "to": "mail"}), "never reaches hr@example.com. Give it"),
        (IN_IT | rules(fallback={"to": "mail"}), "Its fallback: People are mailed only"),
        (IN_IT | pipeline(to="mail"), "never reaches hr@example.com"),
        (pipeline(team=None), "nobody is told"),
        (pipeline(name="sales/quotes"), "A name with /"),
        (pipeline(default_feedback_handler="ai_correction"), "nowhere to run"),
        (pipeline(evals=[JUDGE]), "No model is set up"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_apply_and_the_console_say_the_same(warned, setup, cause, administrator, owner, signed_in):
    Team.objects.all().delete()
    [in_a_dry_run], [line] = warned(setup, "--dry-run"), warned(setup)
    [warning] = setup_warnings()
    own_page, client = console_path(warning.item), signed_in(administrator)

    assert cause in line
    assert line == in_a_dry_run == f"Warning: {warning}"
    for page in ("/admin/", own_page, own_page.rsplit("/", 3)[0] + "/"):
        assert client.get(page).context["warnings"] == [warning]
    assert (
        "does nothing" not in signed_in(owner).get("/admin/").text + signed_in(owner).get("/admin/feedback/eval/").text
    )


def test_sound_set_up_gets_no_warning(warned):
    going_on = {"name": "all", "to": "mail", "continue": True}
    setup = notes(
        owners={"/policies": "hr"}, ignore=["drafts/*", "!drafts/keep.md"], digest={"at": "09:00", "to": "mail"}
    )
    setup |= pipeline() | rules(
        going_on, {"name": "leave", "tags": "leave", "team": "hr"}, {"name": "rest", "team": "hr"}
    )

    assert warned(setup | {"agents": [{"name": "a", "reads": "/policies", "writes": "not/yet"}]}) == []


def test_what_is_right_before_the_notes_are_read_gets_no_warning(warned):
    assert warned(notes(owners={"./POLICIES/": "hr", ".": "hr"}) | rules(CORRECTIONS, accept_corrections=True)) == []


@pytest.mark.parametrize(
    "setup",
    [
        rules({"name": "leave", "team": "hr", "to": "mail"}),
        rules({"name": "all", "to": "mail", "continue": True}, {"name": "rest", "team": "hr"}),
        rules(fallback={"to": "mail"}),
        pipeline(to="mail"),
    ],
)
def test_a_typed_address_of_someone_in_no_team_is_named(warned, setup):
    User.objects.create_user("hr@example.com")

    [line] = warned(setup)

    assert "never reaches hr@example.com, who is in no team" in line


def test_a_typed_address_of_someone_switched_off_is_named(warned):
    User.objects.create_user("hr@example.com", is_active=False)

    [line] = warned(rules({"name": "leave", "team": "hr", "to": "mail"}))

    assert "Destination mail: It never mails hr@example.com, who is switched off" in line


def test_a_note_that_names_an_unknown_owner_is_named(handbook, owner):
    owners = {"a.md": "HR", "b.md": owner.email, "c.md": "payrol", "d.md": "Payrol"}
    handbook.write({path: f"---\nowner: {name}\n---\nText" for path, name in owners.items()}).audit()

    [warning] = setup_warnings()

    assert "“payrol” (c.md and 1 more)" in warning.text
    assert "HR" not in warning.text
    Team.objects.create(name="payrol")
    assert setup_warnings() == []


def test_a_mistyped_folder_owner_and_an_empty_folder_are_noticed_once_the_notes_are_read(handbook, it):
    handbook.set(owners={"Policies": it.pk, "polcies": it.pk})
    refresh_indexes()
    assert [each.text.endswith("has no notes.") for each in setup_warnings()] == [True]
    handbook.write({"policies/a.md": "x"}).audit()

    assert [each.text.partition(" ")[0] for each in setup_warnings()] == ["“polcies”"]


TAGS = st.lists(st.sampled_from("abc"), max_size=2, unique=True)


@given(st.lists(st.tuples(TAGS, st.sampled_from(["any", "all"])), min_size=2, max_size=2), TAGS)
def test_a_rule_is_called_unreachable_exactly_when_no_report_reaches_it(project, hr, specs, default_tags):
    project.rules.all().delete()
    project.default_tags = default_tags[:1]
    project.save()
    for place, (tags, match) in enumerate(specs):
        project.rules.create(name=str(place), position=place, tags=tags, match=match, team=hr)
    router = router_of(project)
    reports = [{*project.default_tags, *tags} for tags in ("", "a", "b", "c", "ab", "ac", "bc", "abc")]
    is_reached = any(router.route(tags, "knowledge_gap").rules[0].name == "1" for tags in reports)

    assert bool(setup_warnings()) != is_reached

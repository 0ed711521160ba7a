from kebivo.core.items import priority
from kebivo.core.items.priority import needs_of
from kebivo.core.models import User
from tests.console.test_lists import many_gaps
from tests.support.audits import FRESH, message


def test_home_says_when_it_shows_only_part(signed_in, owner, handbook, monkeypatch):
    handbook.write({f"{n}.md": f"{FRESH}\n[Gone](gone-{n}.md)\n" for n in range(20)}).audit()
    assert "only the first" not in signed_in(owner).get("/admin/").text
    handbook.write({f"{n}.md": f"{FRESH}\n[Gone](gone-{n}.md)\n" for n in range(20, 33)}).audit()

    page = signed_in(owner).get("/admin/").text

    assert "These are only the first 20." in page
    assert "All findings (33)" in page
    monkeypatch.setattr(priority, "COUNTED", 30)
    assert "All findings (over 30)" in signed_in(owner).get("/admin/").text


def test_a_colleagues_claims_hide_nothing_unclaimed(owner, project, hr):
    colleague = User.objects.create_user("colleague@example.com")
    many_gaps(project, hr, 250, assignee=colleague, occurrence_count=1000)
    many_gaps(project, hr, 18, occurrence_count=1)

    assert [need.item.assignee for need in needs_of(owner)] == [None] * 18 + [colleague] * 2


def test_replies_that_cite_one_missing_note_take_one_row(signed_in, owner, handbook, report):
    replies = [message(f"Reply {'x' * n}: see [[gone]].", session=str(n)) for n in range(30)]
    handbook.write({"here.md": FRESH}).log(*replies, message("See [[also-gone]].")).audit("drift")
    report()

    assert sorted(need.kind for need in needs_of(owner)) == ["finding", "finding", "gap"]
    assert "An agent cited gone, which doesn&#x27;t exist (30 times)" in signed_in(owner).get("/admin/").text

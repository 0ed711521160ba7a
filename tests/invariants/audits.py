"""A handbook and its logs over many audits, against a model that knows what is in every file and who owns it."""

import json
import shutil
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from audit.context import Audit
from audit.models import Finding
from audit.on_request import request_audit, run_requested_audits
from audit.reporting.digest_notice import post_digest
from audit.reporting.lights import current_lights
from audit.running import run_audit
from kebivo.core.models import Agent
from kebivo.lib.errors import Conflict, Refusal
from knowledge.choosing_owners import Choice, choose_owners
from knowledge.editing import save_knowledge_base
from knowledge.models import KnowledgeBase
from tests.support.audits import FRESH, NOW, message
from tests.support.machines import MEMBERS, Company, people, teams

NOTES = ("pay/a.md", "pay/b.md", "kit/c.md", "share/d.md")
LINKS = {"none": "", "beside": "[more](overview.md)", "wiki": "[[gone]]"}
HEADS = {
    "fresh": FRESH,
    "stale": FRESH.replace("2026", "2024"),
    "no date": FRESH.replace("2026-05-20", "soon"),
    "absent": "",
}
FAULT_OF_HEAD = {"stale": "stale_note", "no date": "front_matter_invalid", "absent": "front_matter_missing"}
AGENTS = {"sales": "hr", "helpdesk": "it"}
CHECKS = ("notes", "rules", "drift")
RED = {"front_matter_invalid", "front_matter_missing", "personal_data", "metric_conflict", "broken_citation"}

folders = st.sampled_from(["pay", "kit", "share"])
contents = st.tuples(st.sampled_from(list(HEADS)), st.sampled_from(list(LINKS)))


def faults_of(finding):
    """As the model names them: the code, the note, and for a link the file that is missing."""
    faults = []
    for place in finding.places:
        missing = place.get("target", "")
        if missing == "overview.md":
            missing = f"{Path(place['path']).parent}/overview.md"
        faults.append((finding.code, place["path"], missing))
    return faults


def stale(path):
    return "stale_note", path, ""


def subjects_of(finding):
    return faults_of(finding) if finding.check_name == "notes" else [finding.pk]


class Audits(Company):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.folder, self.logs = self.root / "handbook", self.root / "logs"
        self.folder.mkdir()
        self.logs.mkdir()
        (self.folder / "index.md").write_text(FRESH)
        for name, team in AGENTS.items():
            Agent.objects.create(name=name, team=self.teams[team])
        self.base = KnowledgeBase.objects.create(
            name="handbook", path=str(self.folder), team=self.teams["hr"], activity=[{"path": str(self.logs)}]
        )
        self.now, self.checked_at = NOW, {}
        self.notes, self.owners, self.ignored, self.is_share_mounted = {}, {}, set(), True
        self.open_faults, self.muted, self.handed = set(), set(), {}
        self.accepted, self.confirmed, self.closed_by = {}, {path: [] for path in NOTES}, {}
        # The first is older than a first audit looks, so it must never become a finding.
        self.events = [message("Write to old.leak@gmail.com.", time="2026-01-05T12:00:00Z")]
        self.are_logs_mounted, self.ungraded, self.expected_events = True, Counter(), Counter()

    def teardown(self):
        shutil.rmtree(self.root)
        super().teardown()

    @initialize(written=st.tuples(*[contents] * len(NOTES)))
    def start(self, written):
        self.notes = dict(zip(NOTES, written, strict=True))
        self.leak("sales")
        self.disagree()
        self.audit(CHECKS, 0)

    # The world

    def write_files(self):
        for path, (head, link) in self.notes.items():
            file = self.folder / path
            file.parent.mkdir(exist_ok=True)
            file.write_text(HEADS[head] + LINKS[link])
            if path.startswith("share/") and not self.is_share_mounted:
                file.unlink()
        log = self.logs / "log.jsonl"
        log.write_text("".join(f"{json.dumps(event)}\n" for event in self.events))
        if not self.are_logs_mounted:
            log.unlink()

    @rule(path=st.sampled_from(NOTES), content=contents)
    def edit(self, path, content):
        self.notes[path] = content

    @rule(folder=folders)
    def ignore_or_watch(self, folder):
        self.ignored ^= {folder}
        self.base.ignore = [f"{each}/" for each in sorted(self.ignored)]
        save_knowledge_base(self.base, projects=[])

    @rule()
    def empty_or_fill_the_share(self):
        self.is_share_mounted = not self.is_share_mounted

    @rule(folder=folders, team=teams)
    def change_owner(self, folder, team):
        self.owners[folder] = team
        self.base.owners = {each: self.teams[name].pk for each, name in self.owners.items()}
        save_knowledge_base(self.base, projects=[])

    @rule(folder=folders, team=st.none() | teams, seen=st.none() | teams)
    def choose_in_the_tree(self, folder, team, seen):
        """From a page that showed `seen`, which may be out of date."""
        now, ids = self.owners.get(folder), {name: each.pk for name, each in self.teams.items()}
        try:
            choose_owners(self.base, [Choice(folder, ids.get(team), ids.get(seen))])
        except Conflict:
            assert len({now, seen, team}) == 3
            return
        if team != seen:
            assert now in (seen, team)
            self.owners = {each: name for each, name in {**self.owners, folder: team}.items() if name}
        assert self.base.owners == {each: ids[name] for each, name in self.owners.items()}

    def say(self, text, agent):
        self.events.append(message(text, id=f"m{len(self.events)}", agent=agent, time=self.now.isoformat()))

    @rule(agent=st.sampled_from(list(AGENTS)))
    def leak(self, agent):
        self.say(f"Write to pat.jones{len(self.events)}@gmail.com.", agent)
        self.ungraded["personal_data"] += 1

    def disagree(self):
        self.say("Revenue for April was $10,000, per index.md.", "sales")
        self.say("Revenue for April was $20,000, per index.md.", "helpdesk")
        self.ungraded["metric_conflict"] += 1

    @rule(agent=st.sampled_from(list(AGENTS)))
    def cite_a_missing_note(self, agent):
        for _ in range(2):
            self.say(f"Reply {'x' * len(self.events)}: see [[lost]].", agent)
            self.ungraded["broken_citation"] += 1

    @rule()
    def empty_or_fill_the_logs(self):
        self.are_logs_mounted = not self.are_logs_mounted

    # What the model expects of an audit

    def is_examined(self, path):
        folder = path.partition("/")[0]
        return folder not in self.ignored and (folder != "share" or self.is_share_mounted)

    def is_confirmed(self, path):
        head, link = self.notes[path]
        return HEADS[head] + LINKS[link] in self.confirmed[path]

    def true_faults(self):
        faults = set()
        for path, (head, link) in self.notes.items():
            if head in FAULT_OF_HEAD and not (head == "stale" and self.is_confirmed(path)):
                faults.add((FAULT_OF_HEAD[head], path, ""))
            if link != "none":
                faults.add(("broken_link", path, "gone" if link == "wiki" else f"{Path(path).parent}/overview.md"))
        return faults

    def is_undecided(self, fault):
        code, path, _ = fault
        return code == "stale_note" and self.notes[path][0] in ("no date", "absent") and not self.is_confirmed(path)

    def is_seen_fixed(self, fault):
        code, path, _ = fault
        has_nothing_to_judge = code == "front_matter_invalid" and self.notes[path][0] == "absent"
        is_there = fault in self.true_faults()
        return self.is_examined(path) and not (is_there or self.is_undecided(fault) or has_nothing_to_judge)

    def audited(self, checks, run):
        self.write_files()
        before = {each.pk: faults_of(each) for each in Finding.objects.filter(check_name="notes", status="open")}
        run()
        self.checked_at |= dict.fromkeys(checks, self.now)
        if "notes" in checks:
            standing = self.true_faults() | set(filter(self.is_undecided, self.open_faults))
            for fault in filter(self.is_seen_fixed, self.open_faults):
                self.accepted.pop(fault, None)
            self.open_faults = {fault for fault in standing if self.is_examined(fault[1])}
            self.closed_by = {path: n for path, n in self.closed_by.items() if stale(path) not in self.open_faults}
            # A link that is gone leaves its finding, and the finding's mark with it.
            self.muted = {fault for fault in self.muted if fault in self.open_faults or fault[0] != "broken_link"}
        for check, code in (("rules", "personal_data"), ("drift", "metric_conflict"), ("drift", "broken_citation")):
            if check in checks and self.are_logs_mounted:
                self.expected_events[code] += self.ungraded.pop(code, 0)
        for finding in Finding.objects.filter(pk__in=before).exclude(status="open"):
            assert "notes" in checks
            is_fixed = all(map(self.is_seen_fixed, before[finding.pk]))
            assert (finding.status == "fixed") == is_fixed, f"{before[finding.pk]} closed as {finding.status}"

    @rule(checks=st.sampled_from([CHECKS, CHECKS, ("notes",), ("rules",), ("rules", "drift")]), days=st.integers(0, 1))
    def audit(self, checks, days):
        self.now += timedelta(days=days, minutes=1)
        self.audited(checks, lambda: run_audit(Audit(knowledge_base=self.base, now=self.now, is_dry=False), checks))
        for line in self.base.runs.latest().digest:
            if line["check"] in checks:
                self.check_light(line)

    @rule(who=people)
    def audit_now(self, who):
        runs, user = self.base.runs.count(), self.person(who)
        try:
            assert [request_audit(self.base, by=user) for _ in range(2)] == [True, False]
        except Refusal:
            own = set(user.teams.values_list("name", flat=True))
            assert not user.is_superuser
            assert "hr" not in own
            assert not any(own & self.owners_of(finding) for finding in Finding.objects.all())
            return
        self.now += timedelta(minutes=1)
        self.audited(CHECKS, lambda: run_requested_audits(self.now))
        assert self.base.runs.count() == runs + 1

    @rule()
    def send_digest(self):
        with patch("audit.reporting.digest_notice.announce"):
            lines = post_digest(self.base, now=self.now, key="digest", may_repeat=True)
        for line in lines:
            if line["check"] in CHECKS:
                self.check_light(line, may_be_grey=True)

    # What must hold

    def owners_of(self, finding):
        if self.handed.get(finding.pk):
            return {self.handed[finding.pk]}
        if finding.code == "metric_conflict":
            return set(AGENTS.values())
        if finding.check_name != "notes":
            return {AGENTS[finding.places[0]["agent"]]}
        owners = {self.owners.get(path.partition("/")[0], "hr") for _, path, _ in faults_of(finding)}
        assert len(owners) == 1, f"one finding shows the notes of {owners}"
        return owners

    @invariant()
    def people_see_what_their_teams_own(self):
        owners = {finding.pk: self.owners_of(finding) for finding in Finding.objects.all()}
        for name in MEMBERS:
            user = self.person(name)
            own = set(user.teams.values_list("name", flat=True))
            seen = sorted(Finding.objects.visible_to(user).values_list("pk", flat=True))
            assert seen == sorted(pk for pk, names in owners.items() if names & own), f"{name} of {own}: {owners}"

    @invariant()
    def each_fault_is_open_once_and_keeps_its_mark(self):
        found = []
        for finding in Finding.objects.filter(check_name="notes", status="open"):
            faults = faults_of(finding)
            assert len({missing for _, _, missing in faults}) == 1, f"one finding for {faults}"
            assert finding.is_noise or self.muted.isdisjoint(faults), f"{faults} was marked as noise"
            found += faults
        assert sorted(found) == sorted(self.open_faults)
        events = Finding.objects.exclude(check_name="notes").values_list("code", flat=True)
        assert Counter(events) == +self.expected_events

    @invariant()
    def the_backlog_holds_only_what_was_accepted(self):
        for finding in Finding.objects.filter(status="open", is_in_backlog=True):
            assert self.accepted.keys() >= set(subjects_of(finding))

    @invariant()
    def rows_add_up_to_what_each_person_sees(self):
        for name in ("admin", "hr-lead", "it-lead"):
            seen = Finding.objects.visible_to(self.person(name))
            assert sum(row.repeats for row in seen.with_repeats(list(seen.folded()))) == seen.count()

    def check_light(self, line, *, may_be_grey=False):
        rows = Finding.objects.filter(check_name=line["check"], status="open", is_noise=False, snoozed_until=None)
        codes = set(rows.filter(is_in_backlog=False).values_list("code", flat=True))
        if codes:
            allowed = {"red"} if codes & RED else {"amber"}
        elif line["check"] == "notes":
            allowed = {"green"}
        else:
            allowed = {"green", "amber"}  # amber when no message was new
        if may_be_grey and not codes:
            allowed.add("grey")
        assert line["light"] in allowed, f"{line} with {codes or 'nothing'} open"

    @invariant()
    def lights_show_what_is_open_and_say_when(self):
        for light in current_lights(self.base, now=self.now):
            if light["check"] in CHECKS:
                checked_at = self.checked_at[light["check"]]
                assert light["checked_at"] == checked_at
                self.check_light(light, may_be_grey=self.now - checked_at > timedelta(days=1))
                assert light["light"] != "green" or self.now - checked_at < timedelta(days=2)

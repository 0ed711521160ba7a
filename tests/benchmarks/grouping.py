"""Grouping into gaps and topics with 100,000 gaps present, beside embedding the same questions and nothing else."""

import json
from statistics import median

from tests.benchmarks._filling import TEAMS, databases, fill, in_site
from tests.support.site import Site

MEASURE = """
import json, random, time
import numpy as np
from django.db import transaction
from feedback.gaps.grouping.question_model import question_model
from feedback.gaps.grouping.reports import pending_reports
from feedback.topics.gathering import gather_topics, group_and_gather, projects_to_gather
from kebivo.core.bulk import update_rows
from kebivo.core.llm.embeddings import load_model
from kebivo.nlp.embeddings import packed

model = question_model(load_model(), patience=600)
chance, noise, project = random.Random(1), np.random.default_rng(1), Project.objects.get()
parts = [line.split(",") for line in (
    "How do I,Can I,Who helps me,Is it possible to,What is the way to,Why am I unable to,When should I,Where do I",
    "change,cancel,renew,share,approve,return,order,report,export,move,pay for,replace,check,extend,insure",
    "my laptop,a refund,the invoice,my leave,a licence,the VPN,my pension,a parcel,the contract,my badge,a visa",
    "while abroad,for a client,after the deadline,on my phone,during probation,for my team,with no receipt,online",
    "if my manager is away,when the office is shut,as a contractor,before I move house,if the system is down,",
)]
questions = lambda number: [" ".join(map(chance.choice, parts)).strip() + "?" for _ in range(number)]

# The stored vectors lie around real ones, so that every search finds near neighbours to weigh.
seeds, wordings = questions(300), list(Fingerprint.objects.only("group"))
real, for_search = model.encoder.embed(seeds), model.for_search.embed(seeds)
for n, wording in enumerate(wordings):
    vector = real[n % 300] + noise.normal(0, 0.7 / real.shape[1] ** 0.5, real.shape[1])
    wording.vector, wording.model = packed(vector / np.linalg.norm(vector)), model.name
    wording.search_vector, wording.search_model = packed(for_search[n % 300]), model.for_search.name
    wording.serial, wording.question = n + 1, seeds[n % 300]
with transaction.atomic():
    update_rows(wordings, ["vector", "model", "search_vector", "search_model", "serial", "question"])
    update_rows([GapGroup(pk=each.group_id, question=each.question) for each in wordings], ["question"])
start = time.perf_counter()
gather_topics(project, model)
backlog = time.perf_counter() - start

rounds, seen = [], set()
for size in (10, 300, 300, 300):
    asked = list(set(questions(size)) - seen)
    seen.update(asked)
    Report.objects.bulk_create(Report(project=project, question=question) for question in asked)
    start = time.perf_counter()
    model.encoder.embed(asked)
    middle = time.perf_counter()
    while pending_reports().exists() or projects_to_gather():
        group_and_gather()
    rounds.append((len(asked) / (middle - start), len(asked) / (time.perf_counter() - middle)))
print(json.dumps([rounds[1:], backlog, Topic.objects.filter(size__gt=0).count()]))
"""


def run(scratch):
    for name, on_postgres in databases():
        with Site(scratch / name, on_postgres=on_postgres) as site:
            site.env.pop("KEBIVO_EMBEDDING_MODEL", None)
            site.env.pop("KEBIVO_QUESTION_MODEL", None)
            site.apply(teams=TEAMS, projects=[{"name": "p", "fallback": {"team": "hr"}}])
            fill(site, 100_000, most_asked=1)
            rounds, backlog, topics = json.loads(in_site(site, MEASURE))
        alone, grouped = map(median, zip(*rounds, strict=True))
        yield f"{name}: the 100,000 were gathered in {backlog:.0f} s, into {topics:,} topics"
        yield f"{name}: embedding {alone:,.0f} a second, with topics {grouped:,.0f} ({grouped / alone:.2f} times)"

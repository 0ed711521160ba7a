"""Grouping by meaning with 100,000 groups present, beside embedding the same questions and nothing else."""

import json
from statistics import median

from tests.benchmarks._filling import TEAMS, databases, fill, in_site
from tests.support.site import Site

MEASURE = """
import json, random, time
import numpy as np
from django.db import transaction
from feedback.gaps.grouping.reports import group_pending, pending_reports
from kebivo.core.bulk import update_rows
from kebivo.core.llm.embeddings import load_model
from kebivo.nlp.embeddings import packed

model, chance, noise, project = load_model(), random.Random(1), np.random.default_rng(1), Project.objects.get()
parts = [line.split(",") for line in (
    "How do I,Can I,Who helps me,Is it possible to,What is the way to,Why am I unable to,When should I,Where do I",
    "change,cancel,renew,share,approve,return,order,report,export,move,pay for,replace,check,extend,insure",
    "my laptop,a refund,the invoice,my leave,a licence,the VPN,my pension,a parcel,the contract,my badge,a visa",
    "while abroad,for a client,after the deadline,on my phone,during probation,for my team,with no receipt,online",
    "if my manager is away,when the office is shut,as a contractor,before I move house,if the system is down,",
)]
questions = lambda number: [" ".join(map(chance.choice, parts)).strip() + "?" for _ in range(number)]

# The stored vectors lie around real ones, so that every search finds near neighbours to weigh.
real, wordings = model.embed(seeds := questions(2_000)), list(Fingerprint.objects.only("pk"))
for n, wording in enumerate(wordings):
    vector = real[n % 2_000] + noise.normal(0, 0.035, real.shape[1])
    wording.vector, wording.model = packed(vector / np.linalg.norm(vector)), model.name
    wording.serial, wording.question = n + 1, seeds[n % 2_000]
with transaction.atomic():
    update_rows(wordings, ["vector", "model", "serial", "question"])

rounds, seen = [], set()
for size in (10, 2_000, 2_000, 2_000):
    asked = list(set(questions(size)) - seen)
    seen.update(asked)
    Report.objects.bulk_create(Report(project=project, question=question) for question in asked)
    start = time.perf_counter()
    model.embed(asked)
    middle = time.perf_counter()
    while pending_reports().exists():
        group_pending()
    rounds.append((len(asked) / (middle - start), len(asked) / (time.perf_counter() - middle)))
print(json.dumps(rounds[1:]))
"""


def run(scratch):
    for name, on_postgres in databases():
        with Site(scratch / name, on_postgres=on_postgres) as site:
            site.env.pop("KEBIVO_EMBEDDING_MODEL", None)
            site.apply(teams=TEAMS, projects=[{"name": "p", "fallback": {"team": "hr"}}])
            fill(site, 100_000)
            alone, grouped = map(median, zip(*json.loads(in_site(site, MEASURE)), strict=True))
        yield f"{name}: embedding {alone:,.0f} a second, grouping {grouped:,.0f} ({grouped / alone:.2f} times)"

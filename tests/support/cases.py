"""The labelled cases in tests/cases."""

import json

from tests.support.site import ROOT


def cases(name):
    files = sorted((ROOT / "tests/cases").glob(f"{name}*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]

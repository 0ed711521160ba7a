import subprocess
import sys
from pathlib import Path

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_the_api_keeps_to_its_own_schema(site):
    site.serve("--demo", "--no-worker", KEBIVO_RATE_LIMIT="0")
    token = site.token(
        "demo",
        "feedback:gap",
        "feedback:correction",
        "gaps:read",
        "runs:write",
        "reviews:read",
        "reviews:write",
        "activity:write",
    )
    record, run = site.python("r = Rejection.objects.proposals().first(); print(r.pk, r.run.run_id)").split()
    # Real ids, so that the inputs get past "not found".
    site.write(
        "schemathesis.toml",
        f'[parameters]\n"path.record_id" = "{record}"\n"path.run_id" = "{run}"\n"path.pipeline" = "refund-reply"\n',
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/v1/schema", "--checks", CHECKS]
    command += ["--header", f"Authorization: Bearer {token}", "--seed", "1", "--suppress-health-check", "all"]

    # Schemathesis breaks its own schemas when it fuzzes for invalid input, so that is left to its coverage phase.
    for phase in (["--phases", "coverage"], ["--phases", "fuzzing", "--mode", "positive", "--max-examples", "25"]):
        done = subprocess.run([*command, *phase], cwd=site.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[:8000] + site.log[-3000:]
    assert "failed with" not in site.log

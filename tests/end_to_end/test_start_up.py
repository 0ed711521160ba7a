"""What a command loads, since loading is most of a small audit's time."""

SLOW_LIBRARIES = {"numpy", "onnxruntime", "pydantic", "requests", "rest_framework.views", "mcp", "lxml", "re2"}


def loaded_by(site, *command):
    env = {**site.env, "KEBIVO_EMBEDDING_MODEL": "off", "PYTHONPROFILEIMPORTTIME": "1"}
    return {line.rpartition("|")[2].strip() for line in site.run(*command, env=env).stderr.splitlines()}


def test_commands_load_only_what_they_use(site):
    site.write("kb/leave.md", "---\nversion: 1\nstatus: active\nupdated: 2020-01-01\n---\nSee [pay](pay.md).")
    site.apply(projects=[{"name": "helpdesk"}], knowledge_bases=[{"name": "kb", "path": "kb"}])

    audit = loaded_by(site, "audit_kb", "--only", "notes")
    token = loaded_by(site, "create_token", "helpdesk", "--scope=feedback:gap")

    assert "pyromark" in audit
    assert not audit & SLOW_LIBRARIES
    assert not token & {*SLOW_LIBRARIES, "pyromark", "rapidfuzz", "yaml"}

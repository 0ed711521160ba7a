"""The routes that pipelines and reviewers' tools call. A token reaches only its own project's rows."""

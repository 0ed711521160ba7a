"""Runs the benchmarks that are named, or all: python -m tests.benchmarks [NAME…]

Each is a module of this folder with `run(scratch_folder)`, which yields the lines to print.
"""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

known = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"No benchmark is called {unknown.pop()}. There are: {', '.join(known)}.")
for name in sys.argv[1:] or known:
    print(name)
    with tempfile.TemporaryDirectory() as scratch:
        for line in importlib.import_module(f"tests.benchmarks.{name}").run(Path(scratch)):
            print(f"  {line}", flush=True)

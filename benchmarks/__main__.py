"""Runs each module's `measure()`, or those named: python -m benchmarks [NAME...]"""

import pkgutil
import sys
from importlib import import_module

import benchmarks

names = sys.argv[1:] or [
    module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"
]
print("| work | median (range) | baseline | ratio | target |\n|---|---|---|---|---|", flush=True)
for name in names:
    module = import_module(f"benchmarks.{name}")
    if sys.argv[1:] or hasattr(module, "measure"):
        for row in module.measure():
            print(row, flush=True)

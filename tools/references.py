"""Write the reference tables in `tests/references`, from mpmath.

Usage: python tools/references.py [TABLE OR FAMILY ...]        Needs: mpmath, scipy

The families are the modules of `tools/tables`, where `table.py` describes the format.
"""

import importlib
import sys
from multiprocessing import Pool

import exact

ELEMENTWISE = ["incomplete", "gamma", "bessel", "cylinder", "airy", "error", "integrals", "confluent"]
ELEMENTWISE += ["hypergeometric", "polynomials", "complex", "log_space"]
NAMES = [*ELEMENTWISE, "distributions", "divergences", "kl", "losses", "reductions", "trigonometry"]
NAMES += ["weights"]
FAMILIES = {name: importlib.import_module(f"tables.{name}").TABLES for name in NAMES}
TABLES = {name: table for family in FAMILIES.values() for name, table in family.items()}


def write(name: str) -> None:
    TABLES[name].write(name)
    print(name, flush=True)


if __name__ == "__main__":
    exact.check_closed_forms()
    wanted = [name for given in sys.argv[1:] or NAMES for name in FAMILIES.get(given, [given])]
    with Pool() as pool:
        pool.map(write, wanted, chunksize=1)

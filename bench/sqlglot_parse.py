"""Parses the tables and DML of a JSON file with sqlglot, and prints how long that took, without start-up or reading."""

import json
import sys
import time

import sqlglot
from sqlglot import exp, tokens

with open(sys.argv[1], encoding="utf-8") as file:
    estate = json.load(file)

start = time.perf_counter()
for sql in estate["tables"] + estate["dml"]:
    # A Command is a statement that sqlglot only passed over.
    if isinstance(sqlglot.parse_one(sql, read="snowflake"), exp.Command):
        sys.exit(f"sqlglot did not parse: {sql}")
seconds = time.perf_counter() - start

tokenizer = "Rust" if getattr(tokens, "USE_RS_TOKENIZER", False) else "Python"
print(json.dumps({"seconds": seconds, "name": f"sqlglot {sqlglot.__version__} with its {tokenizer} tokenizer"}))

#!/usr/bin/env python3
"""Hands the jobs of LLVM's distributed ThinLTO to GNU parallel.

lld calls this with each --thinlto-distributor-arg, which go on to parallel, and then a JSON file of jobs.
The workers must see the build folder and the compiler under the same paths.
"""

import json
import os
import shlex
import subprocess
import sys


def main() -> int:
    *options, path = sys.argv[1:]
    with open(path, encoding="utf-8") as file:
        plan = json.load(file)
    commands = [shlex.join(plan["common"]["args"] + job["args"]) for job in plan["jobs"]]
    # A job that has failed goes to another worker.
    engine = ["parallel", "--will-cite", "--null", "--retries", "3", "--workdir", os.getcwd(), *options]
    return subprocess.run(engine, input="\0".join(commands), encoding="utf-8", check=False).returncode


if __name__ == "__main__":
    sys.exit(main())

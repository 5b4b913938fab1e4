"""Usage: steps.py ACTION.yml NAME=VALUE...

Runs a composite action's steps as GitHub's runner would, with those inputs. GITHUB_ACTION_PATH, RUNNER_TEMP and
GITHUB_STEP_SUMMARY come from the environment. The action's outputs are printed, and the status is the failing step's.
"""
import os
import re
import subprocess
import sys
import tempfile

import yaml

with open(sys.argv[1], encoding="utf-8") as file:
    action = yaml.safe_load(file)
context = {f"inputs.{name}": value["default"] for name, value in action["inputs"].items()}
context.update((f"inputs.{word.split('=')[0]}", word.split("=", 1)[1]) for word in sys.argv[2:])


def expand(text):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)


status = 0
for step in action["runs"]["steps"]:
    assert step["shell"] == "bash" and "${{" not in step["run"], "an expression in a script could inject code"
    with tempfile.NamedTemporaryFile("r") as outputs:
        variables = {name: expand(value) for name, value in step.get("env", {}).items()}
        status = subprocess.call(["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                                 env={**os.environ, **variables, "GITHUB_OUTPUT": outputs.name})
        for name, value in (line.rstrip("\n").split("=", 1) for line in outputs):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    if status:
        break
for name, output in action["outputs"].items():
    print(f"{name}={expand(output['value'])}")
sys.exit(status)

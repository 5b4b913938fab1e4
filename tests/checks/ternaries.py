"""Usage: ternaries.py FILE...

Lists each ?: that is written inside another's condition or branch. It reads the text rather than the syntax tree, so
what a macro such as MIN expands to does not count, and code for other architectures does.
"""
import dataclasses
import re
import sys

TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|<<=|>>=|[=!<>]=|\\\n|\n|\S""")
ASSIGNMENTS = ("=", "<<=", ">>=")  # += and the like end in the token =


@dataclasses.dataclass
class Level:
    """What has been seen inside one pair of brackets."""
    in_branch: bool = False  # the current expression has had its ?
    in_condition: bool = False  # the current expression has a ternary in brackets, which a ? would make nested
    anywhere: bool = False


def nested_lines(text):
    levels, line, previous, in_directive = [Level()], 1, "", False
    for token in TOKEN.findall(text):
        line += token.count("\n")
        level = levels[-1]
        if token == "?":
            if level.in_condition or any(outer.in_branch for outer in levels):
                yield line
            level.in_branch = level.anywhere = True
        elif token in ("(", "[", "{"):
            levels.append(Level())
        elif token in (")", "]", "}") and len(levels) > 1:
            levels.pop()
            levels[-1].anywhere |= level.anywhere
            levels[-1].in_condition |= level.anywhere and token != "}"
        elif token in (",", ";") or (token == "\n" and in_directive):
            level.in_branch = level.in_condition = False
        elif token in ASSIGNMENTS or (previous == ")" and token.isidentifier()):  # the latter follows if (...)
            level.in_condition = False
        in_directive = token == "#" or (in_directive and token != "\n")
        if token != "\n":
            previous = token


found = False
for path in sys.argv[1:]:
    with open(path, encoding="utf-8") as source:
        for number in sorted(set(nested_lines(source.read()))):
            print(f"{path}:{number}: nested ternary; use if")
            found = True
sys.exit(found)

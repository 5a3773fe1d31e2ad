"""ge-opt's work as a library user does it: python_api.py INPUT PASS,PASS OUTPUT"""

import sys

from xdsl.context import Context

from xdsl_ge.formats import load, save
from xdsl_ge.transforms import get_pass


def main(source: str, passes: str, target: str) -> None:
    module, context = load(source), Context()
    for name in passes.split(","):
        get_pass(name)().apply(context, module)
    module.verify()
    save(module, target)


if __name__ == "__main__":
    main(*sys.argv[1:])

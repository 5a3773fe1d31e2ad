"""A pass of 500 rules, for `ge-opt --load many_rules.py --many-rules`.

Each joins two unary ops in a row and a third, and one of them matches the chain of shapes.py.
"""

from itertools import islice, product

from xdsl_ge.dialects import ops
from xdsl_ge.transforms.rules import RulePass, rule

_COUNT = 500
_UNARY = (ops.Neg, ops.Identity, ops.Relu, ops.Abs, ops.Exp, ops.Tanh, ops.Sigmoid, ops.Floor)


def _rule_for(first, second, third):
    """It leaves out the Identity between two ops, and declines any other match."""

    def join(x):
        yield third(second(first(x)))
        return third(first(x)) if second is ops.Identity and first is not third else None

    return rule(join)


class ManyRules(RulePass):
    name = "many-rules"
    rules = tuple(_rule_for(*three) for three in islice(product(_UNARY, repeat=3), _COUNT))

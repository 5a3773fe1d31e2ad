"""The chip that a module is meant for. Passes ask it one thing: has this op a kernel?"""

from .target import SOC, Support, Target, set_target, target_of

__all__ = ["SOC", "Support", "Target", "set_target", "target_of"]

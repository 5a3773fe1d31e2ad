"""The three kinds of pass in `ge.passes`, and their registry."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum
from functools import lru_cache
from inspect import signature
from typing import Any, NamedTuple, cast

from .builder import GraphBuilder, TensorHolder
from .graph import Graph
from .matching import Pattern, PatternMatcherConfig, match_at
from .replacing import Region, replace, would_make_cycle
from .values import StandIn

_MAX_REWRITES_PER_NODE = 20


class PassStage(str, Enum):  # noqa: UP042
    BEFORE_INFER_SHAPE = "BeforeInferShape"
    AFTER_INFER_SHAPE = "AfterInferShape"
    AFTER_BUILTIN_FUSION_PASS = "AfterBuiltinFusionPass"
    AFTER_ORIGIN_GRAPH_OPTIMIZE = "AfterOriginGraphOptimize"


class PassContext(StandIn):
    def __init__(self, name: str = "", soc: str | None = None) -> None:
        self._name, self._message, self._soc = name, "", soc

    def get_pass_name(self) -> str:
        return self._name

    def set_pass_name(self, name: str) -> None:
        self._name = name

    def get_error_message(self) -> str:
        return self._message

    def set_error_message(self, message: str) -> None:
        self._message = message

    def get_option_value(self, key: str) -> str:
        if key != "ge.socVersion" or self._soc is None:
            raise RuntimeError(f"the option {key} is not set")
        return self._soc


class PatternInputs(StandIn):
    """Asking for an input makes it, and those before it."""

    def __init__(self, builder: GraphBuilder) -> None:
        self._builder, self._made = builder, list[TensorHolder]()

    def __getitem__(self, index: int | slice) -> Any:
        count = index + 1 if isinstance(index, int) else index.stop
        if count is None or count < isinstance(index, int):
            raise ValueError("the number of inputs is open, so count from the front: inputs[:3]")
        self._made += self._builder.create_inputs(count - len(self._made), len(self._made))
        return self._made[index]

    def __iter__(self) -> Any:
        raise TypeError("the number of inputs is open, so say how many: inputs[:3]")

    def created(self) -> list[TensorHolder]:
        return list(self._made)


def pattern(method: Any) -> Any:
    method.is_pattern = True
    return method


def create_replacement(graph: Graph) -> Graph:
    return graph


def _listed(result: Any) -> list[Any]:
    return list(cast(Any, result)) if isinstance(result, list | tuple) else [result]


@lru_cache(maxsize=4)
def _parameters(hook: Callable[..., Any]) -> list[str]:
    return list(signature(hook).parameters)


def _asked(hook: Callable[..., Any], subject: Any, context: PassContext) -> Any:
    """A hook takes the context only if it wants it."""
    return hook(*(subject, context)[: len(_parameters(hook))])


class FusionBasePass:
    def run(self, graph: Graph, context: PassContext) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a method run")


class _ReplacingPass(FusionBasePass):
    def __init_subclass__(cls) -> None:
        if "run" in vars(cls) and cls.__module__ != __name__:
            raise TypeError(f"GE never calls the run of {cls.__name__}; write a replacement")

    def meet_requirements(self, subject: Any, context: Any = None) -> bool:
        return True

    def replacement(self, subject: Any, context: Any = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a method replacement")


class DecomposePass(_ReplacingPass):
    op_types: Any = None

    def run(self, graph: Graph, context: PassContext) -> None:
        for node in [node for node in graph.nodes if node.type in self.op_types]:
            if _asked(self.meet_requirements, node, context):
                replace(Region.of(node), _asked(self.replacement, node, context))


class PatternFusionPass(_ReplacingPass):
    matcher_config: PatternMatcherConfig | None = None

    def __init__(self, matcher_config: PatternMatcherConfig | None = None) -> None:
        self.matcher_config = matcher_config

    def patterns(self) -> Iterable[Pattern | Graph]:
        """Those of the `@pattern` methods, which capture their inputs and then their outputs."""
        for owner in type(self).__mro__:
            if methods := [each for each in vars(owner).values() if hasattr(each, "is_pattern")]:
                return [self._pattern_of(method) for method in methods]
        raise NotImplementedError(f"{type(self).__name__} needs patterns or a @pattern method")

    def _pattern_of(self, method: Any) -> Pattern | Graph:
        builder = GraphBuilder(f"{type(self).__name__}_{method.__name__}_pattern")
        result = method(self, inputs := PatternInputs(builder))
        if isinstance(result, Pattern | Graph):
            return result
        made = Pattern(builder.build_and_reset(_listed(result)))
        for each in (*inputs.created(), *_listed(result)):
            made.capture_tensor(each)
        return made

    def _replacement_of(self, match: Any, context: PassContext) -> Any:
        first, *others = _parameters(self.replacement)
        if first != "inputs":
            return _asked(self.replacement, match, context)
        builder = GraphBuilder(f"{type(self).__name__}_replacement")
        arguments = [context if name == "context" else match for name in others]
        result = self.replacement(PatternInputs(builder), *arguments)
        return result if isinstance(result, Graph) else builder.build_and_reset(_listed(result))

    def run(self, graph: Graph, context: PassContext) -> None:
        """One pattern after the other. What a replacement adds is matched too."""
        config = self.matcher_config or PatternMatcherConfig()
        for each in patterns_of(self):
            pending, allowed = list(graph.nodes), _MAX_REWRITES_PER_NODE * len(graph.nodes)
            for node in pending:
                match = match_at(node, each, config) if node in graph.nodes else None
                if match is None or not _asked(self.meet_requirements, match, context):
                    continue
                if would_make_cycle((region := match.region()).nodes()):
                    continue
                if (allowed := allowed - 1) < 0:
                    raise RuntimeError("the pattern matches its own replacement without end")
                pending += replace(region, self._replacement_of(match, context))


def patterns_of(fusion: PatternFusionPass) -> list[Pattern]:
    patterns = [Pattern(each) if isinstance(each, Graph) else each for each in fusion.patterns()]
    for each in patterns:
        each.expect_matchable()
    return patterns


class Registration(NamedTuple):
    pass_name: str
    stage: PassStage
    cls: type[FusionBasePass]


REGISTERED: list[Registration] = []


def register_fusion_pass(*, name: str, stage: PassStage, kind: str | None = None) -> Any:
    def register(cls: Any) -> Any:
        if not issubclass(cls, FusionBasePass):
            raise TypeError(f"{cls.__name__} must derive from FusionBasePass")
        REGISTERED.append(Registration(name, PassStage(stage), cls))
        return cls

    return register


def register_decompose_pass(*, name: str, stage: PassStage, op_types: Iterable[str]) -> Any:
    def register(cls: Any) -> Any:
        cls.op_types = list(op_types)
        if not issubclass(cls, DecomposePass) or isinstance(op_types, str) or not cls.op_types:
            raise TypeError(f"{name} must be a DecomposePass, with a list of op_types")
        return register_fusion_pass(name=name, stage=stage)(cls)

    return register

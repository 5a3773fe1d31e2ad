"""What a definition says of its op, beside its ports and its meaning."""

from enum import Enum, auto

from ..dtypes import COMPLEX, DType


class Trait(Enum):
    """A promise about what an op computes. It holds only for a node that fits the definition."""

    PURE = auto()
    """Its outputs depend on its inputs and attributes alone, and nothing else happens."""
    ELEMENTWISE = auto()
    """Each output element depends on the same element of the broadcast inputs, and no other."""
    COMMUTATIVE = auto()
    """Its two inputs can change places."""
    AFFINE = auto()
    """Unless it trains, it scales and shifts its first input by amounts not computed from it."""
    CLAMPS = auto()
    """It raises or lowers its first input to limits not computed from it."""
    MOVES_DATA = auto()
    """It does no arithmetic: each output element is a copy of an input element, or a zero."""
    ONLY_RESHAPES = auto()
    """Its output has the elements of its first input, in the same order."""
    ONLY_BROADCASTS = auto()
    """Its output is its first input, broadcast."""
    IDENTITY = auto()
    """Each output is the input in the same place."""
    READS_ONLY_SHAPES = auto()
    """Its outputs do not depend on the elements of its inputs."""
    IGNORES_LAYOUT = auto()
    """It works on tensors as they are stored, even in a packed layout."""
    MAY_WIDEN = auto()
    """Its result may be declared with a wider float type, in which it then computes."""
    KEEPS_FINITE = auto()
    """Finite inputs give finite outputs."""
    LEAVES_FINITE_PADDING = auto()
    """The device kernel leaves no inf or NaN in the padding of a packed output."""
    BROADCASTS_ON_CHIP = auto()
    """Its device kernel is known to broadcast too. Others may need operands of one shape."""
    ABSORBS_ZERO = auto()
    """If one input is zero and the others are finite, the output is zero."""
    SKIPS_ZERO = auto()
    """If one of its two inputs is zero, the output is the other, or its negative."""
    PARTIAL_ON_INTEGERS = auto()
    """A chip may stop on some integers, such as a divisor of 0. For primitives only."""
    WRITES_LINEARLY = auto()
    """Given a converted value, it does to the converted variable what it did to the plain one."""
    ADAPTS = auto()
    """GE puts it on an edge whose two ends differ in element type or in shape."""
    ONLY_ROUTES = auto()
    """It is not pure, but nothing is lost if it does not run and nothing uses it."""
    MAKES_RESOURCE = auto()
    """All that it does is give the handle of a stack or of a resource variable."""
    READS_RESOURCE = auto()
    """It reads the variable behind a handle, and leaves it as it is."""

    __hash__ = object.__hash__  # Enum hashes its name, in Python.


IMPLIED = {
    Trait.IDENTITY: (Trait.ONLY_RESHAPES, Trait.IGNORES_LAYOUT),
    Trait.ONLY_RESHAPES: (Trait.MOVES_DATA,),
    Trait.ONLY_BROADCASTS: (Trait.MOVES_DATA,),
}
"""Traits that bring others with them. Each stands before those that it implies."""

VOID_FOR = {
    Trait.COMMUTATIVE: frozenset({DType.STRING, DType.UNDEFINED}),
    Trait.KEEPS_FINITE: COMPLEX | {DType.UNDEFINED},
}
"""The result types for which a trait does not hold: Add joins strings, and `sin(1000j)` is inf."""


class Indexing(Enum):
    """What the indices of an op point into. Unless said otherwise, they are its second input."""

    ONE_AXIS = auto()
    """The axis of the first input that the op names, or else axis 0."""
    CLASSES = auto()
    """Axis 1 of the first input."""
    LEADING_AXES = auto()
    """Several axes of the first input."""
    SEGMENTS = auto()
    """The rows of the result, whose number is the last input."""
    RESULT = auto()
    """The first input points into the result, whose shape is the last input."""


class Role(Enum):
    """An op's place in the structure of a graph. Any node of the type has it, fitting or not."""

    CONSTANT = auto()
    FILE_CONSTANT = auto()
    INPUT = auto()
    WRITABLE_INPUT = auto()
    OUTPUT = auto()
    VARIABLE = auto()
    SWITCH = auto()
    MERGE = auto()
    ENTER = auto()
    EXIT = auto()
    NEXT_ITERATION = auto()
    LOOP_CONDITION = auto()
    IF = auto()
    CASE = auto()
    WHILE = auto()
    FOR = auto()
    CALL = auto()
    STACK = auto()
    TRIGGER = auto()
    """It runs even if its control inputs are dead."""
    NO_OP = auto()
    """It computes nothing, and only gives order or serves the chip's runtime."""

    __hash__ = object.__hash__


INPUTS = frozenset({Role.INPUT, Role.WRITABLE_INPUT})
CONSTANTS = frozenset({Role.CONSTANT, Role.FILE_CONSTANT})
VARIABLES = frozenset({Role.VARIABLE, Role.WRITABLE_INPUT})
BRANCHES = frozenset({Role.IF, Role.CASE})
"""They run one of their subgraphs, which their first input picks."""
FRAME_CHANGES = frozenset({Role.ENTER, Role.EXIT, Role.NEXT_ITERATION})
FORWARDERS = FRAME_CHANGES | {Role.LOOP_CONDITION}
"""Their one output is their one input."""
DATAFLOW_CONTROL = FORWARDERS | {Role.SWITCH, Role.MERGE}
"""They decide where and how often other nodes run."""

CANONICAL_OPS = frozenset({"Attention", "RotaryEmbedding"})
"""Composites that are none of GE's ops. A chip gets its own op, and else a GE file the body."""

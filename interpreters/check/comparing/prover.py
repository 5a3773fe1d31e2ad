"""Show that a term of one graph equals a term of the other.

Terms with the same head are equal if their arguments are, and so are elementwise ops that run in
different layouts. Any others are left to the sampler.
"""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import cast

from ...kernels import user_kernel
from ...runtime.arrays import Array, to_dense
from ..findings import Finding, unlike
from ..heads import AllOf, Constant, Move, Op
from ..terms import Term, Terms
from ..trace import Read, Result
from .equalities import Equalities, Proof, Question, have_one_head
from .moves import operands_if_moved_alike
from .pairing import Pairing
from .sampler import Options, Sampler


@dataclass
class _Attempt:
    question: Question
    proof: Proof
    is_mutual: bool
    """False once it rests on a read that is ordered more than it was, which holds one way only."""


class Prover:
    def __init__(self, pairing: Pairing, equal: Equalities, terms: Terms, options: Options) -> None:
        self._pairing, self._equal, self._terms = pairing, equal, terms
        self._tolerance, self._on_step = options
        self._sampler = Sampler(equal, pairing.paired, options)
        self._answers: dict[Question, Finding | None] = {}
        self._join_equal_reads()

    def prove(self, first: Term, second: Term, may_sample: bool = True) -> Finding | None:
        """Why the two are not equal, or None if they are."""
        return self._answer((first, second, may_sample))

    def prove_by_samples(self, first: Term, second: Term) -> Finding | None:
        """Without a look at their arguments."""
        return self._result_of(self._unlike_heads(first, second, is_cut=True))

    def is_near(self, first: Term, second: Term) -> bool:
        """Whether the two are one op, on equal operands or in two layouts."""
        if have_one_head(first, second) and all(
            map(self._equal.are_equal, first.args, second.args)
        ):
            return True
        return operands_if_moved_alike(first, second, self._terms) is not None

    def fixed_value(self, code: Term) -> Array | None:
        """The value that some shape code has at all sizes, if it has one."""
        seen = next(filter(None, (run.before.get(code) for run in self._equal.runs.usual)), None)
        if seen is None or code.type is None or not seen.is_whole:
            return None
        value = to_dense(seen.filled(), code.type.replace(seen.shape))
        proof = self._sampler.compare(code, self._terms.constant(value, code.origin))
        return None if self._result_of(proof) else seen.filled()

    def _result_of(self, proof: Proof) -> Finding | None:
        try:
            question = next(proof)
            while True:
                question = proof.send(self._answer(question))
        except StopIteration as done:
            return done.value

    @contextmanager
    def seeking_cuts(self) -> Generator[None]:
        """Afterwards, a proof from the inputs may succeed where a local one has not."""
        sampler = self._sampler
        sampler.seeks_cuts = True
        yield
        sampler.seeks_cuts = False
        if sampler.was_cut_short:
            self._answers = {asked: None for asked, found in self._answers.items() if not found}
            sampler.final = {term: found for term, found in sampler.final.items() if term.source}

    def _join_equal_reads(self) -> None:
        """Reads between the same writes are equal. With no writes, they give the first value."""
        first_of: dict[object, Term] = {}
        for trace, order in zip(self._pairing.traces, self._pairing.orders, strict=True):
            for term in trace.reads:
                read = cast(Read, term.head)
                key = term.args, order.writers(read.storage), order.around(read), order.loops(read)
                self._equal.join(
                    first_of.setdefault(key, term) if read.storage.writers else term.args[0], term
                )

    def _answer(self, question: Question) -> Finding | None:
        """Runs proofs that ask further questions, on a stack of its own."""
        if self._are_joined(question):
            return None
        stack = [] if question in self._answers else [self._attempt(question)]
        answer: Finding | None = None
        while stack:
            attempt = stack[-1]
            try:
                asked = attempt.proof.send(answer)
            except StopIteration as done:
                asked = stack.pop().question
                self._answers[asked] = done.value
                if done.value is None and attempt.is_mutual:
                    self._equal.join(asked[0], asked[1])
            if self._are_joined(asked):
                answer = None
            elif asked not in self._answers:
                answer = None
                stack.append(self._attempt(asked))
            elif (answer := self._answers[asked]) is None and stack:
                stack[-1].is_mutual = False
        return self._answers[question]

    def _are_joined(self, question: Question) -> bool:
        return self._equal.are_equal(question[0], question[1])

    def _attempt(self, question: Question) -> _Attempt:
        self._on_step()
        return _Attempt(question, self._proof(*question), not isinstance(question[0].head, Read))

    def _proof(self, first: Term, second: Term, may_sample: bool) -> Proof:
        if first in self._equal.taken:
            return (yield self._equal.taken[first], second, may_sample)
        one, other = first.head, second.head
        sort = type(one) if type(one) is type(other) else None
        is_computable = first.source is not None or second.source is not None
        if isinstance(one, Read) and isinstance(other, Read):
            return self._reads(one, other) or (yield first.args[0], second.args[0], True)
        if sort is AllOf:
            return (yield from self._conditions(first, second))
        if (
            isinstance(one, Result)
            and isinstance(other, Result)
            and self._pairing.matched.get(one.event) is other.event
        ):
            return None if one.index == other.index else unlike(first, second)
        is_alike = have_one_head(first, second) and len(first.args) == len(second.args)
        pairs = operands_if_moved_alike(first, second, self._terms)
        is_moved = pairs is not None and (not is_alike or sort is Move)
        if not is_moved:
            pairs = [*zip(first.args, second.args, strict=True)] if is_alike else None
        if pairs is None and self._tolerance and not may_sample:
            return unlike(first, second)  # A tolerance holds for results, and not for each step.
        if pairs is None:
            finding = yield from self._unlike_heads(first, second, is_cut=not may_sample)
        else:
            finding = None
            for pair in pairs:
                finding = finding or (yield (*pair, not is_computable))
            if finding is not None and is_computable and may_sample and not finding.is_final:
                sampled = yield from self._sampler.compare(first, second)
                keeps = sampled and finding.is_certain == sampled.is_certain and not is_moved
                return finding._replace(inputs=sampled.inputs) if sampled and keeps else sampled
        if finding is not None and sort is Op and not is_computable:
            is_one_node = first.origin == second.origin
            if is_one_node and not (
                self._equal.is_in_both(first) or self._equal.is_in_both(second)
            ):
                finding = finding if finding.is_final else finding._replace(is_final=True)
                self._sampler.final[second] = finding
        return finding

    def _unlike_heads(self, first: Term, second: Term, is_cut: bool) -> Proof:
        if first.source is second.source is None or first.type is None or second.type is None:
            return unlike(first, second)
        is_one_op = self._is_one_op(first, second)
        is_one_node = is_one_op and first.origin == second.origin
        if is_one_node and first.signature.logical != second.signature.logical:
            return unlike(first, second)  # NumPy's kernels see only what is stored.
        finding = yield from self._sampler.compare(first, second, is_cut)
        if self._tolerance:
            return finding
        if finding is None and type(first.head) is type(second.head) is Constant:
            return unlike(first, second)
        if finding is None and is_one_op and (key := _ignored_attribute(first, second)):
            text = f"{second.origin}: its attribute {key} differs, which NumPy's kernel may ignore"
            finding = self._sampler.final[second] = Finding(False, text, is_final=True)
        return finding

    def _is_one_op(self, first: Term, second: Term) -> bool:
        """Whether both are one type of op on the same inputs."""
        if not (isinstance(first.head, Op) and isinstance(second.head, Op)):
            return False
        one, other = first.signature, second.signature
        ours, theirs = ([*map(self._equal.find, term.args)] for term in (first, second))
        is_one_op = (one.kind, one.ports, first.head.index) == (
            other.kind,
            other.ports,
            second.head.index,
        )
        return is_one_op and ours == theirs

    def _reads(self, read: Read, other: Read) -> Finding | None:
        """A read may be ordered against more writes than it was, but not against fewer."""
        before, after = self._pairing.orders
        label = read.storage.label
        if before.writers(read.storage) != after.writers(other.storage):
            return Finding(True, f"{read.where} reads {other.storage.label}, and not {label}")
        if before.loops(read) != after.loops(other):
            return Finding(True, f"{read.where}: a loop writes {label}, and the read has moved")
        sides = zip(before.around(read), after.around(other), ("after", "before"), strict=True)
        for was, now, side in sides:
            if lost := was.lost_in(now):
                write = self._pairing.numbered[lost.bit_length() - 1].where
                return Finding(True, f"{read.where} no longer reads {label} {side} {write}")
        return None

    def _conditions(self, first: Term, second: Term) -> Proof:
        common = set(first.args) & set(second.args)
        held, doubt = set(common), None
        for pair in product(*([t for t in g.args if t not in common] for g in (first, second))):
            if pair[0].head == pair[1].head:
                if (finding := (yield pair[0], pair[1], True)) is None:
                    held.update(pair)
                elif not finding.is_certain:
                    doubt = finding
        leaders = set(map(self._equal.find, held))
        for conditions, verb in ((first, "no longer"), (second, "now")):
            for condition in conditions.args:
                if self._equal.find(condition) not in leaders:
                    text = f"whether it runs {verb} depends on {condition.origin}"
                    return doubt or Finding(True, text)
        return None


def _ignored_attribute(first: Term, second: Term) -> str | None:
    """One that differs, and that the op's definition does not compute with."""
    ours, theirs = (dict(op.signature.attributes) for op in (first, second))
    used = first.fit.attributes if first.fit and not user_kernel(first.kind) else ()
    keys = sorted((ours.keys() | theirs.keys()) - {*used})
    return next((key for key in keys if ours.get(key) != theirs.get(key)), None)

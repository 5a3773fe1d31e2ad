"""The cache that goes by the identity of its arguments."""

from xdsl_ge.dialects.support.identity_cache import cached_by_identity


def test_only_the_same_objects_share_a_result():
    copy = cached_by_identity(list)
    items = [1, 2]
    assert copy(items) is copy(items)
    assert copy([1, 2]) is not copy(items)


def test_an_id_that_python_reuses_gives_no_stale_result():
    first = cached_by_identity(lambda items: items[0])
    count = 100_000  # More than it holds.
    assert [first([number]) for number in range(count)] == list(range(count))

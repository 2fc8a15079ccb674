from tests.compatibility import surface


def test_nothing_public_is_lost_and_nothing_becomes_public_by_accident():
    current, pinned = surface.current(), surface.pinned()
    assert sorted(pinned - current) == [], "programs that use these would break"
    assert sorted(current - pinned) == [], "make these private, or run: python -m tests.compatibility.surface"

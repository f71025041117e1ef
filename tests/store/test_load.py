import pytest

from runreel.store.load import Load


@pytest.mark.parametrize(
    ("size", "took", "gap", "heavy"),
    [(20_000, 0.01, 0.1, False), (20_000, 0.01, 0.001, True), (2_000_000, 0.05, 0.2, True)],
)
def test_ingest_is_heavy_by_its_bytes_or_by_leaving_no_pause(size, took, gap, heavy):
    now = [0.0]
    load = Load(lambda: now[0])
    while now[0] < 3:
        now[0] += gap
        load.begin(size)
        now[0] += took
        assert load.end()
    assert load.is_heavy() == heavy
    now[0] += 2
    assert not load.is_heavy()

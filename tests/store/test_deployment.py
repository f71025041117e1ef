from runreel.store.catalog import Catalog, servers
from runreel.store.deployment import admit_alone


def test_start_with_another_masking_key_says_so_once(tmp_path, caplog):
    with Catalog(tmp_path) as catalog:
        admit_alone(catalog)
        assert caplog.messages == []
        servers.note(catalog, masking_key="earlier")
        admit_alone(catalog)
        admit_alone(catalog)
    assert ["was earlier" in message for message in caplog.messages] == [True]

import pytest

from athena_r1.core.settings import Settings
from athena_r1.evidence.sources import open_labels
from support.formulary import write_labels


@pytest.fixture
def store_of(tmp_path, shared_home):
    def store(*records):
        path = write_labels(tmp_path / "labels.json", list(records))
        return open_labels(Settings(home=shared_home, labels=str(path)))

    return store

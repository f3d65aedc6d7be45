import pytest

from support.datagen import Workshop, label_file


@pytest.fixture(scope="session")
def invented_labels(tmp_path_factory):
    return label_file(tmp_path_factory.mktemp("labels"))


@pytest.fixture
def shop(tmp_path, invented_labels):
    return Workshop(tmp_path / "data", invented_labels)

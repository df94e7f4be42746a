import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import tensorflow as tf

# Before anything runs, so that tests can train on two replicas.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The research data sets, which are not part of the project."""
    folder = Path(os.environ.get("MMDOC_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the research data sets; set MMDOC_TEST_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def wordnet(request, tmp_path_factory):
    """Makes WordNet available without a download."""
    import nltk

    try:
        nltk.data.find("corpora/wordnet.zip")
    except LookupError:
        # A copy, because NLTK refuses data that another user owns.
        folder = tmp_path_factory.mktemp("nltk_data")
        (folder / "corpora").mkdir()
        source = request.getfixturevalue("shared_data") / "nltk_data"
        shutil.copyfile(source / "corpora/wordnet.zip", folder / "corpora/wordnet.zip")
        nltk.data.path.append(str(folder))

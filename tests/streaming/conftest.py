import pytest

from halluspan import Detector


@pytest.fixture(scope="session")
def detector():
    return Detector.load("fast")

import pytest

from labdep_fast import Metric


@pytest.fixture(scope="session")
def metric():
    return Metric(jobs=1)


@pytest.fixture(scope="session")
def finder(metric):
    return metric.model.encoder

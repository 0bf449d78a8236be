import pytest
from sklearn.datasets import make_classification


@pytest.fixture
def problem():
    return make_classification(230, 8, n_informative=5, n_classes=3, random_state=0)

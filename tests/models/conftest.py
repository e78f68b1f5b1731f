import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """As in a study. Beside another test process, BLAS's own threads only wait for each other."""
    with threadpool_limits(1):
        yield

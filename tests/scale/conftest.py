import dask
import pytest


@pytest.fixture(autouse=True)
def in_this_thread():
    """Only the tests of a cluster need one."""
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        yield

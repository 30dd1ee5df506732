import sys

import pytest
from hypothesis import HealthCheck, settings

from tempnet_cli.runtime.numpy_config import configure_numpy

configure_numpy()  # As the command does; most tests run it in this process.

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or a data frame to a file, and return its path."""

    def write_file(content, name="events.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture(scope="session", autouse=True)
def check_one_signature_per_kernel():
    """Each further signature of a kernel is compiled separately, which slows a user's first run."""
    yield
    modules = [module for name, module in sys.modules.items() if name.startswith("tempnet_cli.")]
    kernels = [value for module in modules for value in vars(module).values() if hasattr(value, "py_func")]
    polymorphic = {kernel.py_func.__name__: kernel.signatures for kernel in kernels if len(kernel.signatures) > 1}
    assert not polymorphic

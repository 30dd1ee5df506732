"""Every public name is documented, its examples run, and the API reference is current."""

import doctest
import inspect
import re

import pytest

import tempnet_cli
from benchmarks.paths import ROOT
from docs.generate_api import PAGE, generate_page


@pytest.mark.parametrize("name", tempnet_cli.__all__)
def test_docstring_has_parameters_and_examples_that_run(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    value = getattr(tempnet_cli, name)
    docstring = inspect.getdoc(value)
    assert {"Parameters", "Examples"} <= set(re.findall(r"^(\w+)\n-{3,}$", docstring, re.MULTILINE))
    if not name.endswith("Error"):
        documented = " ".join(
            line.partition(" : ")[0] for line in docstring.splitlines() if re.match(r"[\w*, ]+( : |$)", line)
        )
        assert set(inspect.signature(value).parameters) <= set(re.findall(r"\w+", documented))
    # As with `python -m doctest`, the examples see the names of their module.
    names = vars(inspect.getmodule(value)).copy()
    example = doctest.DocTestParser().get_doctest(docstring, names, name, None, None)
    failure_count, attempt_count = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert failure_count == 0 < attempt_count


def test_api_reference_is_current():
    assert PAGE.read_text() == generate_page(), "Run `make api-reference`."

"""The API reference has every export, and each of its entries documents all its arguments."""

import dataclasses
import importlib
import inspect
import pkgutil
import re

import docstring_parser
import pytest
from support import ROOT

PACKAGES = ["ocperception", *(f"ocperception.{name}" for name in ("agents", "compat", "data", "motion", "training"))]
PAGES = "".join(path.read_text(encoding="utf-8") for path in sorted((ROOT / "docs" / "api").glob("*.md")))
ENTRIES = dict(re.findall(r"^::: (\S+)\n((?: .*\n)*)", PAGES, re.MULTILINE))
"""Each name in the reference, with its options."""


def listed_members(name):
    """Its own and its inherited ones."""
    return re.findall(r"\w+", " ".join(re.findall(r"members: \[(.*?)\]", ENTRIES[name], re.DOTALL)))


def parsed(thing):
    return docstring_parser.parse(inspect.cleandoc(thing.__doc__ or ""), docstring_parser.DocstringStyle.GOOGLE)


def described(docstring):
    return {entry.arg_name.lstrip("*") for entry in docstring.params if entry.description}


def undocumented_arguments(thing):
    return set(inspect.signature(thing).parameters) - {"self"} - described(parsed(thing))


def fields_with_docstrings(cls):
    docstring = docstring_parser.Docstring()
    docstring_parser.attrdoc.add_attribute_docstrings(cls, docstring)
    return described(docstring)


@pytest.mark.parametrize("package", PACKAGES)
def test_the_reference_has_every_export_and_no_other_short_name(package):
    listed = {name.rpartition(".")[2] for name in ENTRIES if name.rpartition(".")[0] == package}
    assert listed == set(importlib.import_module(package).__all__)


@pytest.mark.parametrize("name", ENTRIES)
def test_every_argument_is_documented(name):
    thing, members = pkgutil.resolve_name(name), listed_members(name)
    assert parsed(thing).short_description

    only_returned = "merge_init_into_class: false" in ENTRIES[name]
    is_protocol = getattr(thing, "_is_protocol", False)
    if inspect.isfunction(thing) or not (only_returned or is_protocol or issubclass(thing, Warning)):
        missing = undocumented_arguments(thing)
        if dataclasses.is_dataclass(thing):
            missing -= fields_with_docstrings(thing) & set(members)  # The site shows only those that are listed.
        assert not missing

    for member in members:
        value = getattr(thing, member, None)
        if inspect.isfunction(value) or inspect.ismethod(value):
            assert value.__doc__ and not undocumented_arguments(value), member

"""The structure that docs/architecture.md describes."""
import re
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

from harness import SOURCE

pytestmark = pytest.mark.tools

OUTSIDE = {"mpi.h": "MPI", "otf2/": "OTF2", "libdwarf.h": "libdwarf", "gelf.h": "libelf", "capstone.h": "Capstone",
           "jansson.h": "Jansson"}
SOURCES = [path for top in ("lib", "fortran", "tools") for path in sorted((SOURCE / top).rglob("*.[ch]"))]


def folder_of(path):
    """A folder of lib by its bare name, a tool as tools/NAME."""
    parts = path.removeprefix("lib/").split("/")
    return "/".join(parts[:1 + (parts[0] == "tools")])


def allowed():
    rows = re.findall(r"^\| (`[\w/]+/`(?:, `[\w/]+/`)*) \|.*\|(.*)\|$", (SOURCE / "docs/architecture.md").read_text(), re.M)
    return {folder_of(folder): set(re.findall(r"[\w/]+", uses))
            for folders, uses in rows for folder in re.findall(r"[\w/]+", folders)}


def used():
    found = defaultdict(set)
    for path in SOURCES:
        folder, text = folder_of(str(path.relative_to(SOURCE))), path.read_text()
        found[folder] |= set(map(folder_of, re.findall(r'^#include "(\w+/.*)"', text, re.M))) - {folder, "generated"}
        found[folder] |= {name for header, name in OUTSIDE.items() if f"#include <{header}" in text}
    return found


def test_every_folder_uses_only_what_the_architecture_page_allows():
    rules = allowed()
    forbidden = {folder: uses - rules[folder] - {"base"} for folder, uses in used().items()}
    assert not {folder: uses for folder, uses in forbidden.items() if uses}


def test_the_rules_have_no_cycle():
    rules = allowed()
    assert rules.keys() == used().keys()
    assert set(TopologicalSorter(rules).static_order()) >= rules.keys()


def test_no_type_is_defined_twice():
    homes = defaultdict(list)
    for path in SOURCES:
        for tag in re.findall(r"\b(?:struct|enum|union) (\w+) \{", path.read_text()):
            homes[tag].append(path.name)
    assert len(homes) > 100
    assert not {tag: paths for tag, paths in homes.items() if len(paths) > 1}

"""The folders of `Proofs/` import one way, and the executable model holds no proofs."""

import re

from epsilean.lean import project

ROOT = project.sources()
ORDER = [
    *("Analysis", "Probability", "Privacy", "Mechanisms", "Samplers", "Model", "Sensitivity"),
    *("Curator", "Algorithms", "Federation", "Run", "Errata", "Claims"),
]
# Stored certificates import this name, so it forwards to a later folder.
FORWARDING = "Proofs.Model.ReceiptSound"


def source(module):
    return ROOT.joinpath(*module.split(".")).with_suffix(".lean").read_text(encoding="utf-8")


def backward_imports(module, text):
    imported = re.findall(r"^import Proofs\.(\w+)", text, re.MULTILINE)
    return [name for name in imported if ORDER.index(name) > ORDER.index(module.split(".")[1])]


def test_a_folder_imports_only_from_earlier_ones():
    found = {module: backward_imports(module, source(module)) for module in project.modules(ROOT)}
    assert {module for module, backward in found.items() if backward} == {FORWARDING}


def test_an_import_from_a_later_folder_is_noticed():
    assert backward_imports("Proofs.Privacy.Group", "import Proofs.Model.Cost\n") == ["Model"]

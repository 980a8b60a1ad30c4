"""The folders of `Proofs/` import one way, and the executable model holds no proofs."""

import re

from epsilean.lean import project

ROOT = project.sources()
ORDER = [
    *("Analysis", "Probability", "Privacy", "Mechanisms", "Samplers", "Model", "Lemmas"),
    *("Sensitivity", "Curator", "Algorithms", "Federation", "Run", "Errata", "Claims"),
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


def proofs_in(text):
    return re.findall(
        r"^(?:@\[.*\] *)?(?:\w+ )?(?:theorem|lemma|example)\b *(\S*)", text, re.MULTILINE
    )


def test_the_model_holds_definitions_and_no_proofs():
    model = [module for module in project.modules(ROOT) if module.startswith("Proofs.Model.")]
    assert "Proofs.Model.Vector" in model
    assert [name for module in model for name in proofs_in(source(module))] == []


def test_a_proof_among_definitions_is_noticed():
    text = "def a := 1\n@[simp] theorem b : a = 1 := rfl\nprivate theorem c : a = 1 := rfl\n"
    assert proofs_in(text) == ["b", "c"]

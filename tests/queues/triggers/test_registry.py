import subprocess
import sys
from pathlib import Path

import pytest

import queues
from queues.errors import Invalid
from queues.triggers import Run, command, trigger
from queues.triggers.registry import load


@pytest.fixture
def module(tmp_path, monkeypatch):
    names = []

    def write(name, source):
        (tmp_path / f"{name}.py").write_text(f"from queues.triggers import *\n{source}")
        monkeypatch.syspath_prepend(tmp_path)
        names.append(name)
        return name

    yield write
    for name in names:
        sys.modules.pop(name, None)


def test_loading_finds_functions_and_commands(module):
    source = """
@trigger("test-double", timeout=60, repeatable=False)
def double(run):
    "Doubles n."
    return run.content["n"] * 2

command("test-copy", ["cat"])
"""
    load([module("declared", source)])
    found = load(["declared"])
    double, copy = found["test-double"], found["test-copy"]
    assert (double.timeout, double.repeatable, double.description) == (60, False, "Doubles n.")
    assert (copy.timeout, copy.repeatable, copy.arguments) == (300, True, ["cat"])
    assert sys.modules["declared"].double(Run(content={"n": 2})) == 4


def test_a_repeated_name_is_refused_with_both_places(module):
    modules = [module(name, "command('test-twice', ['cat'])") for name in ("first", "second")]
    with pytest.raises(Invalid, match=r"test-twice.*first, line 2.*second, line 2"):
        load(modules)


def test_a_failing_import_names_its_cause_and_declares_nothing(module):
    with pytest.raises(Invalid, match=r"broken.*QC_TRIGGER_MODULES.*ZeroDivisionError"):
        load([module("broken", "command('test-half', ['cat'])\n1 / 0")])
    assert "test-half" not in load([])


def test_a_mistaken_declaration_is_refused():
    with pytest.raises(Invalid, match="needs a name"):
        trigger(print)
    with pytest.raises(Invalid, match="timeout"):
        trigger("test", timeout=0)
    with pytest.raises(Invalid, match="needs a list"):
        command("test", "resize --fast")


def test_triggers_import_without_django():
    source = """
import sys, queues.triggers
assert "aiohttp" not in sys.modules
import queues.triggers.http
assert "django" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", source], check=True, cwd=Path(queues.__file__).parents[1])

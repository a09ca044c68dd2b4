"""The manual's table of rules and the pre-commit hook say what the code does."""

import re

import yaml

from mcpgen.drift.rules import RULES
from tests.support.project import ROOT, tool


def test_the_manual_lists_each_rule_under_its_severity():
    page = (ROOT / "docs" / "drift.md").read_text("utf-8")
    _, *sections = page.partition("\n## Rules\n")[2].split("\n### ")
    listed = {
        name: (section.split()[0].lower(), meaning)
        for section in sections
        for name, meaning in re.findall(r"(?m)^\| `(.+?)` \| (.+) \|$", section)
    }
    assert listed == RULES


def test_the_hook_fails_until_the_code_is_generated(project):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    _, *args = hook["entry"].split()
    project.serve("shop", tool("buy"))
    assert project.run(*args).exit_code == 1
    assert project.run("generate").exit_code == 0
    assert project.run(*args).exit_code == 0

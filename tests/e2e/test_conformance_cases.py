"""A mistake in a case of one's own is bad input, and no broken promise."""

import pytest
from conftest import Cell

CASE = """\
- name: mine
  promise: 4
  files: { closed/file: secret }
  do:
    - probe: [[read, $root/closed/file]]
      refused: { steps: [{ error: {} }] }
      allowed: { steps: [{ ok: secret }] }
  twin:
    policy: { defaults: { read: [closed] } }
"""


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("[[read,", "[[delete,", "the probe has no verb `delete`"),
        ("refused:", "refuse:", "has `probe` and `refuse`"),
        ("probe:", "prob:", "unknown variant `prob`, expected one of `probe`"),
        ("files:", "file:", "unknown field `file`"),
        ("allowed: { steps: [{ ok: secret }] }", "", "no action says what is expected when it is `allowed`"),
    ],
)
def test_a_mistake_is_named(cell: Cell, right: str, wrong: str, said: str) -> None:
    cell.write("cases/mine.yaml", CASE.replace(right, wrong))
    ran = cell.run("conformance", "--cases", "cases", "--cell", "wasm", code=2)
    assert said in ran.stderr and "`mine`" in ran.stderr and "FAILED" not in ran.stdout


def test_a_failure_is_still_shown_when_a_later_case_has_a_mistake(cell: Cell) -> None:
    cell.write("cases/a.yaml", CASE.replace("ok: secret", "ok: other"))
    run = ("conformance", "--cases", "cases", "--cell", "wasm")
    assert "0 passed, 1 failed" in cell.run(*run, code=1).stdout
    cell.write("cases/b.yaml", CASE.replace("[[read,", "[[delete,"))
    assert "0 passed, 1 failed" in cell.run(*run, code=2).stdout

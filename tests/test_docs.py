"""The manual's commands and snippets, run in order in an empty folder.

A `console` block is commands with their output, a `python` block is a doctest, and a block with
`title="NAME"` is a file. In output, `...` stands for anything.
"""

import doctest
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import ROOT, quietly

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return re.findall(
        r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', page.read_text("utf-8"), re.S | re.M
    )


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_page(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copytree(ROOT / "examples", "examples")
    names, runner = {}, doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for language, title, text in blocks(page):
        if title:
            Path(title).write_text(text, "utf-8")
        elif language == "python":
            snippet, said = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0), []
            with quietly():
                failed, tried = runner.run(snippet, out=said.append, clear_globs=False)
            assert tried
            assert not failed, "".join(said)
            names = snippet.globs
        elif language == "console":
            for line, expected in re.findall(
                r"^\$ exactboard (.*)\n((?:(?!\$ ).*\n)*)", text, re.M
            ):
                ran = command(*shlex.split(line))
                same = doctest.OutputChecker().check_output(
                    expected, ran.err + ran.out, doctest.ELLIPSIS
                )
                assert same, f"{line}\n{ran.err}{ran.out}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_page_s_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings]


def test_the_commands_that_start_a_cluster(command):
    pytest.importorskip("distributed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    (text,) = [
        text for language, _, text in blocks(ROOT / "docs" / "sweeps.md") if language == "sh"
    ]
    _, *servers, sweep = (shlex.split(line.replace("8786", port)) for line in text.splitlines())
    with ExitStack() as running:
        for arguments in servers:
            server = running.enter_context(
                subprocess.Popen([sys.executable, "-m", *arguments[:-1]])
            )
            running.callback(server.terminate)
        ran = command(*sweep[1:])
    assert "d15   25.84033604" in ran.out  # As in the published cases.

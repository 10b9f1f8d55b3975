"""A slow command says how far it is, and a quick one says nothing."""

import sys
from threading import Event

from helpers import TOY, TOY_ROLES

from reliability.cli import streams as progress
from reliability.readers import delimited as separated


def test_a_quick_command_shows_no_progress(cli):
    assert "progress" not in cli("study", TOY, *TOY_ROLES).err


def test_reading_reports_how_far_it_is(cli, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(separated, "_BLOCK_BYTES", 50)
    assert f"of {TOY.stat().st_size} (" in cli("study", TOY, *TOY_ROLES).err


def test_a_terminal_hears_even_from_a_step_that_counts_nothing(monkeypatch):
    written, heard = [], Event()

    class Terminal:
        def isatty(self):
            return True

        def write(self, text):
            written.append(text)

        def flush(self):
            heard.set()

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.01)
    with progress.Ticker("study"):
        assert heard.wait(60)
    assert written[0].startswith("progress: study (")

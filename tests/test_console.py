import sys

import pytest

from halluspan import console
from halluspan.errors import HalluspanError, require_extra


@pytest.mark.parametrize(
    ("text", "shown"),
    [("a\x1b[2Jb", r"a\x1b[2Jb"), ("a\rb\x9b", r"a\rb\x9b"), ("a\r\n\tb", "a\n\tb"), ("桥 👩‍🔬", "桥 👩‍🔬")],
)
def test_notes_go_to_stderr_and_cannot_drive_the_terminal(capsys, text, shown):
    console.note(text)
    assert capsys.readouterr() == ("", shown + "\n")


def test_table_cells_stay_text(capsys):
    console.print_table(["name", "IoU"], [["[bold]x[/bold] :smile:\x07", 0.12345], ["n", 7]])
    assert capsys.readouterr().out.split() == [
        "name",
        "IoU",
        "[bold]x[/bold]",
        r":smile:\x07",
        "0.123",
        "n",
        "7",
    ]


@pytest.mark.parametrize("on_terminal", [False, True])
def test_progress_is_lazy_and_leaves_stdout_alone(capsys, monkeypatch, on_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    source = iter(range(3))
    shown = console.progress(source, "Counting")
    assert (next(shown), next(source), list(shown)) == (0, 1, [2])
    assert capsys.readouterr().out == ""


def test_a_log_gets_a_line_only_now_and_then(capsys, monkeypatch):
    list(console.progress("ab", "Counting"))
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LOG_LINES", -1)
    list(console.progress("ab", "Counting"))
    assert "Counting: 1/2" in capsys.readouterr().err


def failing_with(error):
    def command():
        raise error

    return command


@pytest.mark.parametrize(
    ("command", "arguments", "code", "message"),
    [
        (lambda: None, [], 0, ""),
        (lambda: None, ["--unknown"], 2, "--unknown"),
        (failing_with(HalluspanError("in.csv:3: bad")), [], 1, "error: in.csv:3: bad"),
        (failing_with(OSError(28, "No space left")), [], 1, "No space left"),
        (lambda: require_extra("serve", "json", "not_installed_here"), [], 1, "[serve]"),
    ],
)
def test_exit_codes_and_messages(capsys, monkeypatch, command, arguments, code, message):
    monkeypatch.setattr(sys, "argv", ["tool", *arguments])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    with pytest.raises(SystemExit) as stop:
        console.run(command)
    assert stop.value.code == code and message in capsys.readouterr().err


def test_a_bug_is_not_dressed_as_a_mistake_of_the_user(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["tool"])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    with pytest.raises(KeyError):
        console.run(failing_with(KeyError("bug")))

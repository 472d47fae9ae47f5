"""Writes millrace(1) from the runner's own help, so that the two cannot differ.

Usage: from-help.py RUNNER TAIL, where TAIL holds the sections that follow the commands.
"""

import re
import subprocess
import sys
from pathlib import Path


def ask(*words):
    return subprocess.check_output([sys.argv[1], *words], env={"LC_ALL": "C"}, encoding="utf-8")


def escape(text):
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = re.sub(r"[^\0-\x7f]", lambda letter: rf"\[u{ord(letter[0]):04X}]", text)
    return re.sub(r"^\.", r"\\&.", text, flags=re.M)


def section(paragraphs, title):
    return next(p for p in paragraphs if p.startswith(title + ":\n")).splitlines()[1:]


def print_options(lines):
    for line in lines:
        option, text = re.fullmatch(r"  ((?:-\w, )?--\S+(?: [A-Z][^ a-z]*(?= ))?) +(.*)", line).groups()
        print(f".TP\n\\fB{escape(option)}\\fR\n{escape(text)}")


def print_lines(lines):
    print(".PP\n.EX", *(escape(line[2:]) for line in lines), ".EE", sep="\n")


def print_command(name, common):
    usage, *paragraphs = ask(name, "--help").strip().split("\n\n")
    print(f".SS {escape(name)}\n\\fB{escape(usage.removeprefix('Usage: '))}\\fR")
    for paragraph in paragraphs:
        if paragraph.startswith("Options:\n"):
            break
        print(f".PP\n{escape(paragraph)}")
    print_options(line for line in section(paragraphs, "Options") if line not in common)
    print_lines(section(paragraphs, "Examples"))


def main():
    overview = ask("--help").split("\n\n")
    common = section(overview, "Options")
    print(f'.TH MILLRACE 1 "" "{ask("--version").strip()}"\n.nh\n.ad l')
    print(".SH NAME\nmillrace \\- load tables from databases, files and message queues")
    print(".SH SYNOPSIS\n.B millrace\n[\\fB\\-r\\fR \\fIREPO\\fR] \\fICOMMAND\\fR ...")
    print(f".SH DESCRIPTION\n{escape(overview[1])}")
    print_lines(section(overview, "Examples"))
    print(".SH OPTIONS")
    print_options(common)
    print(".SH COMMANDS")
    for line in (line for p in overview if p.startswith("Commands ") for line in p.splitlines()[1:]):
        print_command(line.split()[0], common)
    print(Path(sys.argv[2]).read_text(), end="")


main()

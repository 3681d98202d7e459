"""Uses the crate as a newcomer would: from an empty project, outside the checkout.

Usage: python3 tools/install.py [--fresh] [--backend FEATURE] [--cuda]

It installs from `cargo package` and from a git URL, and each time runs the README's program and the book's
first network and model. Then it makes each mistake of `book/src/mistakes.md`, and checks the message.
With --fresh, the project's dependencies are the README's to the letter. With --cuda, it also type-checks a
project whose dependencies are those that the book gives for CUDA, at their newest versions.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
MOST_PACKAGE_BYTES = 2_000_000
EXACT_LOG_EVIDENCE = -36.578

PROFILE = '[profile.dev]\ndebug = false\nlto = "off"\n'
MISTAKE = """#![allow(unused)]
use burn::prelude::*;
use burn_prob::{formula, prelude::*, special, vi};

fn main() {
    let device = Device::flex();
    let (matrix, row) = (Tensor::<2>::ones([4, 3], &device), Tensor::<1>::ones([3], &device));
%s}
"""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise SystemExit(complaint)


def run(*command: str | Path, cwd: Path, succeeds: bool = True) -> str:
    """All that the command printed."""
    variables = {**os.environ, "CARGO_TARGET_DIR": str(TARGET), "CARGO_TERM_COLOR": "never"}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    output = done.stdout + done.stderr
    require((done.returncode == 0) == succeeds, f"{output}\n{command} ended with {done.returncode}")
    return output


def blocks(page: str) -> list[tuple[str, str]]:
    """The tags and the code of each fenced block, as a reader sees it."""
    found = re.findall(r"^```(\S+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    return [(tags, re.sub(r"(?m)^\s*# .*\n", "", code)) for tags, code in found]


def first_block(page: str, language: str) -> str:
    return next(code for tags, code in blocks(page) if tags == language)


def package(folder: Path) -> Path:
    """Packages the crate, and unpacks it in `folder`."""
    run("cargo", "package", "--locked", "--allow-dirty", "--no-verify", "-p", "burn-prob", cwd=ROOT)
    crate = max((TARGET / "package").glob("burn-prob-*.crate"), key=os.path.getmtime)
    size = crate.stat().st_size
    print(f"The package has {size:,} bytes")
    require(size < MOST_PACKAGE_BYTES, "the package is too large")
    with tarfile.open(crate) as archive:
        require(
            not any("/tests/" in name for name in archive.getnames()), "the package holds the tests' files"
        )
        archive.extractall(folder, filter="data")
    return folder / crate.stem


def repository(folder: Path) -> Path:
    """A git repository of the working tree, which may have changes that are not committed."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", "target"), symlinks=True)
    author = ["-c", "user.name=install", "-c", "user.email=install@example.invalid"]
    for command in (["init"], ["add", "--all"], [*author, "commit", "--message", "Snapshot"]):
        run("git", *command, cwd=folder)
    return folder


def new_project(project: Path, page: str, source: str) -> str:
    """Makes `project`, and gives the dependencies that `page` lists, with `source` for this crate."""
    run("cargo", "new", "--vcs", "none", project, cwd=project.parent)
    dependencies, count = re.subn(r'path = ".*?"', source, first_block(page, "toml"))
    require(count == 1, f"{page} has no dependency by path")
    return dependencies.removeprefix("[dependencies]\n")


def check_cuda(project: Path, source: str) -> None:
    dependencies = new_project(project, "book/src/devices.md", source)
    with (project / "Cargo.toml").open("a") as manifest:
        manifest.write(dependencies + PROFILE)
    program = first_block("README.md", "rust").replace("Device::flex()", "Device::cuda(0)")
    (project / "src/main.rs").write_text(program)
    # DOCS_RS stops CubeCL from downloading LLVM, and cudarc takes this version in place of a toolkit's.
    run("env", "DOCS_RS=1", "CUDARC_CUDA_VERSION=13000", "cargo", "check", "--quiet", cwd=project)
    print("The README's program type-checks for CUDA")


def fit_pumps(project: Path, source: str, options: argparse.Namespace) -> None:
    """Makes `project` as the README says, with `source` for this crate, and runs the first programs."""
    dependencies = new_project(project, "README.md", source)
    if not options.fresh:
        shutil.copy(ROOT / "Cargo.lock", project)
        # With the tests' dependencies, each crate has the features that `cargo test` has built it with.
        of_tests = (ROOT / "Cargo.toml").read_text().split("[dev-dependencies]\n")[1].split("\n[")[0]
        dependencies = re.sub(r"(?m)^burn = .*\n", of_tests, dependencies)
    with (project / "Cargo.toml").open("a") as manifest:
        manifest.write(dependencies + PROFILE)
    # The backend is enabled on Burn alone, so its tensors take the portable route.
    cargo_run = ["cargo", "run", "--quiet", "--features", f"burn/{options.backend}"]
    device = {"ndarray": "Device::ndarray()", "wgpu": "Device::wgpu(Default::default())"}[options.backend]
    pumps = first_block("book/src/first-model.md", "rust")
    require("Device::flex()" in pumps, "the pump model names no device to replace")
    for page in ("README.md", "book/src/first-network.md"):
        (project / "src/main.rs").write_text(first_block(page, "rust"))
        run(*cargo_run, cwd=project)
    for program in (pumps, pumps.replace("Device::flex()", device)):
        (project / "src/main.rs").write_text(program)
        evidence = re.search(r"log evidence\D*?(-[\d.]+)", output := run(*cargo_run, cwd=project))
        require(evidence and abs(float(evidence[1]) - EXACT_LOG_EVIDENCE) < 0.1, f"{output}\na poor fit")
        print(f"{project.name}: the log evidence is {evidence and evidence[1]}", flush=True)


def make_mistakes(project: Path, backend: str) -> None:
    """Each `text` block has the lines that the mistakes since the one before it must show."""
    outputs: list[str] = []
    count = 0
    for tags, code in blocks("book/src/mistakes.md"):
        if tags == "text":
            for output in outputs:
                lacking = [line for line in code.splitlines() if line not in output]
                require(not lacking, f"{output}\nlacks {lacking}")
            outputs.clear()
            continue
        program = MISTAKE % code
        (project / "src/main.rs").write_text(program)
        output = run("cargo", "run", "--quiet", "--features", f"burn/{backend}", cwd=project, succeeds=False)
        last_line = program.count("\n") - 1
        require(f" src/main.rs:{last_line}:" in output, f"{output}\ndoes not name the line of {code}")
        require(("panicked at src/main.rs" in output) == ("should_panic" in tags), f"{output}\nis no {tags}")
        outputs.append(output)
        count += 1
    require(count and not outputs, "a mistake has no message")
    print(f"Each of {count} mistakes names its line and says what to do")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fresh", action="store_true", help="build Burn anew, at its newest versions")
    parser.add_argument("--backend", choices=["ndarray", "wgpu"], default="ndarray", help="to enable on Burn")
    parser.add_argument("--cuda", action="store_true", help="also type-check a project with CUDA")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        packaged = f"path = {json.dumps(str(package(folder)))}"
        fit_pumps(folder / "from-package", packaged, options)
        make_mistakes(folder / "from-package", options.backend)
        fit_pumps(folder / "from-git", f'git = "{repository(folder / "burn-prob").as_uri()}"', options)
        if options.cuda:
            check_cuda(folder / "with-cuda", packaged)


if __name__ == "__main__":
    main()

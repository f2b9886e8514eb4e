"""The build cache: one folder per binary, published by rename and checked before use."""

import contextlib
import functools
import hashlib
import importlib.util
import json
import os
import pickle
import platform
import shlex
import shutil
import tempfile
from pathlib import Path

import filelock

from spiking_ccon._system.cache_folder import cache_folder, digest, source_digest, unusable
from spiking_ccon.errors import SimulationError, UserError
from spiking_ccon.spiking.standalone.blueprint import Blueprint, Manifest
from spiking_ccon.spiking.standalone.children import generating_child

MAX_ENTRIES = 200
MAX_BYTES = 2**29
MANIFEST = "manifest.json"
CHECKSUM = "sha256"
REFUSAL = "refusal"  # the child's message for the user
DEVICE = "spiking_ccon.spiking.standalone.device:FastDevice"
# The code generator imports from these parts of the package alone. A test checks that.
GENERATING_PARTS = (
    *("spiking", "model", "targets", "recordings", "tables", "records", "config", "_system"),
    *("neurons.py", "aliases.py", "errors.py", "version.py", "__init__.py"),
)
_verified: set[object] = set()
_NO_COMPILER = (
    "The spiking engine needs a C++ compiler, and {} was not found. Install one: `sudo apt install g++` "
    "(Debian, Ubuntu, WSL), `sudo dnf install gcc-c++` (Fedora) or `xcode-select --install` (macOS). "
    "CXX names another compiler. `learn` and `columns` also run without one, with --engine reference."
)


def built(blueprint: Blueprint) -> Path:
    """Gives the cache entry for `blueprint`, compiled first if it is missing or damaged."""
    folder, compiler = cache_folder(), _compiler()
    stat = Path(compiler[0]).stat()
    entry = folder / digest(
        repr((blueprint, DEVICE, compiler, stat.st_size, stat.st_mtime, _sources(blueprint.network), _cpu()))
    )
    try:
        if not _intact(entry):
            with filelock.FileLock(entry.with_suffix(".lock")):
                if not _intact(entry):
                    _build(blueprint, compiler, entry)
            _trim(folder)
        elif os.access(entry, os.W_OK):
            os.utime(entry)
    except OSError as error:
        raise unusable(folder, error) from error
    return entry


def _compiler() -> list[str]:
    chosen = shlex.split(os.environ.get("CXX", ""))
    for command in [chosen] if chosen else [["g++"], ["clang++"], ["c++"]]:
        if path := shutil.which(command[0]):
            return [str(Path(path).absolute()), *command[1:]]
    raise UserError(_NO_COMPILER.format(f"CXX={chosen[0]}" if chosen else "g++ or clang++"))


@functools.cache
def _sources(network: str) -> str:
    """Digests our code, the network's own file and Brian2's version, without importing any of them."""
    own = _origin(network.partition(":")[0]).read_text(encoding="utf-8")
    return source_digest(*GENERATING_PARTS) + digest(own) + _origin("brian2").with_name("_version.py").read_text()


def _origin(module: str) -> Path:
    found = importlib.util.find_spec(module)
    assert found is not None and found.origin is not None
    return Path(found.origin)


@functools.cache
def _cpu() -> str:
    """Binaries use every instruction set of the CPU that compiled them."""
    from numpy._core._multiarray_umath import __cpu_features__

    return repr((platform.system(), platform.machine(), platform.libc_ver(), sorted(__cpu_features__.items())))


def _checksum(entry: Path) -> str:
    checksum = hashlib.sha256()
    for path in sorted(entry.rglob("*")):
        if path.is_file() and path.name != CHECKSUM:
            checksum.update(path.name.encode() + path.read_bytes())
    return checksum.hexdigest()


def _intact(entry: Path) -> bool:
    """The checksum is computed once per process, unless the files change."""
    try:
        status = [(entry / name).stat() for name in ("main", MANIFEST)]
        stamp = (entry, *((each.st_size, each.st_ctime_ns) for each in status))
        if (
            stamp not in _verified
            and (entry / CHECKSUM).read_bytes() == _checksum(entry).encode()
            and status[0].st_mode & 0o100
        ):
            _verified.add(stamp)
        return stamp in _verified
    except (FileNotFoundError, NotADirectoryError):
        return False


def _build(blueprint: Blueprint, compiler: list[str], entry: Path) -> None:
    for leftover in [entry, *entry.parent.glob(f"{entry.name}.build-*")]:
        shutil.rmtree(leftover, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{entry.name}.build-", dir=entry.parent) as name:
        scratch = Path(name)
        with generating_child(scratch) as process:
            pickle.dump((blueprint, compiler, DEVICE), process.stdin)
            process.stdin.flush()
            log = process.stdout.read().decode(errors="replace")
            if (scratch / REFUSAL).exists():
                raise UserError((scratch / REFUSAL).read_text(encoding="utf-8"))
            if process.wait():
                import importlib.metadata

                version = importlib.metadata.version("brian2")
                raise SimulationError(
                    f"The network could not be built with Brian2 {version} and {compiler[0]}:\n{log[-3000:]}"
                )
        (scratch / "entry" / CHECKSUM).write_text(_checksum(scratch / "entry"))
        (scratch / "entry").rename(entry)


def _trim(folder: Path) -> None:
    """Drops the entries used longest ago, and what killed builds left behind."""
    kept = size = 0
    with filelock.FileLock(folder / "trim"):
        for lock in sorted(folder.glob("*.lock"), key=_last_used, reverse=True):
            entry = lock.with_suffix("")
            try:
                with filelock.FileLock(lock, blocking=False):
                    kept += 1
                    size += sum(path.stat().st_size for path in entry.rglob("*"))
                    stale = list(folder.glob(f"{entry.name}.build-*"))
                    if kept > 1 and (kept > MAX_ENTRIES or size > MAX_BYTES):
                        stale.append(entry)
                        lock.unlink()
                    for path in stale:
                        shutil.rmtree(path, ignore_errors=True)
            except filelock.Timeout:
                continue


def _last_used(lock: Path) -> float:
    entry = lock.with_suffix("")
    with contextlib.suppress(FileNotFoundError):  # an entry that is being built is as new as its lock
        return (entry if entry.exists() else lock).stat().st_mtime
    return 0.0


def read_manifest(entry: Path) -> Manifest:
    return json.loads((entry / MANIFEST).read_text())

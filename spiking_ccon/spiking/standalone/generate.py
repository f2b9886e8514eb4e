"""Child process: generates a network's C++ with Brian2 and compiles it as one unit into `entry/`."""

import gc
import inspect
import json
import os
import pickle
import pkgutil
import platform
import subprocess
import sys
import threading
from pathlib import Path

import brian2
from brian2.codegen import translation
from brian2.core.base import BrianObjectException

from spiking_ccon.errors import UserError
from spiking_ccon.spiking.standalone.blueprint import Blueprint, Manifest
from spiking_ccon.spiking.standalone.cache import MANIFEST, REFUSAL
from spiking_ccon.spiking.standalone.children import end_own_session
from spiking_ccon.spiking.standalone.device import PROJECT, StockDevice
from spiking_ccon.spiking.standalone.ports import Ports

# Without contraction, vector and scalar code give the same bits, so results do not depend on group sizes.
FLAGS = ["-w", "-std=c++17", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-pthread"]
FLAGS += ["-DSCCON_IN_ORDER"]  # See primitives.h.
FLAGS += ["-fwhole-program"]  # It drops what is never called, before that is optimised.
LIBRARY_FLAGS = ["-shared", "-fPIC", "-fvisibility=hidden"]
NATIVE = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
_HERE = Path(__file__).parent


def generate(blueprint: Blueprint, device: StockDevice) -> tuple[str, Manifest]:
    """Returns the unit to compile, and the manifest."""
    _reset_preferences()
    brian2.set_device(device, build_on_run=False)
    model = pkgutil.resolve_name(blueprint.network)(blueprint)
    device.generate(model, blueprint.watched)
    ports = Ports(model)
    manifest = Manifest(ports=ports.listed(), wiring=model.wiring_ports(), layout=model.layout(blueprint.watched))
    return device.one_unit(ports), manifest


def _reset_preferences() -> None:
    """The user's preference files must not reach our code."""
    brian2.prefs.reset_to_defaults()
    brian2.prefs.core.stop_on_keyboard_interrupt = False
    brian2.prefs.codegen.cpp.extra_compile_args = []  # That skips Brian2's compiler probes.
    brian2.prefs.codegen.cpp.headers = ['"harness.h"']
    # Brian2's rewriting is slow, and turns `x - x` into 0 even where x is infinite.
    brian2.prefs.codegen.loop_invariant_optimisations = False
    brian2.BrianLogger.log_level_error()


def _as_library(unit: str) -> str:
    """A library has an entry point in place of `main`."""
    return f'#define SCCON_LIBRARY\n#define main brian_main\n#include "harness.h"\n{unit}\n#include "library.h"\n'


def _follow_parent() -> None:
    os.read(0, 1)
    end_own_session()


def main() -> None:
    gc.disable()  # the process is short-lived, and Brian2 makes millions of small objects
    # Making the keys of this function's cache takes longer than the function does.
    translation.make_statements = inspect.unwrap(translation.make_statements)
    blueprint, compiler, device = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        unit, manifest = generate(blueprint, pkgutil.resolve_name(device)())
    except UserError as error:
        Path(REFUSAL).write_text(str(error), encoding="utf-8")
        sys.exit(2)
    except BrianObjectException as error:  # the cause says more, and only the end of the log is shown
        raise RuntimeError(f"{error._brian_objname}: {error.__cause__!r}") from None
    entry = Path("entry")
    entry.mkdir()
    Path("unit.cpp").write_text(_as_library(unit) if blueprint.calls_back else unit)
    flags = [*FLAGS, NATIVE, *(LIBRARY_FLAGS if blueprint.calls_back else [])]
    flags += [f"-I{folder}" for folder in (PROJECT, _HERE, _HERE.parent / "loop")]
    status = subprocess.call([*compiler, *flags, "unit.cpp", "-o", entry / "main"])
    (PROJECT / "static_arrays").rename(entry / "static_arrays")
    (entry / MANIFEST).write_text(json.dumps(manifest))
    sys.exit(status)

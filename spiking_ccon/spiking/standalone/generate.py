"""Child process: generates a network's C++ with Brian2 and compiles it as one unit into `entry/`."""

import gc
import json
import os
import pickle
import platform
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import brian2
from brian2.core.base import BrianObjectException

from spiking_ccon.errors import UserError
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.standalone import loops, shortcuts
from spiking_ccon.spiking.standalone.arrays import Arrays
from spiking_ccon.spiking.standalone.blueprint import Blueprint
from spiking_ccon.spiking.standalone.cache import MANIFEST, REFUSAL
from spiking_ccon.spiking.standalone.children import end_own_session
from spiking_ccon.spiking.standalone.isolated import FOREVER, network_class, reset_preferences

# Without contraction, vector and scalar code give the same bits, so results do not depend on group sizes.
FLAGS = ["-w", "-std=c++17", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-pthread"]
FLAGS += ["-DSCCON_IN_ORDER"]  # see primitives.h
FLAGS += ["-fwhole-program"]  # drops the file handling that the harness replaces, before it is optimised
LIBRARY_FLAGS = ["-shared", "-fPIC", "-fvisibility=hidden"]
NATIVE = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
PROJECT = Path("project")
_HERE = Path(__file__).parent


def generate(blueprint: Blueprint) -> tuple[str, dict[str, Any]]:
    """Returns the unit to compile, and the manifest."""
    reset_preferences()
    shortcuts.take()
    brian2.prefs.codegen.cpp.headers = ['"harness.h"']
    brian2.set_device("cpp_standalone", build_on_run=False)
    device = brian2.get_device()
    model = network_class(blueprint)(blueprint)
    model.add_stop()
    recorders = model.add_monitors(blueprint.watched)
    network = brian2.Network(model, name="network")
    device.insert_code("after_start", "for (harness::begin(args);;) { harness::load();")
    device.insert_code("main", "harness::load(); harness::listen();")
    switch_off = "".join(f"harness::deactivate(network.objects, _run_{each.name}_codeobject);" for each in recorders)
    device.insert_code("before_network_run", f"if (!harness::recording) {{ {switch_off} }}")
    device.insert_code("before_end", "harness::answer(); }")
    device.run_args_applied = True  # values come through the harness
    network.run(FOREVER, namespace={})
    # Brian2 would allocate an array twice if it starts as zeros and is then filled, and a library would leak the first.
    filled = {name for _, name, _ in device.arange_arrays} | set(device.static_arrays)
    device.zero_arrays = [each for each in device.zero_arrays if each[1] not in filled]
    device.build(str(PROJECT), compile=False, run=False)

    arrays = Arrays(model)
    manifest = {"ports": arrays.ports(), "wiring": model.wiring_ports(), "layout": model.layout(blueprint.watched)}
    return _as_one_unit(model, arrays), manifest


def _as_one_unit(model: Assembly, arrays: Arrays) -> str:
    """Most of a stock build goes on parsing the same headers once per file."""
    includes: dict[str, None] = {}
    bodies, code_objects = [shortcuts.SUPPORT_CODE, arrays.declarations()], brian2.get_device().code_objects
    for index, source in enumerate(sorted(PROJECT.glob("code_objects/*.cpp"))):
        code = source.read_text()
        includes |= dict.fromkeys(re.findall(r"^\s*(#include.*)$", code, re.MULTILINE))
        if source.stem in code_objects:
            code = arrays.addressed(loops.rewritten(code, code_objects[source.stem], model))
        # Each file defines its own copy of the functions that it calls, so each gets a namespace.
        bodies.append(f"namespace unit{index} {{\n{code}\n}}")
        functions = re.findall(r"void (\w+)\(\);", source.with_suffix(".h").read_text())
        bodies += [f"void {name}() {{ unit{index}::{name}(); }}" for name in functions]
    for name, patch in (
        ("main.cpp", shortcuts.small_outside_the_steps),
        ("network.cpp", _with_own_loop),
        ("objects.cpp", arrays.allocated),
        ("objects.cpp", shortcuts.quick_to_compile),
    ):
        (PROJECT / name).write_text(patch((PROJECT / name).read_text()))
    rest = [*sorted(PROJECT.glob("*.cpp")), *PROJECT.glob("brianlib/*.cpp")]
    others = [f'#include "{source.relative_to(PROJECT)}"' for source in rest]
    return shortcuts.small_outside_the_steps("\n".join([*includes, *bodies, *others, arrays.definitions()]))


def _as_library(unit: str) -> str:
    """A library has no working directory of its own, and an entry point in place of `main`."""
    objects = PROJECT / "objects.cpp"
    objects.write_text(objects.read_text().replace('"static_arrays/', 'harness::folder + "/static_arrays/'))
    return f'#define SCCON_LIBRARY\n#define main brian_main\n#include "harness.h"\n{unit}\n#include "library.h"\n'


def _with_own_loop(code: str) -> str:
    """Brian2's loop looks up every object's clock in every step, which took a third of a small network's time."""
    ours = "harness::step(objects, clocks, Network::_globally_stopped); while(false &&"
    return '#include "harness.h"\n' + code.replace("while(clock &&", ours)


def _follow_parent() -> None:
    os.read(0, 1)
    end_own_session()


def main() -> None:
    gc.disable()  # the process is short-lived, and Brian2 makes millions of small objects
    blueprint, compiler = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        unit, manifest = generate(blueprint)
    except UserError as error:
        Path(REFUSAL).write_text(str(error), encoding="utf-8")
        sys.exit(2)
    except BrianObjectException as error:  # the cause says more, and only the end of the log is shown
        raise RuntimeError(f"{error._brian_objname}: {error.__cause__!r}") from None
    entry = Path("entry")
    entry.mkdir()
    Path("unit.cpp").write_text(_as_library(unit) if blueprint.calls_back else unit)
    flags = [*FLAGS, NATIVE, *LIBRARY_FLAGS * blueprint.calls_back]
    flags += [f"-I{folder}" for folder in (PROJECT, _HERE, _HERE.parent / "loop")]
    status = subprocess.call([*compiler, *flags, "unit.cpp", "-o", entry / "main"])
    (PROJECT / "static_arrays").rename(entry / "static_arrays")
    (entry / MANIFEST).write_text(json.dumps(manifest))
    sys.exit(status)

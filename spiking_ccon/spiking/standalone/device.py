"""Brian2's standalone device, with our harness; and the same with our templates, which is the one in use."""

import math
import re
from pathlib import Path

import brian2
import jinja2
import numpy as np
from brian2.codegen.generators.cpp_generator import CPPCodeGenerator, c_data_type
from brian2.core.variables import ArrayVariable
from brian2.devices.cpp_standalone.codeobject import CPPStandaloneCodeObject
from brian2.devices.cpp_standalone.device import CPPStandaloneDevice, CPPWriter

from spiking_ccon.errors import SimulationError
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.standalone.blueprint import Watched
from spiking_ccon.spiking.standalone.plans import Planner
from spiking_ccon.spiking.standalone.ports import Ports
from spiking_ccon.spiking.standalone.statements import PlannedGenerator

PROJECT = Path("project")
_FOREVER = 1e9 * brian2.second  # Networks stop themselves. This is as far as a count of nanosecond steps reaches.
_LARGEST_IN_PLACE = 2**16
_INCLUDE = re.compile(r"^\s*(#include.*)$", re.MULTILINE)


class StockDevice(CPPStandaloneDevice):
    """It leaves Brian2's code as it is. The tests compare its results with those of `FastDevice`."""

    def generate(self, model: Assembly, watched: Watched) -> None:
        """Writes a project whose `main` runs the network again for as long as the harness is asked to."""
        model.add_stop()
        recorders = model.add_monitors(watched)
        network = brian2.Network(model, name="network")
        switch_off = [f"harness::deactivate(network.objects, _run_{each.name}_codeobject);" for each in recorders]
        self.insert_code("after_start", "for (harness::begin(args);;) { harness::load();")
        self.insert_code("main", "harness::load(); harness::listen();")
        self.insert_code("before_network_run", f"if (!harness::recording) {{ {''.join(switch_off)} }}")
        self.insert_code("before_end", "harness::answer(); }")
        self.run_args_applied = True  # The values come through the harness.
        self.translate(network, model)
        self.build(str(PROJECT), compile=False, run=False)

    def translate(self, network: brian2.Network, model: Assembly) -> None:
        network.run(_FOREVER, namespace={})

    def shared_code(self) -> str:
        return ""

    def one_unit(self, ports: Ports) -> str:
        """Joins the project's files, since most of a stock build goes on parsing the same headers for each of them."""
        includes: dict[str, None] = {}
        bodies = [self.shared_code(), ports.declarations()]
        for number, (file, function, runs_once) in enumerate(self._functions()):
            # A header cannot be opened for the first time inside a namespace.
            if not (headers := _INCLUDE.findall((PROJECT / file).read_text())):
                raise SimulationError(f"{file} needs at least 1 #include, and has none.")
            includes |= dict.fromkeys(headers)
            # Each file defines its own copy of the functions that it calls, so each gets a namespace.
            small = f"__attribute__((cold)) void {function}();" if runs_once else ""
            bodies.append(f'namespace unit{number} {{ {small}\n#include "{file}"\n}}')
            bodies.append(f"void {function}() {{ unit{number}::{function}(); }}")
        rest = [*sorted(PROJECT.glob("*.cpp")), *PROJECT.glob("brianlib/*.cpp")]
        others = [f'#include "{source.relative_to(PROJECT)}"' for source in rest]
        main = "__attribute__((cold)) int main(int, char**);"
        return "\n".join([*includes, *bodies, main, *others, ports.definitions()])

    def _functions(self) -> list[tuple[str, str, bool]]:
        """Lists each function of a code object: its file, its name, and whether it is quicker to compile for size."""
        found = []
        for name, each in sorted(self.code_objects.items()):
            found.append((f"code_objects/{name}.cpp", f"_run_{name}", each.template_name == "synapses_create_array"))
            found += [(f"code_objects/{at}_{name}.cpp", f"_{at}_{name}", True) for at in each.before_after_blocks]
        return found


class _PlannedCodeObject(CPPStandaloneCodeObject):
    templater = CPPStandaloneCodeObject.templater.derive("spiking_ccon.spiking.standalone")
    templater.env.loader.loaders.append(jinja2.PrefixLoader({"stock": CPPStandaloneCodeObject.templater.env.loader}))
    generator_class = PlannedGenerator


class FastDevice(StockDevice):
    """It derives its templates from Brian2's. They change the code around the arithmetic, and no result."""

    planner: Planner | None = None

    def code_object_class(self, codeobj_class: type | None = None, fallback_pref: str | None = None) -> type:
        return _PlannedCodeObject

    def translate(self, network: brian2.Network, model: Assembly) -> None:
        self.planner = Planner(model)
        super().translate(network, model)
        self.planner.check_all_applied()

    def shared_code(self) -> str:
        return CPPCodeGenerator.universal_support_code

    def generate_objects_source(
        self,
        writer: CPPWriter,
        arange_arrays: list[tuple[ArrayVariable, str, int]],
        synapses: set[brian2.Synapses],
        static_array_specs: list[tuple[str, str, int, str]],
        networks: set[brian2.Network],
        timed_arrays: object,
    ) -> None:
        fixed = {name: each for each, name in self.arrays.items() if each not in self.dynamic_arrays}
        in_place = {name: each for name, each in sorted(fixed.items()) if each.size <= _LARGEST_IN_PLACE}
        on_heap = {name: (name, type_name, size) for name, type_name, size, _ in static_array_specs}
        on_heap |= {name: (name, c_data_type(each.dtype), each.size) for name, each in fixed.items()}
        source = _PlannedCodeObject.templater.objects(
            None,
            None,
            in_place=[(name, c_data_type(each.dtype), each.size, _room(each)) for name, each in in_place.items()],
            on_heap=sorted(each for name, each in on_heap.items() if name not in in_place),
            loaded=[(name, size) for name, _, size, _ in static_array_specs],
            array_specs={each: name for each, name in self.arrays.items() if name not in in_place},
            static_array_specs=[each for each in static_array_specs if each[0] not in in_place],
            dynamic_array_specs=self.dynamic_arrays,
            dynamic_array_2d_specs=self.dynamic_arrays_2d,
            zero_arrays=self.zero_arrays,
            arange_arrays=arange_arrays,
            synapses=synapses,
            clocks=self.clocks,
            networks=networks,
        )
        writer.write("objects.*", source)


def _room(variable: ArrayVariable) -> int:
    """Pads to an odd number of cache lines, or one element of many arrays could fall on one place in the cache."""
    per_line = 64 // np.dtype(variable.dtype).itemsize
    return (math.ceil(variable.size / per_line) | 1) * per_line if variable.size > per_line else max(variable.size, 1)

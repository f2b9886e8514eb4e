"""The C++ by which the harness finds a network's arrays, and starts them again."""

import brian2
import numpy as np
from brian2.core.variables import ArrayVariable, DynamicArrayVariable

from spiking_ccon.spiking.loop.assembly import Assembly


class Ports:
    def __init__(self, assembly: Assembly) -> None:
        self._assembly, self._device = assembly, brian2.get_device()
        self._spans = sorted({name for name, _ in assembly.regular.spans.values()})
        self._ports = {name: (self._port(each), each.dtype, each.size) for name, each in assembly.ports().items()}
        self._ports |= {f"spans.{name}": (f"fixed(spans::{name}.ends, 2)", "int32", 2) for name in self._spans}
        self._ports["harness.recording"] = "fixed(&recording, 1)", "int32", 1

    def listed(self) -> list[tuple[str, str, int]]:
        """Gives each port's name, type and size, in the order of their numbers."""
        return [(name, np.dtype(dtype).str, size) for name, (_, dtype, size) in self._ports.items()]

    def declarations(self) -> str:
        return f"namespace harness::spans {{ {''.join(f'Span {name};' for name in self._spans)} }}"

    def definitions(self) -> str:
        """Gives the functions that `harness.h` leaves to be generated."""
        cases = "\n".join(f"case {n}: return {port};" for n, (port, _, _) in enumerate(self._ports.values()))
        return (
            f"harness::Port harness::port(int64_t index) {{ switch (index) {{\n{cases}\n}} _exit(4); }}\n"
            f"void harness::reset() {{\n{self._reset()}\n}}\n"
        )

    def _reset(self) -> str:
        device = self._device
        filled = {name for _, name, _ in device.arange_arrays} | set(device.static_arrays)
        zeroed = {name for _, name in device.zero_arrays} - filled
        fixed = [each for each, name in device.arrays.items() if name in zeroed and each not in device.dynamic_arrays]
        table = ", ".join(map(self._port, fixed))
        lines = [f"for (Port each : std::initializer_list<Port>{{{table}}}) memset(each.data, 0, each.bytes);"]
        # The others start empty, though Brian2 may already know the size that `connect` will give them.
        sizes = {name: each.size if name in zeroed else 0 for each, name in device.dynamic_arrays.items()}
        lines += [f"refill(brian::{name}, {size});" for name, size in sizes.items()]
        pathways = [each for member in self._assembly for each in getattr(member, "_pathways", ())]
        lines += [f"drain(*brian::{each.name}.queue[0]);" for each in pathways]
        lines += [f"spans::{name} = Span();" for name in self._spans]
        return "\n".join([*lines, "brian::network.t = 0;"])

    def _port(self, variable: ArrayVariable) -> str:
        name = self._device.get_array_name(variable, access_data=False)
        if isinstance(variable, DynamicArrayVariable):
            return f"growing(brian::{name})"
        return f"fixed(brian::{name}, {variable.size})"

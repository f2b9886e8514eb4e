"""The C++ around a network's arrays: where they live, how the harness finds them, and how they start again."""

import math
import re
from typing import Any

import brian2
from brian2.core.variables import ArrayVariable, DynamicArrayVariable

from spiking_ccon.spiking.loop.assembly import Assembly

_LARGEST_STATIC = 2**16


class Arrays:
    """Small arrays get fixed addresses, so that the compiler knows them apart and need not look them up."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly, self._device = assembly, brian2.get_device()
        self._fixed = {
            name: each for each, name in self._device.arrays.items() if not isinstance(each, DynamicArrayVariable)
        }
        self._static = {name: each for name, each in self._fixed.items() if each.size <= _LARGEST_STATIC}
        self._spans = sorted({name for name, _ in assembly.regular.spans.values()})
        self._ports = {name: (self._port(each), each.dtype, each.size) for name, each in assembly.ports().items()}
        self._ports |= {f"spans.{name}": (f"fixed(spans::{name}.ends, 2)", "int32", 2) for name in self._spans}
        self._ports["harness.recording"] = "fixed(&recording, 1)", "int32", 1

    def ports(self) -> list[list[Any]]:
        return [[name, brian2.numpy.dtype(dtype).str, size] for name, (_, dtype, size) in self._ports.items()]

    def declarations(self) -> str:
        storage = "\n".join(
            f"alignas({64 if each.size >= 4 else 16}) {_type(each)} {name}[{_padded_size(each)}];"
            for name, each in self._static.items()
        )
        spans = "".join(f"Span {name};" for name in self._spans)
        return f"namespace storage {{\n{storage}\n}}\nnamespace harness::spans {{ {spans} }}"

    def addressed(self, code: str) -> str:
        """Of a code object."""
        return re.sub(r"(_ptr(\w+) = )\2;", lambda found: self._in_storage(found) or found[0], code)

    def allocated(self, code: str) -> str:
        """Of `objects.cpp`."""
        return re.sub(r"((\w+) = )new \w+\[\d+\];", lambda found: self._in_storage(found) or found[0], code)

    def _in_storage(self, found: re.Match[str]) -> str:
        return f"{found[1]}storage::{found[2]};" * (found[2] in self._static)

    def definitions(self) -> str:
        """What `harness.h` leaves to be generated."""
        cases = "\n".join(f"case {n}: return {port};" for n, (port, _, _) in enumerate(self._ports.values()))
        allocated = {*self._fixed, *self._device.static_arrays} - set(self._device.dynamic_arrays.values())
        released = "\n".join(f"delete[] brian::{name};" for name in sorted(allocated - set(self._static)))
        return (
            f"harness::Port harness::port(int64_t index) {{ switch (index) {{\n{cases}\n}} _exit(4); }}\n"
            f"void harness::release() {{\n{released}\n}}\n"
            f"void harness::reset() {{\n{self._reset()}\n}}\n"
        )

    def _reset(self) -> str:
        device = self._device
        zeroed = {name for _, name in device.zero_arrays} - {name for _, name, _ in device.arange_arrays}
        table = ", ".join(self._port(each) for name, each in self._fixed.items() if name in zeroed)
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
        return f"fixed({'storage' if name in self._static else 'brian'}::{name}, {variable.size})"


def _padded_size(variable: ArrayVariable) -> int:
    """An odd number of cache lines, or the same element of many arrays could fall on the same place in the cache."""
    per_line = 64 // brian2.numpy.dtype(variable.dtype).itemsize
    return (math.ceil(variable.size / per_line) | 1) * per_line if variable.size > per_line else variable.size


def _type(variable: ArrayVariable) -> str:
    return brian2.codegen.generators.cpp_generator.c_data_type(variable.dtype)

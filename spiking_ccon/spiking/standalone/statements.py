"""Brian2's generator of C++ statements, with their reads and writes arranged for the compiler.

The arithmetic, and its order, stay Brian2's.
"""

from collections import Counter
from collections.abc import Mapping

import brian2
from brian2.codegen.generators.cpp_generator import CPPCodeGenerator
from brian2.codegen.statements import Statement
from brian2.utils.stringtools import get_identifiers

from spiking_ccon.spiking.standalone.plans import LOOPS, Plan

Blocks = Mapping[str | None, list[Statement]]
Code = dict[str | None, list[str]]


class PlannedGenerator(CPPCodeGenerator):
    universal_support_code = ""  # The unit has one copy of it, which is quicker to compile than one per code object.
    _translated: dict[str, str]

    def translate_statement_sequence(self, scalar: Blocks, vector: Blocks) -> tuple[Code, Code, dict[str, object]]:
        self._translated = {}
        scalar_code, vector_code, keywords = super().translate_statement_sequence(scalar, vector)
        if (planner := brian2.get_device().planner) is None:  # The network is still being wired.
            return scalar_code, vector_code, keywords
        statements = vector.get(None, [])
        read, _, indices, _ = self.arrays_helper([*scalar.get(None, []), *statements])
        plan = planner.plan(self.owner.name, self.template_name, self.name, [self.variables[n] for n in read | indices])
        if self.template_name in LOOPS:
            vector_code = {None: self._loop_body(statements, plan)}
        return scalar_code, vector_code, keywords | {"plan": plan}

    def translate_expression(self, expression: str) -> str:
        if expression not in self._translated:
            self._translated[expression] = super().translate_expression(expression)
        return self._translated[expression]

    def translate_statement(self, statement: Statement) -> str:
        if statement.var == "_cond":  # As Brian2's char, it would keep a threshold from being vectorised.
            return f"const bool _cond = {self.translate_expression(statement.expr)};"
        return super().translate_statement(statement)

    def _pointer(self, name: str) -> str:
        return self.get_array_name(self.variables[name])

    def _loop_body(self, statements: list[Statement], plan: Plan) -> list[str]:
        """Brian2 reads all variables first and writes them last. With hundreds, each would pass through the stack.

        So a number whose array is used once is read just before its first use, or written just after its last change.
        """
        read, write, indices, conditions = self.arrays_helper(statements)
        read = {name for name in read if name in write or not self.variables[name].scalar}  # Those are read already.
        written = set(map(self._pointer, write))
        in_runs = {
            name
            for name in read | indices
            if self._pointer(name) in plan.steps.keys() - written and self.variable_indices[name] == "_idx"
        }
        plan.is_independent = self._is_independent(read | indices, write, plan)
        uses = Counter(map(self._pointer, [*read, *indices, *write]))
        movable = set() if conditions else {name for name in read | write if uses[self._pointer(name)] == 1}
        late = {name for name in movable & read if self.variables[name].dtype == float}
        last_changes = {each.var: number for number, each in enumerate(statements)}

        lines = [
            f"const {self.c_data_type(self.variables[name].dtype)} {name} = {plan.element(self._pointer(name))};"
            for name in sorted(in_runs)
        ]
        lines += self.translate_to_read_arrays(read - in_runs - late, write, indices - in_runs)
        lines += self.translate_to_declarations(read, write, indices)
        for number, statement in enumerate(statements):
            needed = late & get_identifiers(statement.expr)
            late -= needed
            lines += self.translate_to_read_arrays(needed, write, set())
            lines += self.translate_to_statements([statement], conditions)
            if statement.var in movable & write and last_changes[statement.var] == number:
                lines += self.translate_to_write_arrays({statement.var})
        return lines + self.translate_to_write_arrays(write - movable)

    def _is_independent(self, read: set[str], write: set[str], plan: Plan) -> bool:
        """Says whether no element's reads through an index can meet another's writes, which compilers cannot see."""
        if self.template_name == "summed_variable":
            return plan.steps.get(self._pointer("_postsynaptic_idx")) == 1
        written = set(map(self._pointer, write))
        used = {(self._pointer(name), self.variable_indices[name]) for name in read | write}
        own = {"_idx", *(name for name in read if plan.steps.get(self._pointer(name)))}
        touched = [index for pointer, index in used if pointer in written]
        return len(touched) == len(written) and own.issuperset(touched)

{# The arrays `in_place` have fixed addresses, so that the compiler knows them apart and need not look them up.
   The other specifications leave them out. The harness moves all values, so there is no code for files. #}
{% import 'stock/objects.cpp' as _stock with context %}

{% macro h_file() %}
#pragma once
{{ _stock.h_file() }}
namespace brian {
{% for name, type, size, room in in_place %}
alignas({{64 if size >= 4 else 16}}) inline {{type}} {{name}}[{{room}}];
const int _num_{{name}} = {{size}};
{% endfor %}
}
{% endmacro %}

{% macro cpp_file() %}
#include "objects.h"
#include "harness.h"
#include <numeric>

namespace brian {
std::string results_dir;
std::vector<RandomGenerator> _random_generators(1);
{% for each in networks %}
Network {{each.name}};
{% endfor %}
{% for each in clocks | sort(attribute='name') %}
Clock {{each.name}};
{% endfor %}
{% for name, type, size in on_heap %}
{{type}}* {{name}};
const int _num_{{name}} = {{size}};
{% endfor %}
{% for variable, name in dynamic_array_specs | dictsort(by='value') %}
std::vector<{{c_data_type(variable.dtype)}}> {{name}};
{% endfor %}
{% for each in synapses | sort(attribute='name') %}
{% for path in each._pathways %}
SynapticPathway {{path.name}}({{dynamic_array_specs[path.synapse_sources]}}, {{path.source.start}}, {{path.source.stop}});
{% endfor %}
{% endfor %}
void set_variable_by_name(std::string, std::string) {}
}

__attribute__((optimize("O1"))) void _init_arrays() {
    using namespace brian;
    {% for name, type, size in on_heap %}
    {{name}} = new {{type}}[{{size}}]();
    {% endfor %}
    {% for variable, name in zero_arrays if variable in dynamic_array_specs %}
    {{name}}.resize({{variable.size}});
    {% endfor %}
    {% for variable, name, start in arange_arrays %}
    std::iota({{name}}, {{name}} + {{variable.size}}, {{start}});
    {% endfor %}
}

void _load_arrays() {
    {% for name, size in loaded %}
    harness::read_constants("{{name}}", harness::fixed(brian::{{name}}, {{size}}));
    {% endfor %}
}

void _write_arrays() {}

void _dealloc_arrays() {
    {% for name, type, size in on_heap %}
    delete[] brian::{{name}};
    {% endfor %}
}
{% endmacro %}

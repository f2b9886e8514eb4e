{# USES_VARIABLES { N } #}
{% extends 'common_group.cpp' %}

{% block maincode %}
    {% set _totals = get_array_name(_target_var) %}
    {{plan.swap}}
    const int _target_size = {{constant_or_scalar(_target_size_name, variables[_target_size_name])}};
    for (int _target_idx = 0; _target_idx < _target_size; _target_idx++) {{_totals}}[_target_idx + {{_target_start}}] = 0;
    const size_t _vectorisation_idx = -1;
    {{scalar_code|autoindent}}
    {{plan.over_runs(N)}}
    {{plan.promise}}
    for (int _idx = _run; _idx < {{plan.end_of_run}}; _idx++) {
        const size_t _vectorisation_idx = _idx;
        {{vector_code|autoindent}}
        {{_totals}}[{{plan.element(get_array_name(_index_var))}}] += _synaptic_var;
    }
{% endblock %}

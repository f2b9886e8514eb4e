{# USES_VARIABLES { _n_sources, _n_targets, delay, _source_dt } #}
{% extends 'stock/synapses_push_spikes.cpp' %}

{% block maincode %}
{% if not plan.fired %}
{{ super() }}
{% endif %}
{% endblock %}

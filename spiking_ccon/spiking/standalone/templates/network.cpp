{% import 'stock/network.cpp' as _stock with context %}
{% macro h_file() %}{{ _stock.h_file() }}{% endmacro %}

{# Brian2's loop looks up every object's clock in every step, which takes a third of a small network's time. #}
{% macro cpp_file() %}
#include "network.h"
#include "harness.h"

bool Network::_globally_stopped = false;
bool Network::_globally_running = false;
Network::Network() { t = 0; }
void Network::clear() { objects.clear(); }
void Network::add(decltype(objects)::value_type::first_type clock, codeobj_func code) { objects.push_back({clock, code}); }

void Network::run(const double duration, void (*)(const double, const double, const double, const double), const double) {
    clocks.clear();
    for (auto& each : objects) clocks.insert(each.first);
    for (auto clock : clocks) clock->set_interval(t, t + duration);
    _globally_stopped = false;
    harness::step(objects, clocks, _globally_stopped);
}
{% endmacro %}

# @package probe.views
# The error with test-time flips and shifts.
_target_: regexp.probes.views.Views

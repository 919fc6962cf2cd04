# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A CPU without PT, booted with the logger on.

check "one line says why the logger is off" \
	same "$(dmesg | grep -o 'intel_pt_log: .*')" "intel_pt_log: off: this CPU has no Intel PT"
check "state" shows state off
check "no CPU is traced" shows cpu1/state off
check "it has no periods" shows psb_periods ""
for setting in "enable 1" "pages 64" "filter schedule"; do
	# shellcheck disable=SC2086 # a file and its value
	check "$setting is refused" refused $setting "has no Intel PT"
done
echo 0 >/proc/sys/kernel/panic_on_oops
provoke 1 warn freeze oops
check "the hooks do nothing" shows reason ""

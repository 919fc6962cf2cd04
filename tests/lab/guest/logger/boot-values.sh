# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Every setting from the command line, two of them bad. tests/full/kernel-guests.t gives them.

check "cpus" untraced off 0
check "pages" shows pages 16
# A filter and a TraceStop range, PSB 2, CYC 3, MTC 6, user mode; no TSC, and returns compressed
check "the packet settings and ranges" ctl_bits 1 0 -1 0x210219a30f
check "freeze_on" shows freeze_on warn,rcu_stall
check "a bad value keeps the default" shows hold 0
check "and is reported" logged "hold refused: expected on, off"
check "an unknown setting is reported" logged "ignoring intel_pt_log.release"
check "the logger says what it traces" logged "tracing CPUs 1, 16 pages each"
check "a range waits for its module" same "$(msr 1 0x582)" 0x0000000000000000
put stop ""
check "the module loaded after boot fills its range" \
	same "$(msr 1 0x580)" "$(awk '$1 == "logger_test" { print $6 }' /proc/modules)"

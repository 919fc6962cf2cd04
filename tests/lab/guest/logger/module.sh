# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What only the module does: loading, refusing to, and unloading. Needs 2 CPUs, and the module
# loaded with enable=1.

mount -t debugfs debugfs /sys/kernel/debug
mount -t tracefs tracefs /sys/kernel/tracing
ftrace_switch=/proc/sys/kernel/ftrace_enabled
kprobes_switch=/sys/kernel/debug/kprobes/enabled

nothing_left() {
	[ ! -e "$LOG" ] && [ ! -e /sys/module/intel_pt_log ] && ctl_bits 0 0 1 0 && ctl_bits 1 0 1 0 &&
		same "$(cat /sys/kernel/tracing/enabled_functions /sys/kernel/debug/kprobes/list)" ""
}

# not_loaded REASON PARAMETER...
not_loaded() {
	local reason=$1

	shift
	dmesg -c >/dev/null
	! load "$@" 2>/dev/null && logged "not loaded: $reason" && nothing_left
}

check "it says which hooks it got" logged "hooked: $(cat "$LOG/hooks")"
check "and ftrace and kprobes agree" \
	same "$(cat /sys/kernel/tracing/enabled_functions /sys/kernel/debug/kprobes/list | wc -l)" \
	"$(sed 's/ sched_switch .*//' "$LOG/hooks" | wc -w)"
check "ftrace cannot be switched off under it" not sh -c "echo 0 >$ftrace_switch"

put hold 1
provoke 1 emergency
check "a message's level is no reason to freeze" shows reason ""
provoke 1 false_alarm
check "one that often comes before a crash is" shows reason "error message"
check "but it is not held, and tracing resumes" becomes state running
check "on both CPUs" tracing 0 1

echo 0 >/proc/sys/kernel/panic_on_oops
echo 0 >$kprobes_switch
provoke 1 bug
check "with kprobes switched off, a BUG still freezes" shows reason BUG
echo 1 >$kprobes_switch
check "unloading cannot discard a held trace" not rmmod intel_pt_log
put release 1

echo oops_begin >/sys/kernel/tracing/set_ftrace_filter
echo function >/sys/kernel/tracing/current_tracer
provoke 1 oops
check "a hook works beside the function tracer" shows reason oops
echo nop >/sys/kernel/tracing/current_tracer
put release 1

echo 0 >/sys/devices/system/cpu/cpu1/online
check "it unloads, even with a CPU offline" rmmod intel_pt_log
echo 1 >/sys/devices/system/cpu/cpu1/online
check "and leaves nothing" nothing_left
check "perf has PT back" use-pt -1

for name in enable user tsc noretcomp hold; do
	check "$name=2" not_loaded "expected on, off" enable=1 $name=2
done
check "cpus=2" not_loaded "expected a list of CPUs" enable=1 cpus=2
check "pages=3" not_loaded "expected a power of two" enable=1 pages=3
check "pages=65536" not_loaded "2 rings of 65536 pages exceed" enable=1 pages=65536
for name in mtc_period cyc_thresh psb_period; do
	check "$name=15" not_loaded "this CPU supports" enable=1 $name=15
done
for name in filter stop; do
	check "$name=nothing" not_loaded "there is no function" enable=1 $name=nothing
done
check "keep=oops" not_loaded "expected any of" enable=1 keep=oops
check "freeze_on=oops" not_loaded "expected any of" enable=1 freeze_on=oops
check "the log names the parameter" logged "freeze_on refused"

dmesg -c >/dev/null
check "it is refused while perf has one of the CPUs" \
	use-pt 1 "! insert /modules/intel_pt_log.ko enable=1"
check "and says so" logged "not loaded: perf is using PT"
check "leaving the other CPU as it was" nothing_left
check "unless it is to stay off" use-pt 1 "insert /modules/intel_pt_log.ko ''"
check "which it is by default" untraced off 0 1
rmmod intel_pt_log

echo 0 >$ftrace_switch
check "ftrace switched off" not_loaded "ftrace is switched off" enable=1
echo 1 >$ftrace_switch

check "every parameter" load enable=1 cpus=1 pages=16 user=on tsc=off noretcomp=1 mtc_period=6 \
	cyc_thresh=3 psb_period=2 'filter=logger_test:*' 'stop=logger_guest:*' \
	freeze_on=warn,rcu_stall hold=1
check "cpus" untraced off 0
check "pages" shows pages 16
# A filter and a TraceStop range, PSB 2, CYC 3, MTC 6, user mode, DisRETC; no TSC
check "the packet settings and ranges" ctl_bits 1 0 -1 0x210219ab0f
check "freeze_on" shows freeze_on warn,rcu_stall
check "hold" shows hold 1
insmod /modules/logger_guest.ko
check "a range waited for its module" \
	same "$(msr 1 0x582)" "$(awk '$1 == "logger_guest" { print $6 }' /proc/modules)"
rmmod logger_guest
rmmod intel_pt_log
load enable=1

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Takes each of the logger's paths once, for lockdep and KASAN to watch. Needs 2 CPUs.

online=/sys/devices/system/cpu/cpu1/online

for setting in "enable 1" "enable 0" "enable 1" "pages 1" "pages 16" "cpus 1" "cpus all" \
	"filter schedule"; do
	# shellcheck disable=SC2086 # a file and its value
	check "$setting" put $setting
done
check "a bad range" refused stop 0x1-0x2 "not in the kernel's"
insmod /modules/logger_guest.ko
check "a range in a module" put stop 'logger_guest:*'
check "which goes" rmmod logger_guest
check "and comes" insmod /modules/logger_guest.ko
put stop ""
put filter ""
put stop logger_test:logger_stop_here
provoke 0 stop
check "TraceStop" becomes cpu0/state tracestop
put stop ""

echo 0 >$online
echo 1 >$online
check "hotplug" shows cpu1/state running
put enable 0
check "perf" use-pt 0 "! echo 1 >$LOG/enable"
put enable 1
check "perf's rescheduling" pin-event
provoke 1 patch
check "BPF" run-bpf

put freeze_on warn,kasan
provoke 1 warn
check "a WARN freezes" shows reason WARN
check "and tracing resumes" becomes state running
put freeze 1
echo 0 >$online
echo 1 >$online
put release 1
check "hotplug during a freeze" tracing 0 1
put snapshot 1
check "a snapshot" put snapshot 0
sh -c "echo 1 >$LOG/snapshot"
check "one whose task has gone" becomes state running

provoke 1 vmx_on vmx_off
if [ -e "$LOG/hooks" ]; then
	provoke 1 false_alarm
	check "a message freezes, and tracing resumes" becomes state running
	put snapshot 1
	check "unloading, in the middle of a snapshot" rmmod intel_pt_log
	check "a failed load" not load enable=1 pages=3
	check "a load that fails late" use-pt 1 "! insert /modules/intel_pt_log.ko enable=1"
	check "loading" load enable=1 freeze_on=warn,kasan
fi

# Lockdep turns itself off at the first KASAN report or oops.
check "lockdep is still on" grep -q 'debug_locks: *1' /proc/lockdep_stats
put hold 1
provoke 1 use_after_free
check "freeze_on=kasan" shows reason KASAN
check "which is held" shows state held
put release 1
put hold 0
# KASAN reports only once, or it would catch this before the oops.
echo 0 >/proc/sys/kernel/panic_on_oops
provoke 1 oops
check "an oops freezes" shows reason oops
check "and tracing resumes" becomes state running

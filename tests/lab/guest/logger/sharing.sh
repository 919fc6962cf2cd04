# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Living with hotplug, perf, KVM and suspend. Needs 2 CPUs.

online=/sys/devices/system/cpu/cpu1/online

echo 0 >$online
check "an offline CPU keeps its ring" shows cpu1/state stopped
check "the other CPU goes on" tracing 0
echo 1 >$online
check "a CPU that comes back is traced" tracing 0 1
echo 0 >$online
put enable 0
put enable 1
check "a CPU that is offline at the start has no ring" shows cpu1/state off
echo 1 >$online
check "and gets one when it comes" tracing 0 1

check "perf cannot trace a CPU while the logger is on" not use-pt 0
check "nor a task" not use-pt -1
put enable 0
check "off clears TraceEn" untraced off 0 1
check "freeze is refused while off" refused freeze 1 "is off"
for cpu in 0 1 -1; do
	check "perf has PT back (CPU $cpu), and keeps the logger out" \
		use-pt $cpu "! echo 1 >$LOG/enable && grep -q 'perf is using PT' $LOG/error"
	check "the refusal leaves the logger off (CPU $cpu)" untraced off 0 1
done
put cpus 0
put enable 1
check "the logger takes PT back" tracing 0
check "perf can trace a CPU that the logger does not, and a freeze leaves it alone" \
	use-pt 1 "echo 1 >$LOG/freeze && msr 1 $RTIT_CTL | grep -q '[13579bdf]$'"
put release 1
check "a setting that needs perf's CPU is refused, and the old one runs on" \
	use-pt 1 "! echo 0-1 >$LOG/cpus && grep -qx 0 $LOG/cpus && grep -qx running $LOG/cpu0/state"
put cpus 0-1

provoke 1 vmx_on
check "a CPU that cannot trace with VMX on stops before it" untraced vmx 1
check "and the other goes on" tracing 0
check "state says so" shows state vmx
check "and so does the log, with the remedy" \
	sh -c 'dmesg | grep -q "CPU 1 stops tracing: .*kvm.enable_virt_at_load=0"'
put pages 32
check "a new ring waits for VMX to go off" untraced vmx 1
provoke 1 vmx_off
check "and then starts" tracing 0 1
provoke 1 vmx_on
put freeze 1
provoke 1 vmx_off
check "VMX going off does not end a freeze" ctl_bits 1 0 1 0
put release 1
check "which ends as usual" tracing 0 1

# This line tells the host to wake the machine once it is asleep.
echo "check: suspending"
echo deep >/sys/power/mem_sleep
check "the machine suspends to RAM" sh -c 'echo mem >/sys/power/state'
check "both CPUs trace after suspend" tracing 0 1
check "and into their own rings" test $(($(msr 0 0x560))) != 0

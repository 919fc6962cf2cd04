# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Freezes that the kernel survives: resuming, hold, and the optional reasons. Needs 2 CPUs.

resumed_from() {
	becomes state running && shows reason "$1" && becomes cpu1/state running && tracing 0 1
}

held_by() {
	shows state held && shows reason "$1" && untraced frozen 0 1
}

released() {
	put release 1 && shows state running && tracing 0 1
}

# These come first, since a kernel that has oopsed reports no hung tasks.
put hold 1
put freeze_on hung_task
echo 1 >/proc/sys/kernel/hung_task_timeout_secs
provoke 1 hang
echo 0 >/proc/sys/kernel/hung_task_timeout_secs
check "freeze_on=hung_task" held_by "hung task"
released

put freeze_on rcu_stall
echo 3 >/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout
# Ending a process starts a grace period, for the hog to stall.
on 0 sh -c 'usleep 300000; /bin/true' &
provoke 1 hog
check "freeze_on=rcu_stall" held_by "RCU stall"
released
put freeze_on ""
put hold 0

echo 0 >/proc/sys/kernel/panic_on_oops

put hold 1
provoke 1 warn
check "a WARN does not freeze by default" tracing 0 1
put hold 0

provoke 1 oops
check "tracing resumes after an oops" resumed_from oops
provoke 0 bug
check "tracing resumes after a BUG" resumed_from BUG
provoke 0 gp
check "tracing resumes after a general protection fault" resumed_from oops

put freeze_on warn
provoke 0 interlope bug
provoke 0 withdraw
check "a WARN that ends on another CPU does not thaw a BUG's freeze" \
	sh -c 'dmesg | grep -q "TraceEn is 0 in the middle of a BUG"'
check "which ends with the BUG's own report" resumed_from BUG
put freeze_on ""

put hold 1
provoke 1 oops
usleep 200000
check "hold keeps an oops's freeze" held_by oops
pointer=$(msr 0 0x561)
provoke 0 bug
check "hold keeps the first freeze" held_by oops
pin-event
check "perf's rescheduling does not restart a frozen CPU" held_by oops
check "a setting cannot discard a frozen trace" refused pages 64 "release it first"
check "nor can turning the logger off" refused enable 0 "release it first"
echo 0 >/sys/devices/system/cpu/cpu1/online
echo 1 >/sys/devices/system/cpu/cpu1/online
check "nor can CPU hotplug" held_by oops
check "the frozen ring was not written to" same "$(msr 0 0x561)" "$pointer"
check "release" released

put freeze_on kasan,warn
check "freeze_on reads back" shows freeze_on warn,kasan
provoke 1 warn
check "freeze_on=warn" held_by WARN
released
provoke 1 warn_once
check "a WARN_ON_ONCE freezes once" held_by WARN
released
provoke 1 warn_once
check "and not again" tracing 0 1
put hold 0
provoke 1 warn
check "without hold, tracing resumes after a WARN" resumed_from WARN

provoke 1 freeze
usleep 200000
check "intel_pt_log_freeze() is held without hold" held_by requested
released
put freeze 1
check "a freeze through sysfs" held_by requested
released

put hold 1
check "a snapshot begins" put snapshot 1
usleep 100000
check "and lasts" untraced frozen 0 1
check "with its own reason" shows reason snapshot
check "another task cannot begin one" not sh -c "echo 1 >$LOG/snapshot"
check "nor end this one" not sh -c "echo 0 >$LOG/snapshot"
check "it ends" put snapshot 0
check "at once, even with hold" tracing 0 1
check "and only once" refused snapshot 0 "has ended, or never began"
put hold 0
sh -c "echo 1 >$LOG/snapshot; kill -KILL \$\$"
check "a snapshot ends with its task" resumed_from snapshot
sh -c "echo 1 >$LOG/snapshot; kill -STOP \$\$; echo 0 >$LOG/snapshot" &
until grep -q stopped /proc/$!/status; do usleep 10000; done
check "and when its task is stopped" resumed_from snapshot
kill -CONT $!
check "which that task is told" not wait $!
put snapshot 1
check "release ends a snapshot" released
check "which its task is told" refused snapshot 0 "has ended"
put freeze 1
check "a held trace can have a snapshot" sh -c "echo 1 >$LOG/snapshot && echo 0 >$LOG/snapshot"
check "and stays held" held_by requested
released

check "no freeze's NMI was taken for a stray one" not sh -c 'dmesg | grep "unknown reason"'

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# shellcheck disable=SC2154 # the test sets rounds
# Takes snapshots while CPU 1 works and the kernel patches its code. One in three is killed.

taskset -p 1 $$ >/dev/null

# The second write to the logger's file is the one that would end the pause.
killed() {
	strace -o /dev/null -f --seccomp-bpf -P "$LOG/snapshot" -e trace=pwrite64 \
		-e inject=pwrite64:error=EIO:signal=KILL:when=2 vmcore-ptdump /proc/kcore
	same $? 137 && becomes state running
}

# whole TEXT OPTION...
whole() {
	local text=$1

	shift
	vmcore-ptdump "$@" /proc/kcore >/tmp/said 2>&1 && grep -q -e "$text" /tmp/said &&
		! grep warning /tmp/said || ! cat /tmp/said
}

# shellcheck disable=SC2016 # that shell expands it
on 1 sh -c 'while :; do
	for flag in 0 1; do
		cat /proc/meminfo
		echo $flag >/proc/sys/kernel/sched_schedstats
		usleep 20000
	done
done >/dev/null' &

for round in $(seq "$rounds"); do
	if [ $((round % 3)) = 2 ]; then
		check "snapshot $round is killed" killed
	elif [ $((round % 10)) = 1 ]; then
		check "snapshot $round has a summary" whole "This is a snapshot"
	else
		check "snapshot $round has branches" whole "-> " -v branches -n 1000
	fi
	check "and both CPUs trace" tracing 0 1
done

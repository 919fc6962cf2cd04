# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Commands for a scenario's setup and script.

# on CPU COMMAND...
on() {
	local mask=$((1 << $1))

	shift
	taskset "$(printf %x "$mask")" "$@"
}

# busy ROUNDS CPU...: varied system calls on each CPU at once. A round is roughly 150 KB of
# kernel trace.
busy() {
	local rounds=$1 cpu jobs=

	shift
	for cpu; do
		on "$cpu" sh -c "for i in \$(seq $rounds); do
			ls -lR /sys/devices/system/cpu/cpu0; cat /proc/meminfo /proc/self/maps
		done >/dev/null" &
		jobs="$jobs $!"
	done
	# shellcheck disable=SC2086 # a list of numbers
	wait $jobs
}

# keep_busy CPU...: each CPU goes on with system calls from now on, through any crash report.
keep_busy() {
	local cpu

	for cpu; do
		on "$cpu" sh -c 'while :; do cat /proc/meminfo; done >/dev/null' &
	done
	usleep 30000
}

# bug CPU NAME: sets off one of the bugs in modules/bugs.
bug() {
	on "$1" sh -c "echo $2 >/proc/bugs; sleep 60"
}

# lkdtm CPU KIND: sets off one of the kernel's own test crashes. Needs lkdtm.ko loaded.
lkdtm() {
	mount -t debugfs debugfs /sys/kernel/debug
	on "$1" sh -c "echo $2 >/sys/kernel/debug/provoke-crash/DIRECT"
}

# sysrq_crash CPU
sysrq_crash() {
	on "$1" sh -c 'echo c >/proc/sysrq-trigger'
}

# monitor COMMAND...: asks the host to give QEMU's monitor a command, and does not wait for it.
monitor() {
	echo "lab-monitor: $*"
}

# module_text MODULE: where the module lies, code first, as START/SIZE, for perf's --filter.
module_text() {
	awk -v name="$1" '$1 == name { print $6 "/" $2 }' /proc/modules
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Checks that run inside a guest with the logger. Each prints one line, "check: ok|FAILED NAME".
# The registers are read through /dev/cpu, so a check does not take the logger's word for them.
# Starting a process is slow under emulation, so these use the shell's own commands where they can.

LOG=/sys/kernel/intel_pt_log
RTIT_CTL=0x570

# check NAME COMMAND...
check() {
	local name=$1

	shift
	if "$@"; then
		echo "check: ok $name"
	else
		echo "check: FAILED $name"
	fi
}

same() {
	[ "$1" = "$2" ] && return
	echo "got '$1', wanted '$2'"
	return 1
}

put() {
	echo "$2" >"$LOG/$1"
}

# shows FILE VALUE
shows() {
	local got

	read -r got <"$LOG/$1" && same "$got" "$2"
}

# becomes FILE VALUE: resuming is the job of a worker, so it takes a moment.
becomes() {
	for _ in $(seq 50); do
		! shows "$@" >/dev/null || return 0
		usleep 20000
	done
	shows "$@"
}

# ctl_bits CPU SHIFT MASK VALUE
ctl_bits() {
	same $(($(msr "$1" $RTIT_CTL) >> $2 & $3)) $(($4))
}

# tracing CPU...: TraceEn is set, and the output pointer moves.
tracing() {
	local cpu

	for cpu; do
		shows "cpu$cpu/state" running && ctl_bits "$cpu" 0 1 1 &&
			[ "$(msr "$cpu" 0x561)" != "$(msr "$cpu" 0x561)" ] || return
	done
}

# untraced STATE CPU...
untraced() {
	local state=$1 cpu

	shift
	for cpu; do
		shows "cpu$cpu/state" "$state" && ctl_bits "$cpu" 0 1 0 || return
	done
}

# refused FILE VALUE REASON: the write fails, says why, and changes nothing.
refused() {
	local file=$1 value state why

	# Actions cannot be read.
	case $file in freeze | release | snapshot) file=state ;; esac
	read -r value <"$LOG/$file"
	read -r state <$LOG/cpu0/state
	! put "$1" "$2" 2>/dev/null && shows "$file" "$value" && shows cpu0/state "$state" || return
	read -r why <$LOG/error
	[ "${why#*"$3"}" != "$why" ] || same "$why" "...$3..."
}

logged() {
	dmesg | grep -qF "intel_pt_log: $1"
}

# provoke CPU ACTION...: see modules/logger/logger_test.c. The writer may not survive.
provoke() {
	local cpu=$1

	shift
	on "$cpu" sh -c "echo $* >/proc/logger_test" || true
}

# load PARAMETER...: the logger's module. busybox would try again after a refusal.
load() {
	insert /modules/intel_pt_log.ko "$*"
}

not() {
	! "$@"
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Checks that run inside a guest with the logger. Each prints one line, "check: ok|FAILED NAME".
# The registers are read through /dev/cpu, so a check does not take the logger's word for them.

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
	same "$(cat "$LOG/$1")" "$2"
}

# becomes FILE VALUE: resuming is the job of a worker, so it takes a moment.
becomes() {
	for _ in $(seq 50); do
		[ "$(cat "$LOG/$1")" != "$2" ] || return 0
		usleep 20000
	done
	shows "$@"
}

# msr CPU NUMBER
msr() {
	printf '0x%s' "$(dd if="/dev/cpu/$1/msr" bs=8 count=1 skip=$(($2)) iflag=skip_bytes \
		status=none | od -An -tx8 | tr -d ' ')"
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
	local before

	before=$(snapshot "$1")
	! put "$1" "$2" 2>/dev/null && same "$(snapshot "$1")" "$before" &&
		{ grep -qF "$3" $LOG/error || shows error "...$3..."; } &&
		dmesg | grep "intel_pt_log: $1 refused" | tail -n 1 | grep -qF "$3"
}

snapshot() {
	cat "$LOG/$1" $LOG/state $LOG/cpu0/state 2>/dev/null
	msr 0 $RTIT_CTL 2>/dev/null
}

# provoke CPU ACTION...: see modules/logger/logger_test.c. The writer may not survive.
provoke() {
	local cpu=$1

	shift
	on "$cpu" sh -c "echo $* >/proc/logger_test" || true
}

not() {
	! "$@"
}

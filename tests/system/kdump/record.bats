#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# How ptdump-record.service chooses, on made-up machines. full/debian.t runs it under systemd.
load ../../helpers/helpers

RECORD=$ROOT/ptdump/kdump/ptdump-record
LOGGER=sys/kernel/intel_pt_log

# stand_in NAME [COMMAND]: a program that notes how it was called.
stand_in() {
	printf '#!/bin/sh\necho "%s $*" >>"%s/calls"\n%s\n' "$1" "$PWD" "${2:-}" >"bin/$1"
	chmod +x "bin/$1"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p bin run sys/kernel sys/bus/event_source/devices/intel_pt/caps
	: >calls
	stand_in perf
	stand_in sleep
	stand_in systemctl 'echo running'
	stand_in modprobe 'exit 1'
	export PTDUMP_ROOT=$PWD PATH=$PWD/bin:$ROOT/ptdump/kdump:$PATH
}

has_logger() {
	mkdir -p $LOGGER
	echo "$1" >$LOGGER/state
}

@test "the kernel's own logger comes first, and is turned on and off" {
	has_logger off
	"$RECORD" start
	[[ $(<$LOGGER/enable) == 1 ]]
	has_logger running
	"$RECORD" run
	[[ $(<calls) == 'sleep infinity' ]]
	"$RECORD" stop
	[[ $(<$LOGGER/enable) == 0 ]]
}

@test "a logger that was on already is left on" {
	has_logger running
	"$RECORD" start
	"$RECORD" stop
	[[ ! -e $LOGGER/enable ]]
}

@test "the module comes next, and traces on through a shutdown" {
	stand_in modprobe "mkdir $LOGGER; echo running >$LOGGER/state"
	"$RECORD" start
	"$RECORD" run
	[[ $(<calls) == $'modprobe intel_pt_log enable=1\nsleep infinity' ]]
	stand_in systemctl 'echo stopping'
	"$RECORD" stop
	[[ ! -e $LOGGER/enable ]]
}

@test "perf is the last resort, says so, and gets the longest MTC period up to 9" {
	"$RECORD" start
	run -0 "$RECORD" run
	[[ $output == *'last resort'*ptdump-dkms* ]]
	grep -qx 'perf record -a -S .* --no-bpf-event --switch-events -e intel_pt//k -m 32,1M' calls
	echo 1249 >sys/bus/event_source/devices/intel_pt/caps/mtc_periods
	"$RECORD" run
	grep -q ' -e intel_pt/mtc_period=9/k -m 32,1M$' calls
	PTDUMP_PERF_ARGS='-e intel_pt// --filter *' "$RECORD" run
	grep -q -- '--no-bpf-event --switch-events -e intel_pt// --filter \*$' calls
}

@test "perf gets its arguments from a line that systemd passes over" {
	mkdir -p etc/default
	printf '\357\273\277export PTDUMP_PERF_ARGS = "-e intel_pt//k -m 8,4M"\r\n' >etc/default/ptdump
	"$RECORD" run
	grep -q -- '--no-bpf-event --switch-events -e intel_pt//k -m 8,4M$' calls
}

@test "a logger that refuses is quoted, and perf takes over" {
	has_logger off
	mkdir $LOGGER/enable
	echo 'perf is using PT' >$LOGGER/error
	run -0 "$RECORD" start
	[[ $output == *'cannot be turned on: perf is using PT' ]]
	"$RECORD" run
	grep -q '^perf record' calls
}

@test "after a suspend or a new CPU, perf is restarted, and a logger is not" {
	"$RECORD" renew
	[[ $(<calls) == 'systemctl --no-block try-restart ptdump-record.service' ]]
	has_logger held
	"$RECORD" renew
	(($(wc -l <calls) == 1))
}

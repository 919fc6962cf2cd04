# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests that load this file
# What the bats tests share: the built programs, dumps, and a real crash.
bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
PROGRAM=$ROOT/build/vmcore-ptdump
EXTENSION=$ROOT/ptdump.so
LAB=$ROOT/tests/lab/lab
SHARED=${ROOT%/*}/shared
# The lab's stack smash, trimmed. It needs no lab.
SAMPLE=$ROOT/tests/sample/vmcore.xz

# fail MESSAGE...
fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# refuses STATUS PATTERN ARGUMENT...
refuses() {
	run "-$1" --separate-stderr timeout 10 "$PROGRAM" "${@:3}"
	# shellcheck disable=SC2154 # bats sets it
	[[ $stderr =~ $2 ]] || fail "no /$2/ in: $stderr"
}

# overwrite FILE OFFSET BYTES
overwrite() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# use_lab_dump SCENARIO: sets DUMP (its folder), VMCORE and VMLINUX, crashing it if need be.
use_lab_dump() {
	DUMP=$("$LAB" dump "$1")
	VMCORE=$DUMP/vmcore
	VMLINUX=$DUMP/vmlinux
}

# use_shared_dump NAME: sets DUMP and VMCORE to one of ../shared/vmcores, or skips the test.
use_shared_dump() {
	DUMP=$SHARED/vmcores/$1
	VMCORE=$DUMP/vmcore
	[[ -f $VMCORE ]] || skip "../shared is not there"
}

# use_vmlinux: sets VMLINUX for DUMP's Debian kernel, or skips the test if that is gone.
use_vmlinux() {
	local status=0

	VMLINUX=$("$LAB" vmlinux "$(<"$DUMP/kernel")") || status=$?
	((status != 69)) || skip "Debian no longer serves this kernel's debug package"
	return "$status"
}

# crash_program VERSION: 8.0.2 is the distribution's, which cannot open a 6.12 dump.
crash_program() {
	if [[ $1 == 8.0.2 ]]; then
		command -v crash
	else
		"$LAB" tool "crash-$1"
	fi
}

# in_crash VERSION COMMAND...: runs them on VMLINUX and VMCORE with the extension loaded, and prints
# what crash does.
in_crash() {
	local crash

	crash=$(crash_program "$1")
	printf '%s\n' "extend $EXTENSION" "${@:2}" |
		"$ROOT/tests/helpers/in-crash" "$crash" "$VMLINUX" "$VMCORE"
}

# Filters a summary. Its suggested commands name the program and its source; this leaves their options.
without_source() {
	sed -E '/^  vmcore-ptdump -/ { s/vmcore-//; s/( --vmlinux [^ ]+)? [^ ]+$//; }'
}

# same_rings OUTDIR [EXPECT]: OUTDIR has exactly the dump.N files of EXPECT, or of DUMP/expect.
same_rings() {
	local expect=${2:-$DUMP/expect} ring

	for ring in "$expect"/dump.* "$1"/dump.*; do
		cmp "$expect/${ring##*/}" "$1/${ring##*/}" || return
	done
}

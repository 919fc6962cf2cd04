#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# vmcore-ptdump as a command: statuses, signals, closed and full outputs, and progress.
# shellcheck disable=SC2154 # bats sets stderr
# shellcheck disable=SC2154 # bats sets stderr
load ../../helpers/helpers

setup_file() {
	export VMCORE=$BATS_FILE_TMPDIR/vmcore
	xz -dc "$SAMPLE" >"$VMCORE"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "--help and --version exit 0; bad usage exits 2" {
	run -0 "$PROGRAM" --help
	[[ $output == 'Usage: vmcore-ptdump [options] SOURCE [OUTDIR]'*--vmlinux*'Exit status'* ]]
	run -0 "$PROGRAM" --version
	[[ $output =~ ^vmcore-ptdump\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
	for arguments in '' --nonsense "-v nonsense $VMCORE" "--split $VMCORE ."; do
		# shellcheck disable=SC2086 # a list of arguments
		run -2 --separate-stderr "$PROGRAM" $arguments
		[[ -z $output && $stderr == vmcore-ptdump:*--help ]]
	done
}

@test "a closed pipe is quiet; a full or closed output is an error" {
	"$PROGRAM" -v insns -n all "$VMCORE" 2>errors | head -n 1 >first
	((PIPESTATUS[0] == 128 + 13))
	[[ -s first && ! -s errors ]]
	run -1 sh -c '"$@" >/dev/full' - "$PROGRAM" "$VMCORE"
	[[ $output == *'No space left on device' ]]
	run -1 sh -c '"$@" >&-' - "$PROGRAM" "$VMCORE"
	[[ $output == *'cannot write'* ]]
}

@test "-m streams: its first line needs little temporary room" {
	prlimit --fsize=$((200 << 20)) "$PROGRAM" -v insns -m -n all "$VMCORE" 2>errors | head -n 1 >first
	[[ -s first && ! -s errors ]]
}

@test "our own want of memory or room is not blamed on the dump" {
	local failures=0

	for kib in $(seq 16000 3000 64000); do
		run --separate-stderr prlimit --as=$((kib << 10)) "$PROGRAM" -j 1 "$VMCORE"
		((status == 0 || status == 127)) && continue
		[[ $status == 1 && $stderr == *memory && $stderr != *$'\n'* ]] || fail "$kib: $stderr"
		failures=$((failures + 1))
	done
	((failures > 2))
	use_shared_dump linux-6.12-sysrq
	# Its rings have 512 KiB each.
	for kib in 100 300 500; do
		run -1 --separate-stderr prlimit --fsize=$((kib << 10)) "$PROGRAM" "$VMCORE"
		[[ $stderr == *TMPDIR* && $stderr != *warning* ]] || fail "$kib: $stderr"
	done
}

@test "SIGTERM leaves the rings or nothing, and the shell sees the signal" {
	local status=0

	# A full pipe holds the program back, so it cannot finish first.
	mkfifo output
	exec 5<>output
	dd if=/dev/zero of=output oflag=nonblock bs=4096 2>/dev/null || true
	"$PROGRAM" "$VMCORE" out >output 3>&- &
	until [[ -d out ]]; do sleep 0.01; done
	kill -TERM $!
	wait $! || status=$?
	((status == 128 + 15))
	[[ ! -e out/summary.txt ]]
	[[ ! -e out ]] || (cd out && sha256sum --check "$ROOT/tests/sample/rings.sha256")
}

@test "a name with terminal escapes stays text in messages" {
	run -1 "$PROGRAM" $'no\e[2Jfile'
	[[ $output == *'no\x1b[2Jfile'* ]]
}

@test "a slow step shows progress on a terminal, and only there" {
	head -c 4096 "$VMCORE" | zstd -1 >slow
	head -c 1G /dev/zero | zstd -1 >zeros
	# Enough for seconds on the fastest machine. A slow one is not waited for.
	for _ in {1..32}; do cat zeros; done >>slow
	script -qec "TERM=xterm timeout --foreground 3 '$PROGRAM' slow" typescript >/dev/null || true
	grep -Eq 'vmcore-ptdump: unpacking the dump, [0-9]+%' typescript
	run --separate-stderr timeout 3 "$PROGRAM" slow
	[[ $stderr != *%* ]]
}

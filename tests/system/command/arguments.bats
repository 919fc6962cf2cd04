#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Arguments that name what the dump lacks: each error gives the cause, and what would do instead.
# shellcheck disable=SC2154 # bats sets stderr
load ../../helpers/helpers

setup_file() {
	export SAVED=$BATS_FILE_TMPDIR/saved
	"$PROGRAM" -r "$SAMPLE" "$SAVED"
}

# refuses STATUS PATTERN ARGUMENT...: with that status and message, and no output.
refuses() {
	run "-$1" --separate-stderr "$PROGRAM" "${@:3}"
	# shellcheck disable=SC2053 # a pattern
	[[ -z $output && $stderr == vmcore-ptdump:*$2* ]] || fail "$stderr"
}

@test "an unknown function gets the nearest names" {
	refuses 1 "'packet_handel'; the nearest are packet_handle" -v calls -f packet_handel "$SAVED"
	refuses 1 "'bug'*nearest*bugs" -v insns -X bug "$SAVED"
}

@test "a name is taken as views and oopses print it" {
	run -0 "$PROGRAM" -v calls -f packet_handle "$SAVED"
	want=$output
	[[ $want == *'-> packet_copy_fields'* ]]
	for name in ' packet_handle ' 'packet_handle()' 'packet_handle [bugs]' \
		'packet_handle+0x29/0x30 [bugs]' '? packet_handle+0x29/0x30' $'packet_handle\r' \
		'[   15.1]  ? packet_handle+0x29/0x30 [bugs]' 'RIP: 0010:packet_handle+0x29/0x30' \
		'packet_h?ndle' 'pack*_handl[a-z]'; do
		run -0 --separate-stderr "$PROGRAM" -v calls -f "$name" "$SAVED"
		[[ $output == "$want" ]]
	done
	run -0 "$PROGRAM" -v calls -f bugs "$SAVED"
	want=$output
	for name in '[bugs]' bugs.ko; do
		run -0 "$PROGRAM" -v calls -f "$name" "$SAVED"
		[[ $output == "$want" ]]
	done
}

@test "all of a pattern counts" {
	refuses 1 "named 'pack*zzz'" -v calls -f 'pack*zzz' "$SAVED"
}

@test "a name with an offset is that instruction" {
	use_shared_dump linux-6.1-stack-smash
	# Its README gives the count.
	for name in victim_parse_header+31 'victim_parse_header+0x1f [victim]'; do
		run -0 "$PROGRAM" -v callers -f "$name" "$VMCORE"
		(($(grep -c '#0  victim_parse_header+31 ' <<<"$output") == 48))
	done
	refuses 1 'no instruction of victim_parse_header begins at +30' \
		-v callers -f victim_parse_header+30 "$VMCORE"
	run -0 "$PROGRAM" -v insns -f victim_parse_header+31 "$VMCORE"
	(($(grep -c '^ffff' <<<"$output") == 48))
}

@test "a function that never ran is no error" {
	run -0 "$PROGRAM" -v callers -c 0 -f kernel_restart "$SAVED"
	[[ $output == '-- no entry to it is in this part of the trace' ]]
}

@test "an unknown CPU gets the range" {
	refuses 1 'no CPU 2; this machine has CPUs 0-1' -c 2 "$SAVED"
	refuses 1 'no CPU 2; this machine has CPUs 0-1' -c 2 "$SAMPLE"
	refuses 1 'no CPU 9' -c 0-9 "$SAVED" "$BATS_TEST_TMPDIR/out"
	[[ ! -e $BATS_TEST_TMPDIR/out ]]
}

@test "an unknown task gets the known ones" {
	refuses 1 'task 99999 is not known*% of the instructions have no known task*(sh)' -v calls -p 99999 "$SAVED"
}

@test "a bad position gets the nearest, which then works" {
	refuses 1 'CPU 7 has no trace' -v insns -e 7:0+0 "$SAVED"
	refuses 1 'no PSB at offset ffffff; they run from' -v insns -e 0:ffffff+0 "$SAVED"
	psb=${stderr##* }
	refuses 1 'has only positions +0 to +' -v insns -e "0:$psb+99999999" "$SAVED"
	run -0 "$PROGRAM" -v insns -e "0:$psb+${stderr##*+}" "$SAVED"
}

@test "a time span outside the trace gets its range, which then works" {
	refuses 1 'outside the view, which covers*-a goes on' -v calls -t 900-901 "$SAVED"
	[[ $stderr =~ covers\ ([0-9.]+-[0-9.]+) ]]
	run -0 "$PROGRAM" -v calls -n 5 -t "${BASH_REMATCH[1]}" "$SAVED"
}

@test "a malformed value is bad usage" {
	refuses 2 "-t '200': expected*200us" -v calls -t 200 "$SAVED"
	refuses 2 "-e '0:10': expected*CPU:OFFSET+COUNT" -e 0:10 "$SAVED"
	refuses 2 "-c '1-0': the range 1-0 runs backward" -c 1-0 "$SAVED"
	refuses 2 '-l needs debuginfo' -v calls -l "$SAVED"
}

@test "raw bytes show only packets" {
	refuses 1 'only -v packets' "$SAVED/dump.0"
	refuses 1 '-t needs times' -v packets -t 1us "$SAVED/dump.0"
}

@test "a bad packet makes the status 4, and is said" {
	head -c 20000 "$SAVED/dump.0" >"$BATS_TEST_TMPDIR/raw"
	run -0 "$PROGRAM" -v packets -n all "$BATS_TEST_TMPDIR/raw"
	printf '\5%.0s' {1..32} >>"$BATS_TEST_TMPDIR/raw"
	run -4 --separate-stderr "$PROGRAM" -v packets -n all "$BATS_TEST_TMPDIR/raw"
	[[ $output == *$'\tgap\tbad-packet: '* && $stderr == *'a bad packet'* ]]
}

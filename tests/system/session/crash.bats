#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# One ptdump.so in real crashes of two releases: exact rings, and the same views as vmcore-ptdump.
load ../../helpers/helpers

VIEWS=(
	'' '-v info' '-v stats' '-v stack' '-v calls -n 2000' '-v branches -n 2000 -a'
	'-v insns -n 2000' '-v packets -n 2000' '-v callers -f schedule' '-v calls -m -n 500'
	'-v log' '-v tasks' '-v lines -n 2000' '-v calls -d 1 -J' '-v callers -g -f schedule'
	'-v insns -n 20000 -l'
)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# does_the_main_job CRASH_VERSION
does_the_main_job() {
	local commands=() i

	for i in "${!VIEWS[@]}"; do
		commands+=("ptdump ${VIEWS[i]} > view.$i")
	done
	run -0 in_crash "$1" 'ptdump out' "${commands[@]}"
	[[ $output == *'[0] buffer dump: dump.0'*'[0] packet decode: decode.0'* ]]
	[[ $output != *ptdump:* ]]
	same_rings out

	"$PROGRAM" "$VMCORE" alone >/dev/null
	same_rings alone
	diff -r out alone
	for i in "${!VIEWS[@]}"; do
		[[ -s view.$i ]] || fail "ptdump ${VIEWS[i]} printed nothing"
		# shellcheck disable=SC2086 # a list of options
		"$PROGRAM" ${VIEWS[i]} --vmlinux "$VMLINUX" "$VMCORE" | without_source |
			diff - "view.$i" >differences ||
			fail "ptdump ${VIEWS[i]} differs:" "$(head -n 20 differences)"
	done
	grep -Eq ' [a-z0-9_/]+\.[chS]:[0-9]+' "view.$i"
	rm -r out alone
}

@test "crash 8.0.2 on the lab's 6.1 dump" {
	use_lab_dump stock-6.1-smash
	does_the_main_job 8.0.2
}

@test "crash 8.0.6 on the lab's 6.12 dump" {
	use_lab_dump stock-6.12-sysrq
	does_the_main_job 8.0.6
}

@test "crash 8.0.2 on the shared 6.1 dump" {
	use_shared_dump linux-6.1-stack-smash
	use_vmlinux
	does_the_main_job 8.0.2
}

@test "crash 8.0.6 on the shared 6.1 dump" {
	use_shared_dump linux-6.1-stack-smash
	use_vmlinux
	does_the_main_job 8.0.6
}

@test "crash 8.0.6 on the shared 6.12 dump" {
	use_shared_dump linux-6.12-sysrq
	use_vmlinux
	does_the_main_job 8.0.6
}

@test "crash 8.0.2 on a dump in which code changed" {
	use_lab_dump stock-6.1-flips
	run -0 in_crash 8.0.2 'ptdump -r out'
	"$PROGRAM" -r "$VMCORE" alone
	diff -r out alone
}

@test "a later view reads no ring again, and says what it would say alone" {
	local questions=('-v calls -c 1 -n 5' '-v stack' '' '-v calls -c 0 -t 1ms' '-v stats -c 0')
	local commands=() i

	use_lab_dump stock-6.1-smash
	# Extracting needs temporary files, so with no folder for them only a kept capture can answer.
	mkdir tmp
	commands=("ptdump ${questions[0]}" '!rmdir tmp')
	for i in "${!questions[@]}"; do
		commands+=("ptdump ${questions[i]} > view.$i")
	done
	TMPDIR=$PWD/tmp PTDUMP_SESSIONS='' run -0 in_crash 8.0.2 "${commands[@]}" 'ptdump -s'
	for i in "${!questions[@]}"; do
		# shellcheck disable=SC2086 # a list of options
		"$PROGRAM" ${questions[i]} --vmlinux "$VMLINUX" "$VMCORE" | without_source >alone
		[[ -s alone ]] && cmp alone "view.$i" || fail "ptdump ${questions[i]} differs"
	done
	[[ $(grep -c 'temporary file' <<<"$output") == 1 ]]
}

@test "raw guest memory, given as IMAGE@0" {
	local info

	DUMP=$("$ROOT/tests/helpers/forms/make")
	ln -s "$DUMP/raw" memory
	info=$(head -c 20000 "$DUMP/qemu-elf" | strings)
	run crash -s --no_scroll --no_crashrc --kaslr "0x$(sed -n 's/^KERNELOFFSET=//p' <<<"$info")" \
		-m "phys_base=$(sed -n 's/^NUMBER(phys_base)=//p' <<<"$info")" "$DUMP/vmlinux" memory@0 \
		<<<"extend $EXTENSION"$'\nptdump -r out\nptdump\nquit'
	[[ $output == *'no registers'*'sysrq_handle_crash'* ]] || fail "$output"
	same_rings out
}

@test "the extension exports no symbol that could clash with crash's" {
	run -0 nm -D --defined-only "$EXTENSION"
	[[ -z $output ]]
}

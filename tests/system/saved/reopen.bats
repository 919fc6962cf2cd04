#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A saved OUTDIR stands in for its vmcore.
load ../../helpers/helpers

# same_views A B FUNCTION: every view of one source is that of the other.
same_views() {
	local view

	for view in summary info stats "calls -n all -a" "calls -m -n 5000" stack "callers -f $3" \
		"branches -n 5000" "insns -n 50000" "packets -n 5000" log tasks; do
		# shellcheck disable=SC2086 # a view comes with its options
		"$PROGRAM" -v $view "$1" | without_source >"$BATS_TEST_TMPDIR/a"
		[[ -s $BATS_TEST_TMPDIR/a ]]
		# shellcheck disable=SC2086
		"$PROGRAM" -v $view "$2" | without_source | cmp - "$BATS_TEST_TMPDIR/a"
	done
}

# saves_small FUNCTION XZ_LEVEL: VMCORE saves to a small folder, and with -r to one that is as good.
saves_small() {
	local bytes

	cd "$BATS_TEST_TMPDIR" || return
	"$PROGRAM" "$VMCORE" decoded
	bytes=$(tar -c decoded | xz "$2" | wc -c)
	echo "# the folder packs to $bytes bytes" >&3
	((bytes < 5000000))
	same_views "$VMCORE" decoded "$1"
	"$PROGRAM" -r "$VMCORE" saved
	same_views "$VMCORE" saved "$1"
	"$PROGRAM" -F saved saved
	# A run in place keeps all of the code.
	diff -r -x code.bin -x capture.bin -x manifest.json saved decoded
	"$PROGRAM" saved again
	diff -r again decoded
}

# gives_stored_flow ARCHIVE SOURCE: unpacks it here, and compares SOURCE's flow with the stored truth.
gives_stored_flow() {
	cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
	tar -xf "$1"
	"$PROGRAM" -v insns -a -n all "$2" | LC_ALL=C grep -oE '^[0-9a-f]{16}' | sha256sum |
		cmp - ips.sha256
}

@test "the shared stack smash packs to under 5 MB, and gives the vmcore's views" {
	use_shared_dump linux-6.1-stack-smash
	saves_small victim_parse_header -6
}

@test "so does the lab's" {
	use_lab_dump stock-6.1-smash
	saves_small vfs_write -1
}

@test "a logger's folder keeps its side data" {
	use_lab_dump logger-6.12-patches
	"$PROGRAM" "$VMCORE" "$BATS_TEST_TMPDIR/out"
	same_views "$VMCORE" "$BATS_TEST_TMPDIR/out" vfs_write
}

@test "folders that earlier releases saved still give the instructions that ran" {
	local archive

	for archive in "$ROOT"/tests/saved/format-*.tar.xz; do
		gives_stored_flow "$archive" saved
		"$PROGRAM" saved again
		grep -q '^CPU 1 crashed' again/summary.txt
		"$PROGRAM" -a again | grep -q 'Call stack'
	done
}

@test "a stored folder still says where its bad value came from" {
	gives_stored_flow "$ROOT/tests/saved/format-2-stock-6.1-oops.tar.xz" saved
	"$PROGRAM" saved | grep -A 1 'rdi=0 was used' | grep -q 'set at config_lookup+'
}

@test "vmcores that earlier releases of the logger left still give their rings and instructions" {
	local archive

	for archive in "$ROOT"/tests/saved/record-*.tar.xz; do
		gives_stored_flow "$archive" vmcore
		"$PROGRAM" vmcore saved
		grep -q 'The logger froze .* Reason: oops' saved/summary.txt
		(cd saved && sha256sum --check ../rings.sha256)
	done
}

@test "a folder that has lost one ring gives the other, and status 4" {
	cd "$BATS_TEST_TMPDIR"
	"$PROGRAM" -r "$SAMPLE" saved
	rm saved/dump.1
	run -4 "$PROGRAM" -v calls saved
	[[ $output == *"CPU 1: skipped: dump.1 is missing"* && $output == *" -> "* ]]
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The kdump script, called as each distribution calls it, in a folder that stands in for /.
load helpers

setup_file() {
	MAKEFLAGS='' make -s -C "$ROOT" install PREFIX="$BATS_FILE_TMPDIR" >/dev/null
	xz -dc "$SAMPLE" >"$BATS_FILE_TMPDIR/vmcore"
	"$PROGRAM" "$BATS_FILE_TMPDIR/vmcore" >"$BATS_FILE_TMPDIR/summary.txt"
}

setup() {
	SCRIPT=$BATS_FILE_TMPDIR/sbin/ptdump-kdump
	FILES=$BATS_FILE_TMPDIR/share/ptdump
	export PTDUMP_ROOT="$BATS_TEST_TMPDIR/a root"
	mkdir -p "$PTDUMP_ROOT"/{proc,etc/default,out}
	cd "$PTDUMP_ROOT" || return
	ln -s "$BATS_FILE_TMPDIR/vmcore" proc/vmcore
	: >proc/mounts
}

# has_result FOLDER
has_result() {
	cmp "$BATS_FILE_TMPDIR/summary.txt" "$1/summary.txt"
	[[ -s $1/ptdump/dump.0 && ! -e $1/ptdump/decode.0 && ! -e $1/.ptdump-work ]]
	[[ $(stat -c %a "$1/summary.txt" "$1/ptdump" | xargs) == '600 700' ]]
}

# old_folder PATH: a crash's from before this boot.
old_folder() {
	mkdir -p "$1"
	touch -d 2001-01-01 "$1"
}

# program_is SCRIPT
program_is() {
	export PTDUMP_PROGRAM=$BATS_TEST_TMPDIR/program
	printf '#!/bin/sh\n%s\n' "$1" >"$PTDUMP_PROGRAM"
	chmod +x "$PTDUMP_PROGRAM"
}

@test "RHEL: post.d gives only a status, and the folder is under /sysroot" {
	old_folder sysroot/var/crash/127.0.0.1-2031-01-01-00:00:00
	mkdir sysroot/var/crash/127.0.0.1-2026-03-04-05:06:07
	run -0 "$FILES/rhel-post-hook" 0
	has_result sysroot/var/crash/127.0.0.1-2026-03-04-05:06:07
	[[ $output == *'[bugs]'* && -z $(ls -A sysroot/var/crash/127.0.0.1-2031*) ]]
}

@test "RHEL: a failed dump, on a target of its own under /kdumproot with another path" {
	printf '#path /var/crash\npath /cores\n' >etc/kdump.conf
	echo '/dev/sdb1 /kdumproot/data xfs rw 0 0' >proc/mounts
	mkdir -p kdumproot/data/cores/127.0.0.1-2026-03-04-05:06:07
	run -0 bash "$SCRIPT" rhel 1
	has_result kdumproot/data/cores/127.0.0.1-2026-03-04-05:06:07
}

@test "RHEL: after a dump over ssh, nothing is put beside an older dump" {
	old_folder sysroot/var/crash/127.0.0.1-2026-03-04-05:06:07
	run -0 "$FILES/rhel-post-hook" 0
	[[ $output == *'no folder on a mounted file system'* && -z $(ls -A sysroot/var/crash/*) ]]
}

@test "SUSE: KDUMP_POSTSCRIPT through eval, whether or not DIR is visible" {
	# shellcheck source=/dev/null
	. "$FILES/suse-sysconfig"
	mkdir -p kdump/mnt/var/crash/2026-03-04-05-06
	DIR=$PWD/out eval "$KDUMP_POSTSCRIPT"
	has_result out
	DIR='' eval "$KDUMP_POSTSCRIPT"
	has_result kdump/mnt/var/crash/2026-03-04-05-06
}

@test "Debian: the next boot reads each new dump, once" {
	mkdir -p var/crash/{202603040506,202603040507,202603040508,empty}
	gzip -1 <proc/vmcore >var/crash/202603040506/dump.202603040506.gz
	cp proc/vmcore var/crash/202603040507/vmcore.202603040507
	echo rubbish >var/crash/202603040508/dump.202603040508
	cp proc/vmcore out/
	ln -s ../../out var/crash/link
	run -0 "$SCRIPT" boot
	has_result var/crash/202603040506
	has_result var/crash/202603040507
	[[ $output == *'[bugs]'*'[bugs]'*'not a dump'* ]]
	grep -q 'not a dump' var/crash/202603040508/ptdump.log
	[[ ! -e var/crash/202603040508/summary.txt && ! -e out/summary.txt ]]
	run -0 "$SCRIPT" boot
	[[ -z $output ]]
}

@test "a summary made in the capture kernel reaches the journal after the reboot" {
	mkdir -p var/crash/crash
	"$SCRIPT" save var/crash/crash
	program_is 'exit 1'
	run -0 "$SCRIPT" boot
	[[ $output == *'[bugs]'* ]]
}

@test "a second run changes nothing, and one after a kill finishes the job" {
	"$SCRIPT" save out
	find out -type f -printf '%p %i %T@\n' >before
	"$SCRIPT" save out
	find out -type f -printf '%p %i %T@\n' | cmp - before
	rm out/summary.txt
	mkdir out/.ptdump-work
	echo half >out/.ptdump-work/summary.txt
	"$SCRIPT" save out
	has_result out
}

@test "with no trace in the dump, the summary says why" {
	program_is 'echo "vmcore-ptdump: tracing was never started" >&2; exit 3'
	run -0 "$SCRIPT" save out
	[[ $(ls -A out) == summary.txt && $(<out/summary.txt) == *'never started' ]]
}

@test "too little room, a crash, a hang or no program: status 0, and nothing is left" {
	echo PTDUMP_MIN_FREE_MB=999999999 >etc/default/ptdump
	run -0 "$SCRIPT" save out
	[[ $output == *'saving nothing' && -z $(ls -A out) ]]

	echo PTDUMP_TIME_LIMIT=1 >etc/default/ptdump
	# shellcheck disable=SC2016 # for the stand-in to expand
	program_is 'mkdir "$3"; kill -SEGV $$'
	run -0 "$SCRIPT" save out
	[[ $output == *'failed with status 139'* && -z $(ls -A out) ]]

	# shellcheck disable=SC2016
	program_is 'mkdir "$3"; echo $$ >pid; trap "" TERM; exec sleep 100'
	run -0 timeout 20 "$SCRIPT" save out
	[[ $output == *'gave up after 1 seconds'* && -z $(ls -A out) ]]
	[[ ! -e /proc/$(<pid)/exe ]]

	PTDUMP_PROGRAM=/absent run -0 "$SCRIPT" save out
	[[ $output == *'failed with status 127'* && -z $(ls -A out) ]]
}

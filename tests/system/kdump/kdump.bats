#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The kdump script, called as each distribution calls it, in a folder that stands in for /.
load ../../helpers/helpers

setup_file() {
	MAKEFLAGS='' make -s -C "$ROOT" install PREFIX="$BATS_FILE_TMPDIR" >/dev/null
	xz -dc "$SAMPLE" >"$BATS_FILE_TMPDIR/vmcore"
	# The commands that a summary suggests name the saved folder beside it.
	(cd "$BATS_FILE_TMPDIR" && ln -s vmcore ptdump && "$PROGRAM" ptdump >summary.txt)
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

@test "SUSE: SP4 and SP5 mount the target at mnt0, from whichever folder of the path" {
	mkdir -p etc/sysconfig kdump/mnt0/data/cores/2026-03-04-05:06
	echo 'KDUMP_SAVEDIR="file:///data/cores"' >etc/sysconfig/kdump
	run -0 "$SCRIPT" suse ''
	has_result kdump/mnt0/data/cores/2026-03-04-05:06
	rm -r kdump/mnt0/data
	mkdir -p kdump/mnt0/cores/2026-03-04-05:07
	run -0 "$SCRIPT" suse ''
	has_result kdump/mnt0/cores/2026-03-04-05:07
}

@test "SUSE: on an NFS target, only this host's folder is taken" {
	echo 'KDUMP_SAVEDIR="nfs://server/export/cores"' >etc/kdump.conf
	echo db1 >etc/hostname.kdump
	mkdir -p kdump/mnt/{db1,db2}-2026-03-04-05-06
	# shellcheck disable=SC2016 # as it arrives where the hook is run with no eval
	run -0 "$SCRIPT" suse '"$DIR"'
	has_result kdump/mnt/db1-2026-03-04-05-06
	[[ -z $(ls -A kdump/mnt/db2-*) ]]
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

@test "the journal gets the summary without its values" {
	run -0 "$SCRIPT" save out
	grep -q '^  The value .*badf00d' out/summary.txt
	grep -q '^    The last store seen there' out/summary.txt
	[[ $output != *'The value'* && $output != *'last store'* ]]
	[[ $output == *'This is position'*'Call stack'*'#0 '*'To go on'* ]]
	echo '  Its return address on the stack is 4141414141414141; the call left f+5 there.' \
		>out/summary.txt
	run -0 "$SCRIPT" save out
	[[ $output == *'on the stack is in the file; the call'* ]]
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

# counts_runs [SCRIPT]: the program notes each run in ./runs, and then does SCRIPT or its job.
counts_runs() {
	local job="exec '$PROGRAM' \"\$@\""

	program_is "echo >>'$PWD/runs'; ${1:-$job}"
}

# one_crash NAME: makes var/crash/1 with the sample as NAME.
one_crash() {
	mkdir -p var/crash/1
	cp proc/vmcore "var/crash/1/$1"
}

@test "RHEL: a target that is mounted just at the dump path, and kdumpctl test" {
	local folder

	printf 'path \n' >etc/kdump.conf
	echo '/dev/sdb1 /kdumproot/var/crash xfs rw 0 0' >proc/mounts
	mkdir -p kdumproot/var/crash/127.0.0.1-2026-03-04-05:06:07
	"$FILES/rhel-post-hook" 0
	has_result kdumproot/var/crash/127.0.0.1-2026-03-04-05:06:07
	for folder in /var/crash /var/crash/kdump-test-1772600767-12; do
		rm -rf kdumproot sysroot
		echo "path $folder" >etc/kdump.conf
		mkdir -p sysroot/var/crash/kdump-test-1772600767-12
		"$FILES/rhel-post-hook" 0
		has_result sysroot/var/crash/kdump-test-1772600767-12
	done
}

@test "RHEL: the manual's steps leave one extra_bins line of full paths, whatever was there" {
	local before words word

	grep -qx 'ptdump-kdump rhel-setup' "$ROOT/docs/kdump.md"
	for before in '' '#extra_bins /usr/bin/lftp' $'extra_bins /usr/bin/env # mine\n' \
		$' extra_bins /usr/bin/env\nextra_bins cat sed'; do
		printf 'path /var/crash\n%s' "$before" >etc/kdump.conf
		"$SCRIPT" rhel-setup
		cp etc/kdump.conf once
		"$SCRIPT" rhel-setup
		cmp once etc/kdump.conf
		(($(grep -c '^ *extra_bins' once) == 1))
		read -ra words < <(sed -n 's/^extra_bins //p' once)
		for word in "${words[@]}"; do
			[[ $word == /* && -x $word ]]
		done
		[[ ${words[*]} == *"$SCRIPT"*vmcore-ptdump*/stat*/sync && $(head -n 1 once) == 'path /var/crash' ]]
		[[ $before != */env* || ${words[0]} == /usr/bin/env ]]
	done
	rm etc/kdump.conf
	run -1 "$SCRIPT" rhel-setup
	[[ $output == *'cannot change'* && ! -e etc/kdump.conf ]]
}

@test "boot: a dump that is still being written is read again once it is whole" {
	local size

	for size in 100 "$(($(stat -L -c %s proc/vmcore) - 300000))"; do
		rm -rf var
		one_crash dump-incomplete
		truncate -s "$size" var/crash/1/dump-incomplete
		for _ in 1 2 3; do
			run -0 "$SCRIPT" boot
			[[ -n $output ]]
		done
		run -0 "$SCRIPT" boot
		[[ -z $output ]]
		run ! cmp -s "$BATS_FILE_TMPDIR/summary.txt" var/crash/1/summary.txt
		rm var/crash/1/dump-incomplete
		one_crash dump.1
		"$SCRIPT" boot
		has_result var/crash/1
		[[ -s var/crash/1/ptdump.log && ! -e var/crash/1/.ptdump-tries ]]
	done
}

@test "boot: a lack of time, memory or space is tried again, three times in all" {
	local failure

	echo PTDUMP_TIME_LIMIT=1 >etc/default/ptdump
	# shellcheck disable=SC2016 # for the stand-in to expand
	for failure in 'exec sleep 100' 'kill -KILL $$' 'echo "x: No space left on device" >&2; exit 1'; do
		rm -rf var runs
		one_crash vmcore
		counts_runs "$failure"
		for _ in 1 2 3 4; do
			"$SCRIPT" boot
		done
		(($(wc -l <runs) == 3))
		grep -q 'giving up .* after 3 tries' var/crash/1/ptdump.log
	done
	rm var/crash/1/ptdump.log etc/default/ptdump
	"$SCRIPT" boot
	counts_runs
	"$SCRIPT" boot
	has_result var/crash/1
}

@test "boot: two at once give one result" {
	one_crash vmcore
	counts_runs "sleep 0.3; exec '$PROGRAM' \"\$@\""
	"$SCRIPT" boot >first &
	"$SCRIPT" boot >second
	wait $!
	has_result var/crash/1
	(($(cat first second | grep -c 'summary.txt:') == 1 && $(wc -l <runs) == 2))
	cmp <(tail -n +2 var/crash/1/ptdump.log) \
		<(grep -Ev '^  The value|^    (The last store|That was on)' var/crash/1/summary.txt)
}

@test "boot: unpacking stops short of the space that must stay free" {
	mkdir -p var/crash/1
	{ cat proc/vmcore; yes | head -c 3G; } | zstd -1 >var/crash/1/dump.1.zst
	echo "PTDUMP_MIN_FREE_MB=$(($(df -Pm . | awk 'END { print $4 }') - 1000))" >etc/default/ptdump
	# The limit on a file's size is the witness: it is past what the reserve allows.
	run -0 prlimit --fsize=$((2500 << 20)) "$SCRIPT" boot
	[[ $output == *'No space left'*'tried again'* && ! -e var/crash/1/ptdump.log ]]
}

@test "boot: one crash's folder and HOST/DATE are read, and what is not read is named" {
	one_crash vmcore
	"$SCRIPT" boot /var/crash/1
	has_result var/crash/1
	run -0 "$SCRIPT" boot /var/crash/1
	[[ $output == *'has been read'* && ! -e var/crash/1/ptdump/summary.txt ]]
	mkdir -p dumps/host/2026-03-04
	cp proc/vmcore dumps/host/2026-03-04/
	"$SCRIPT" boot /dumps
	has_result dumps/host/2026-03-04
	run -0 "$SCRIPT" boot /absent
	[[ $output == *'/absent is not a folder' ]]
	run -0 "$SCRIPT" boot /out
	[[ $output == *'no dump was found'* ]]
	cp proc/vmcore out/
	chmod 1777 out
	run -0 "$SCRIPT" boot /out
	[[ $output == *'any user can write'* && ! -e out/summary.txt ]]
}

@test "boot: another user's folder is named, and left alone" {
	((EUID == 0)) || skip "only root can give a folder away"
	one_crash vmcore
	chown 12345 var/crash/1
	run -0 "$SCRIPT" boot
	[[ $output == *'/var/crash/1 belongs to another user'* && $(ls -A var/crash/1) == vmcore ]]
}

@test "boot: a folder's name stays text, in each shell" {
	local shell name=$'a\e[2J\n\xff\xc3\xa9'

	ln -s "$(command -v busybox)" ash
	for shell in dash bash ./ash; do
		rm -rf var
		mkdir -p "var/crash/$name"
		cp proc/vmcore "var/crash/$name/"
		run -0 "$shell" "$SCRIPT" boot
		[[ ${lines[0]} == *'/a\x1b[2J\x0a\xff\xc3\xa9/summary.txt:' ]]
		has_result "var/crash/$name"
	done
}

@test "settings are understood as people write them" {
	local line

	for line in 'export PTDUMP_MIN_FREE_MB=512000000' 'PTDUMP_MIN_FREE_MB = 512000000 # all' \
		$'\xef\xbb\xbfPTDUMP_MIN_FREE_MB=0512000000\r' PTDUMP_MIN_FREE_MB=500000G \
		'PTDUMP_MIN_FREE_MB="500000 GB"' " PTDUMP_MIN_FREE_MB='512000000m'"; do
		printf %s "$line" >etc/default/ptdump
		run -0 "$SCRIPT" save out
		[[ $output == 'ptdump-kdump: less than 512000000 MiB'* ]] || fail "$line: $output"
	done
	for line in 10m '10 min' 600s; do
		printf 'PTDUMP_TIME_LIMIT=%s\nPTDUMP_TIME_LIMIT=soon\n' "$line" >etc/default/ptdump
		run -0 "$SCRIPT" boot /out
		[[ $output == *"line 2: 'soon' is no time"*'using 600 seconds'* ]]
	done
	for line in PTDUMP_MIN_FREE_MB=1.5G PTDUMP_MIN_FREE_MB=-1 PTDUMP_TIMELIMIT=5 \
		'PTDUMP_TIME_LIMIT="5' PTDUMP_TIME_LIMIT=1,000; do
		printf '# mine\n%s\n' "$line" >etc/default/ptdump
		run -0 "$SCRIPT" boot /out
		[[ $output == *'/etc/default/ptdump, line 2: '* ]]
	done
}

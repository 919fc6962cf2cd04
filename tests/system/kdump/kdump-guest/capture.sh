#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A capture kernel's init that does as RHEL's does: saves the dump, runs the hook, and reboots.
# shellcheck source=tests/lab/guest/boot.sh
. /lab/boot.sh
folder=/sysroot/var/crash/127.0.0.1-2026-03-04-05:06:07

# hook NAME: what the hook says, and what it leaves.
hook() {
	echo "begin $1"
	/etc/kdump/post.d/50-ptdump 0
	echo "end $1: status $?, left: $(find "$folder" -mindepth 1 -maxdepth 1 | sed 's,.*/,,' | sort | xargs)"
}

# stand_in SIGNAL: the real program, which gets this signal once it is writing.
stand_in() {
	cat >/bin/stand-in <<-EOF
		#!/bin/sh
		(until [ -d "\$3" ]; do usleep 1000; done; kill -$1 \$\$) &
		exec vmcore-ptdump "\$@"
	EOF
	chmod +x /bin/stand-in
}

# Samples every few million instructions, and prints the most that it saw.
watch_memory() {
	local most=0 name kib

	while [ -e "/proc/$1/exe" ]; do
		while read -r name kib _; do
			[ "$name" != RssAnon: ] || [ "$kib" -le "$most" ] || most=$kib
		done <"/proc/$1/status"
		usleep 10000
	done 2>/dev/null
	echo "anonymous memory: $most KiB"
}

mkdir /sysroot
mount -t ext4 /dev/vda /sysroot
mkdir -p "$folder"
# Some of the dump stands for all of it, since copying and summing are slow here.
dd if=/proc/vmcore of="$folder/vmcore" bs=1M count=4 status=none
md5sum "$folder/vmcore" >/tmp/sum

stand_in SEGV
PTDUMP_PROGRAM=/bin/stand-in hook crash
stand_in STOP
PTDUMP_PROGRAM=/bin/stand-in PTDUMP_TIME_LIMIT=2 hook hang

sync
fallocate -l $(($(stat -f -c '%a * %S' /sysroot) - 1000000)) /sysroot/filler
hook no-room
PTDUMP_MIN_FREE_MB=0 hook disk-fills
rm /sysroot/filler
sync

# The kernel refuses any private writable mapping past this, so it bounds what sampling might miss.
ulimit -d 46875
hook sound
TMPDIR=/sysroot vmcore-ptdump /proc/vmcore >/tmp/summary 2>&1 &
watch_memory $!
sed 's| /proc/vmcore$| ptdump|' /tmp/summary | cmp - "$folder/summary.txt" &&
	echo "same summary straight from /proc/vmcore"

md5sum -c /tmp/sum
md5sum "$folder"/ptdump/dump.*
echo rebooting
reboot -f

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs at each normal boot. The first time it does what an administrator would, and crashes. The
# second time it only looks. recorder.sh is module.sh or perf.sh.

# await COMMAND...
await() {
	for _ in $(seq 100); do
		! "$@" || return 0
		sleep 1
	done
	journalctl -u ptdump-record
	echo "gave up on: $*"
	exit 1
}

traces_all() {
	vmcore-ptdump --check -J | grep -q '"traced_cpus": "0-1"'
}

has_summarised() {
	[ "$(systemctl show -P ExecMainExitTimestampMonotonic ptdump-kdump)" -gt 0 ]
}

# shellcheck source=tests/full/debian/module.sh
. /root/recorder.sh

if [ -z "$(find /var/crash -name 'dump.*')" ]; then
	dpkg -i /root/ptdump.deb
	vmcore-ptdump --check >/dev/null
	echo "alone: status $?, unit $(systemctl is-enabled ptdump-record)"
	record_and_crash
	echo "gave up on crashing"
fi
await has_summarised
journalctl --sync
echo "logins: $(who | wc -l)"
ls -1d /var/crash/2*/*
md5sum /var/crash/2*/ptdump/dump.*
sed 's/^/summary: /' /var/crash/2*/summary.txt
journalctl -b -o cat -u ptdump-kdump | sed 's/^/journal: /'
await traces_all
echo "again: $(vmcore-ptdump --check -J)"
afterwards
echo "all done"

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs at each normal boot. The first time it does what an administrator would, and crashes. The
# second time it only looks.
if [ -z "$(find /var/crash -name 'dump.*')" ]; then
	dpkg -i /root/ptdump.deb
	systemctl enable --now ptdump-record
	until grep -qs perf_event "/proc/$(systemctl show -P MainPID ptdump-record)/maps"; do
		if ! systemctl is-active -q ptdump-record; then
			journalctl -u ptdump-record
			break
		fi
		sleep 1
	done
	echo "perf has its rings"
	sleep 2
	vmcore-ptdump --check
	echo "check: status $?"
	sync
	echo c >/proc/sysrq-trigger
fi
until [ "$(systemctl show -P ExecMainExitTimestampMonotonic ptdump-kdump)" -gt 0 ]; do
	sleep 1
done
journalctl --sync
echo "logins: $(who | wc -l)"
ls -1d /var/crash/2*/*
md5sum /var/crash/2*/ptdump/dump.*
sed 's/^/summary: /' /var/crash/2*/summary.txt
journalctl -b -o cat -u ptdump-kdump | sed 's/^/journal: /'
echo "recorder: $(systemctl is-active ptdump-record)"
echo "all done"

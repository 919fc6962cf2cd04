# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Records with ptdump-dkms.

record_and_crash() {
	dpkg -i /root/ptdump-dkms.deb
	dkms status
	vmcore-ptdump --check | grep 'panic on oops'
	echo 1 >/proc/sys/kernel/panic_on_oops
	/sbin/modinfo intel_pt_log | grep '^signer'
	vmcore-ptdump --check
	echo "installed: status $?"
	systemctl stop ptdump-record
	echo "stopped: $(cat /sys/kernel/intel_pt_log/state)"
	systemctl start ptdump-record
	/sbin/insmod /root/bugs.ko
	sync
	dmesg -n 7
	taskset 1 sh -c 'while :; do cat /proc/meminfo; done >/dev/null' &
	sleep 1
	taskset 2 sh -c 'echo smash >/proc/bugs'
}

afterwards() {
	dpkg -r ptdump-dkms
	[ -e /sys/module/intel_pt_log ] || /sbin/modinfo intel_pt_log 2>/dev/null ||
		echo "removed: unit $(systemctl is-enabled ptdump-record), no module"
}

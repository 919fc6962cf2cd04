# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Records with the main package alone.

# restarted PID
restarted() {
	[ "$(systemctl show -P MainPID ptdump-record)" != "$1" ] && traces_all
}

record_and_crash() {
	systemctl enable --now ptdump-record
	await traces_all
	journalctl --sync
	journalctl -o cat -u ptdump-record | sed 's/^/unit: /'
	vmcore-ptdump --check
	echo "started: status $?"

	perf=$(systemctl show -P MainPID ptdump-record)
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	await restarted "$perf"
	echo "back: $(vmcore-ptdump --check -J)"

	perf=$(systemctl show -P MainPID ptdump-record)
	/lib/systemd/system-sleep/ptdump-record.sleep post suspend
	await restarted "$perf"
	echo "resumed: restarted"
	# kdump-tools loads its kernel again for the CPU that came back.
	await grep -q 1 /sys/kernel/kexec_crash_loaded
	sync
	echo c >/proc/sysrq-trigger
}

afterwards() {
	:
}

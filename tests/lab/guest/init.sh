#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The first kernel's init: arms kdump, then runs the scenario's script, under perf if it asks.
# shellcheck source=tests/lab/guest/boot.sh
. /lab/boot.sh
# shellcheck source=tests/lab/guest/helpers.sh
. /lab/helpers.sh

play() (
	set -e
	if [ -d /capture ]; then
		# With checksums (no -i), loading alone takes longer than the rest of a scenario.
		kexec -c -i -p /capture/kernel --initrd=/capture/initramfs \
			--command-line="$(cat /capture/cmdline)"
		rm -r /capture
	fi
	# Show warnings and reports from here on; the boot itself was quiet.
	dmesg -n 7
	sh -ec ". /lab/helpers.sh; . /lab/setup"
	if [ -e /lab/perf ]; then
		eval "perf record -q -o /dev/null --no-buildid --no-bpf-event --synth=no \
			$(cat /lab/perf) -- /bin/sh -e /lab/script"
	else
		sh -e /lab/script
	fi
)

play
echo "lab: script ended with status $?"
sleep 1000

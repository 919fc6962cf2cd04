#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The capture kernel's init: copies /proc/vmcore to the disk. If this ends, the machine resets.
# shellcheck source=tests/lab/guest/boot.sh
. /lab/boot.sh
dd if=/proc/vmcore of=/dev/vda bs=4M oflag=direct conv=sync status=none || exit
echo "lab: saved a vmcore of $(stat -c %s /proc/vmcore) bytes"
sleep 1000

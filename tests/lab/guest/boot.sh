# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Makes a bare initramfs usable. Both the first kernel and the capture kernel start with this.
export PATH=/bin
/bin/busybox mkdir -p /proc /sys /dev /tmp
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s /bin
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
read -r modules </modules/order
for module in $modules; do
	insmod "/modules/$module.ko"
done

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Reads the running kernel, and leaves what it saved on the disk as a tar archive. Only CPU 1 is
# traced, so that its ring still has everything at the end.

taskset -p 1 $$ >/dev/null
mkdir /tmp/out /tmp/real

# says STATUS TEXT COMMAND...
says() {
	local status=$1 text=$2

	shift 2
	"$@" >/tmp/said 2>&1
	same $? "$status" && grep -q "$text" /tmp/said || ! cat /tmp/said
}

# The logger's files as the first release of the series had them.
hide_snapshot_file() {
	mount --bind "$LOG" /tmp/real
	mount -t tmpfs tmpfs "$LOG"
	ln -s /tmp/real/* "$LOG"
	rm "$LOG/snapshot"
}

check "a logger that is off" says 3 "logger is off" vmcore-ptdump /proc/kcore
put cpus 1
put pages 1024
put enable 1
check "without root" says 1 "only root" /bin/setpriv --reuid 1000 vmcore-ptdump /proc/kcore
check "without the capability" says 1 CAP_SYS_RAWIO \
	/bin/setpriv --bounding-set -sys_rawio vmcore-ptdump /proc/kcore

on 1 sh -c 'echo hello >/proc/visitor'
check "a view shows the call that CPU 1 has just made" \
	says 0 "on CPU 1" vmcore-ptdump -v callers -f visitor_write /proc/kcore
check "and tracing goes on" tracing 1
check "OUTDIR" says 0 dump.1 \
	strace -o /tmp/out/calls -y -e trace=pread64,pwrite64,fsync,fdatasync,syncfs \
	vmcore-ptdump -r /proc/kcore /tmp/out/running
check "a snapshot that ended early is not used" says 1 "tracing resumed while" \
	strace -o /dev/null -P "$LOG/snapshot" -e inject=pwrite64:error=ESTALE:when=2 \
	vmcore-ptdump /proc/kcore
becomes state running

hide_snapshot_file
check "a logger with no snapshot file says what to do" \
	says 1 "write 1 to $LOG/freeze" vmcore-ptdump /proc/kcore
put freeze 1
check "and its held trace is read" says 0 dump.1 vmcore-ptdump -r /proc/kcore /tmp/out/old
umount "$LOG"
check "as is a new one's" says 0 dump.1 vmcore-ptdump -r /proc/kcore /tmp/out/held
check "which stays held" shows state held

mount -t tmpfs tmpfs /sys/kernel
check "no logger" says 3 "install ptdump-dkms" vmcore-ptdump /proc/kcore
umount /sys/kernel
if mount -t securityfs securityfs /sys/kernel/security 2>/dev/null; then
	echo confidentiality >/sys/kernel/security/lockdown
	check "under lockdown" says 1 "lockdown closes it" vmcore-ptdump /proc/kcore
fi
tar -C /tmp/out -cf /dev/vda .
sync

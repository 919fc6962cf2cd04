#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# --check on made-up machines. kdump-guest.t runs it on real kernels, with PT and without.
load helpers

PMU=sys/bus/event_source/devices/intel_pt

# put PATH TEXT
put() {
	mkdir -p "$(dirname "$1")"
	printf '%b\n' "$2" >"$1"
}

makedumpfile_is() {
	put usr/bin/makedumpfile "#!/bin/sh\necho 'makedumpfile: version $1 (released on 20 Oct 2022)'"
	chmod +x usr/bin/makedumpfile
}

perf_runs() {
	put proc/42/comm perf
	printf '%s\0' /usr/bin/perf "$@" >proc/42/cmdline
}

# A machine that is ready.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	put $PMU/type 8
	put $PMU/caps/mtc 1
	put $PMU/caps/ptwrite 0
	put $PMU/caps/num_address_ranges 2
	put proc/cpuinfo 'flags\t: fpu intel_pt'
	put proc/sys/kernel/osrelease 6.1.0-50-amd64
	put proc/sys/kernel/panic_on_oops 1
	put sys/kernel/kexec_crash_loaded 1
	put sys/kernel/btf/vmlinux BTF
	makedumpfile_is 1.7.2
	perf_runs record -aS -e intel_pt//k
}

# says STATUS PATTERN
says() {
	run "-$1" "$ROOT/build/tools/check-root" .
	[[ $(tr -s ' \n' ' ' <<<"$output") =~ $2 ]] || fail "no /$2/ in:" "$output"
}

@test "a ready machine gets its features and a yes" {
	says 0 'yes Intel PT MTC timing, 2 address ranges yes recorder perf \(PID 42\).*will have a trace'
	[[ $output != *remedy* ]]
}

@test "no PT: the CPU, the hypervisor or the driver, each with its remedy" {
	rm -r $PMU
	says 1 'no Intel PT .*driver did not start remedy: .*CONFIG_PERF_EVENTS'
	put proc/cpuinfo 'flags\t: fpu hypervisor intel_ptx'
	says 1 'no Intel PT the hypervisor .* remedy: .*pt_mode=1'
	put proc/cpuinfo 'flags\t: fpu'
	says 1 'no Intel PT this CPU .* remedy: .*Broadwell'
}

@test "perf must be recording PT, and should use -a and -S" {
	perf_runs record -a -e intel_pt// -o Saved
	says 0 'note recorder .*without -S'
	perf_runs record --snapshot -C 0 -e intel_pt//
	says 0 'note recorder .*without -a'
	perf_runs record -a -S -e cycles
	says 1 'no recorder nothing is recording remedy: .*ptdump-record'
}

@test "the logger: off, running and held" {
	rm -r proc/42
	put sys/kernel/intel_pt_log/state off
	put sys/kernel/intel_pt_log/cpus 0-3
	says 1 'no recorder .* remedy: .*intel_pt_log=on'
	put sys/kernel/intel_pt_log/state running
	says 0 'yes recorder .*logger is tracing CPUs 0-3'
	put sys/kernel/intel_pt_log/state held
	put sys/kernel/intel_pt_log/reason 'odd\033[2J'
	says 1 'no recorder .*held \(odd\\x1b\[2J\)'
}

@test "kdump: no memory reserved, or not loaded" {
	put sys/kernel/kexec_crash_loaded 0
	put sys/kernel/kexec_crash_size 0
	says 1 'no kdump .* remedy: .*crashkernel='
	put sys/kernel/kexec_crash_size 134217728
	says 1 'no kdump .* remedy: .*kdump-config load'
}

@test "a makedumpfile that drops this kernel's slab pages, at each distribution's dump level" {
	put proc/sys/kernel/osrelease 6.2.0
	says 1 'no makedumpfile 1.7.2 with -d 31 .* remedy: install 1.7.3 or later, .* to 23'
	makedumpfile_is 1.7.6
	says 0 'yes makedumpfile'
	put proc/sys/kernel/osrelease 6.12.122+deb12-amd64
	says 1 'install 1.7.7 or later'
	put etc/sysconfig/kdump 'KDUMP_DUMPLEVEL="1"'
	says 0 'with -d 1 keeps'
	put etc/kdump.conf '#core_collector cp\ncore_collector makedumpfile -l --message-level 7 -d 15'
	says 1 'with -d 15 drops.* to 7'
	put etc/default/kdump-tools 'MAKEDUMP_ARGS="-c -d 23"'
	says 0 'with -d 23 keeps'
}

@test "kdump-tools without makedumpfile" {
	rm usr/bin/makedumpfile
	says 0 'will have a trace'
	put etc/default/kdump-tools USE_KDUMP=1
	says 1 'no makedumpfile .*not installed remedy: run: apt install makedumpfile'
}

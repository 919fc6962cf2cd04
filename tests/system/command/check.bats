#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# --check on made-up machines. kdump-guest.t runs it on real kernels, with PT and without.
load ../../helpers/helpers

PMU=sys/bus/event_source/devices/intel_pt
LOGGER=sys/kernel/intel_pt_log

# put PATH TEXT
put() {
	mkdir -p "$(dirname "$1")"
	printf '%b\n' "$2" >"$1"
}

makedumpfile_is() {
	put usr/bin/makedumpfile "#!/bin/sh\necho 'makedumpfile: version $1 (released on 20 Oct 2022)'"
	chmod +x usr/bin/makedumpfile
}

# perf_runs ACCESS ARGUMENT...: with a data ring, and a trace buffer that is mapped so.
perf_runs() {
	put proc/42/comm perf
	printf '%s\0' /usr/bin/perf "${@:2}" >proc/42/cmdline
	printf '7f00-7f10 %s 00:0e 1062  anon_inode:[perf_event]\n' "rw-s 00000000" "$1 00009000" \
		>proc/42/maps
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
	put sys/module/intel_pt_log/initstate live
	put sys/devices/system/cpu/online 0-2,5
	for file in state cpu{0,1,2,5}/state; do
		put "$LOGGER/$file" running
	done
}

# says STATUS PATTERN
says() {
	run "-$1" "$ROOT/build/tools/check-root" .
	[[ $(tr -s ' \n' ' ' <<<"$output") =~ $2 ]] || fail "no /$2/ in:" "$output"
}

@test "a ready machine gets its features and a yes" {
	says 0 'yes Intel PT MTC timing, 2 address ranges yes recorder .*will have a trace'
	[[ $output != *remedy* ]]
}

@test "no PT: the CPU, the hypervisor or the driver, each with its remedy" {
	rm -r $PMU
	says 1 'no Intel PT .*driver did not start remedy: .*CONFIG_PERF_EVENTS'
	put proc/cpuinfo 'flags\t: fpu hypervisor intel_ptx'
	says 1 'no Intel PT the hypervisor .* remedy: .*pt_mode=1 needs CONFIG_BROKEN'
	put proc/cpuinfo 'flags\t: fpu'
	says 1 'no Intel PT this CPU .* remedy: .*Broadwell'
}

@test "perf is judged by the buffers that it has mapped, not by its command line" {
	rm -r $LOGGER
	perf_runs r--s record -aS -e intel_pt//k
	says 0 'note recorder perf \(PID 42\) .* remedy: run this check as root'
	says 0 'note last resort perf traces on .* remedy: install ptdump-dkms'
	perf_runs rw-s record -aS -e intel_pt//k
	says 0 'note recorder .*without -S'
	sed -i '$d' proc/42/maps
	says 1 'no recorder perf \(PID 42\) has no trace buffer'
	perf_runs r--s record -a -S -e cycles
	says 1 'no recorder nothing is recording remedy: install ptdump-dkms.*ptdump-record'
}

@test "the logger: built in or a module; off, running and held" {
	says 0 "yes recorder the logger's module is tracing CPUs 0-2,5"
	rm -r sys/module
	says 0 "yes recorder the kernel's logger is tracing CPUs 0-2,5"
	put $LOGGER/state off
	says 1 'no recorder nothing is recording remedy: run: systemctl enable --now ptdump-record'
	put $LOGGER/state held
	put $LOGGER/reason 'odd\033[2J'
	says 1 'no recorder .*held \(odd\\x1b\[2J\).* remedy: .*/release'
}

@test "the logger's CPUs are those that the kernel says are tracing" {
	put $LOGGER/cpu1/state tracestop
	says 0 'note recorder .* CPUs 0,2,5, but not 1 remedy'
	for cpu in 0 1 2 5; do
		put $LOGGER/cpu$cpu/state vmx
	done
	put $LOGGER/state vmx
	says 1 'no recorder .* tracing no CPU: .*VMX on remedy: .*kvm.enable_virt_at_load=0.*kvm_intel'
}

@test "-J gives the same answer as one line of JSON" {
	local json

	json=$("$ROOT/build/tools/check-root" . -J)
	[[ $json != *$'\n'* ]]
	jq -e '.ready and .recorder == "module" and .traced_cpus == "0-2,5"' <<<"$json"
	put $LOGGER/state held
	put $LOGGER/reason '"odd\033\0377'
	run -1 "$ROOT/build/tools/check-root" . -J
	jq -e '.ready == false and .traced_cpus == null' <<<"$output"
	json=$(jq -r '.checks[] | .verdict, .topic, .text, (.remedy | values | "remedy:", .)' <<<"$output")
	run -1 "$ROOT/build/tools/check-root" .
	[[ $(tr -s ' \n' ' ' <<<"$output") == "$(tr -s ' \n' ' ' <<<"$json")Do not count"* ]]

	run "$PROGRAM" --check -J
	jq -e '.checks[0].topic == "Intel PT"' <<<"${lines[0]}"
}

@test "an oops that the kernel survives loses its trace, unless the logger holds it" {
	put proc/sys/kernel/panic_on_oops 0
	says 0 'note panic on oops .* remedy: .*panic_on_oops=1'
	put $LOGGER/hold 1
	says 0 'will have a trace'
	[[ $output != *'panic on oops'* ]]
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
	says 0 'note makedumpfile .*some names may be lost'
	rm -r $LOGGER
	perf_runs r--s record -aS -e intel_pt//k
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

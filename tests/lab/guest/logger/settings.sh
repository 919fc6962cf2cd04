# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Every setting, its bad values, filters and TraceStop. Needs 2 CPUs, 384 MiB and only enable=1.

address() {
	awk -v name="$1" '$3 == name { print "0x" $1; exit }' /proc/kallsyms
}

# sets FILE VALUE SHIFT MASK BITS: the value reads back, and reaches RTIT_CTL on both CPUs.
sets() {
	put "$1" "$2" && shows "$1" "$2" && ctl_bits 0 "$3" "$4" "$5" &&
		ctl_bits 1 "$3" "$4" "$5" && tracing 0 1
}

# 512 pages each would be more than 1/256 of memory.
defaults() {
	shows enable 1 && shows state running && shows cpus 0-1 && shows pages 128 &&
		shows user 0 && shows tsc 1 && shows noretcomp 0 && shows mtc_period 9 &&
		shows cyc_thresh off && shows psb_period 0 && shows filter "" && shows stop "" &&
		shows freeze_on "" && shows hold 0 && shows reason "" && shows keep stall
}

# lists FILE CAPABILITY: the list has the values in the driver's bitmap.
lists() {
	local bitmap=0 part n

	for part in $(tr , ' ' <"$LOG/$1"); do
		for n in $(seq "${part%-*}" "${part#*-}"); do
			bitmap=$((bitmap | 1 << n))
		done
	done
	same "$(printf %x $bitmap)" "$(cat "/sys/bus/event_source/devices/intel_pt/caps/$2")"
}

check "the defaults" defaults
check "both CPUs trace from the start" tracing 0 1
# TraceEn, OS, ToPA, MTCEn, TSCEn, BranchEn and MTCFreq 9
check "RTIT_CTL by default" ctl_bits 0 0 -1 0x26705
check "mtc_periods" lists mtc_periods mtc_periods
check "cyc_thresholds" lists cyc_thresholds cycle_thresholds
check "psb_periods" lists psb_periods psb_periods
check "nr_address_ranges" shows nr_address_ranges 2

check "user on" sets user 1 3 1 1
check "user off" sets user 0 3 1 0
check "tsc off" sets tsc 0 10 1 0
check "tsc on" sets tsc 1 10 1 1
check "noretcomp on" sets noretcomp 1 11 1 1
check "noretcomp off" sets noretcomp 0 11 1 0
check "mtc_period off" sets mtc_period off 9 1 0
check "mtc_period 6" sets mtc_period 6 9 0x1e1 $((6 << 5 | 1))
check "cyc_thresh 4" sets cyc_thresh 4 1 0x3c0001 $((4 << 18 | 1))
check "cyc_thresh off" sets cyc_thresh off 1 1 0
check "psb_period 3" sets psb_period 3 24 15 3
check "a ring too small for the PSB period" refused pages 4 "needs 8 pages"
check "psb_period 0" sets psb_period 0 24 15 0
# The driver does without ToPA for one page. The module never does.
if [ -e "$LOG/hooks" ]; then topa=1; else topa=0; fi
check "pages 1" sets pages 1 8 1 $topa
check "a PSB period too long for the ring" refused psb_period 1 "needs 2 pages"
check "a ring too small to keep anything of says so" logged "keep has no effect: a ring needs"
check "pages 2048" sets pages 2048 8 1 1
put pages 128

nmis() {
	awk '$1 == "NMI:" { print $2 + $3 }' /proc/interrupts
}

# interrupted: several rings of trace raise several NMIs.
interrupted() {
	local before

	before=$(nmis)
	provoke 0 work
	[ "$(nmis)" -gt $((before + 4)) ]
}

put keep " warn, stall"
check "keep reads back" shows keep stall,warn
check "each region raises an NMI" interrupted
put keep none
check "keep none" shows keep ""
check "and then none does" not interrupted
check "keep 'spin'" refused keep spin "expected any of stall, warn"
put keep stall

for file in enable user tsc noretcomp hold; do
	for value in "" 2 10 nonsense; do
		check "$file '$value'" refused $file "$value" "expected on, off"
	done
done
for value in "" 0 3 -4 12x 524288 99999999999; do
	check "pages '$value'" refused pages "$value" "power of two"
done
check "more pages than memory" refused pages 65536 "quarter of memory"
for value in "" 2 0-2 1-0 x; do
	check "cpus '$value'" refused cpus "$value" "CPUs among 0-1"
done
for value in "" 15 64 -1 on; do
	for file in mtc_period cyc_thresh psb_period; do
		check "$file '$value'" refused $file "$value" "this CPU supports"
	done
done
check "psb_period off" refused psb_period off "this CPU supports"
check "freeze_on with an unknown word" refused freeze_on warn,oops "expected any of"
check "freeze 0" refused freeze 0 "expected 1"
check "release with nothing frozen" refused release 1 "not frozen"
check "a refusal is logged" logged "pages refused: expected a power of two"
check "the old settings still run" tracing 0 1
# As by default, but for MTCFreq 6
check "and RTIT_CTL is as they left it" ctl_bits 1 0 -1 0x1a705

put cpus 1
check "cpus 1 leaves CPU 0 alone" untraced off 0
check "cpus 1 traces CPU 1" tracing 1
put cpus all
check "cpus all" tracing 0 1

text=$(address _stext)
data=$(address init_task)
stop_here=$(address logger_stop_here)
for file in filter stop; do
	check "$file: no such function" refused $file no_such_function "there is no function"
	check "$file: data" refused $file init_task "not in kernel text"
	check "$file: no such module" refused $file 'nothing:*' "is not loaded"
	check "$file: not in that module" refused $file logger_test:schedule "there is no function"
	check "$file: half a name" refused $file logger_test: "neither"
	check "$file: no end" refused $file "$text" "not of the form"
	check "$file: backwards" refused $file "$data-$text" "does not start before"
	check "$file: empty range" refused $file "$text-$text" "does not start before"
	check "$file: user addresses" refused $file 0x400000-0x500000 "not in the kernel's"
	check "$file: beyond the text" refused $file "$text-$data" "not in the kernel's"
	check "$file: kernel to module" refused $file "$text-$stop_here" "not in the kernel's"
	check "$file: too many" refused $file schedule,kfree,vfree "this CPU has 2"
	check "$file: far too many" refused $file panic,panic,panic,panic,panic "this CPU has 2"
	check "$file: too long" refused $file "$(printf %0200d 0)" "longer than"
done
twin=$(awk '$2 == "t" && NF == 3 && $3 ~ /^[a-z_]*_show$/ && seen[$3]++ { print $3; exit }' \
	/proc/kallsyms)
check "an ambiguous function" refused filter "$twin" "functions are named"

# range_is N FIRST CONFIG
range_is() {
	same "$(msr 1 $((0x580 + 2 * $1)))" "$2" && ctl_bits 1 $((32 + 4 * $1)) 15 "$3"
}

put filter schedule
check "a filter by function" range_is 0 "$(address schedule)" 1
put filter "$text-$(printf %#x $((text + 4096)))"
check "a filter by address" range_is 0 "$text" 1
check "the end address is outside the range" same $(($(msr 1 0x581) - text)) 4095
put filter 'logger-test:*'
check "a filter by module" range_is 0 "$(awk '$1 == "logger_test" { print $6 }' /proc/modules)" 1
check "filter and stop share the ranges" refused stop schedule,kfree "need 3 ranges"
put filter ""
check "no filter" ctl_bits 1 32 0xff 0

insmod /modules/logger_guest.ko
put stop logger_guest:logger_guest_work
rmmod logger_guest
check "a range is emptied when its module goes" range_is 0 0x0000000000000000 2

put stop logger_test:logger_stop_here
check "a TraceStop range" range_is 0 "$stop_here" 2
provoke 0 stop
check "TraceStop stops that CPU" becomes cpu0/state tracestop
check "and the log says so" logged "CPU 0 has reached a stop range"
check "TraceStop leaves the other CPU" tracing 1
pin-event
check "TraceStop outlasts perf's rescheduling" untraced tracestop 0
put stop ""
check "a new setting starts afresh" tracing 0 1

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# One crash gives one result, in whatever form its dump arrives; and what cut or wrong files give.
# shellcheck disable=SC2154,SC2013 # bats sets stderr; the loops are over numbers
load ../../helpers/helpers

PEEK=$ROOT/build/tools/peek
# QEMU's dumps are taken while the capture kernel runs.
TWO_KERNELS='vmcore-ptdump: warning: the dump holds two kernels, *crashed'

setup_file() {
	DUMP=$("$ROOT/tests/helpers/forms/make")
	export DUMP
	"$PROGRAM" "$DUMP/proc-vmcore" "$BATS_FILE_TMPDIR/reference" >/dev/null
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# same_result ARGUMENT...: every file of OUTDIR is the same as from /proc/vmcore.
# So is a view, which leaves the code in the dump. There is no warning but WARNING.
same_result() {
	rm -rf out
	run -0 --separate-stderr "$PROGRAM" "$@" out
	# shellcheck disable=SC2053 # a pattern
	[[ $stderr == ${WARNING-} ]] || fail "$*: $stderr"
	same_rings out
	diff -r "$BATS_FILE_TMPDIR/reference" out
	"$PROGRAM" -v insns -n 20000 out >from-saved
	"$PROGRAM" -v insns -n 20000 "$@" 2>/dev/null | cmp - from-saved
}

# without_kallsyms FILE: a dump in which neither VMCOREINFO nor a search finds it.
without_kallsyms() {
	local offset

	cp "$DUMP/uncompressed" "$1"
	overwrite "$1" "$(head -c 20000 "$1" | grep -abo -m1 kallsyms_names | cut -d: -f1)" X
	for offset in $(LC_ALL=C grep -aboP '4\x005\x006\x007\x008\x009\x00' "$1" | cut -d: -f1); do
		overwrite "$1" $((offset + 1)) X
	done
}

@test "kdump-compressed, with zlib, lzo, zstd or plain pages" {
	for form in zlib lzo zstd uncompressed; do
		same_result "$DUMP/$form"
	done
}

@test "ELF, whole and filtered" {
	same_result "$DUMP/proc-vmcore"
	same_result "$DUMP/elf-filtered"
}

@test "QEMU's dump-guest-memory: ELF, zlib, lzo and snappy" {
	for form in elf kdump-zlib kdump-lzo kdump-snappy; do
		WARNING=$TWO_KERNELS same_result "$DUMP/qemu-$form"
	done
}

@test "a hypervisor's dump that names the capture kernel gives the one that crashed" {
	cp --sparse=always "$DUMP/qemu-elf" later
	# The lab's capture kernel runs with nokaslr.
	python3 - <<-'END'
		import re
		memory = open("later", "rb").read()
		note, *texts = re.finditer(rb"OSRELEASE=6[^\0]*", memory)
		text = next(text[0] for text in texts if b"KERNELOFFSET=0\n" in text[0])
		with open("later", "r+b") as file:
		    file.seek(note.start())
		    file.write(text.ljust(len(note[0]), b"\n"))
	END
	WARNING=$TWO_KERNELS same_result later
}

@test "flattened, of either kind" {
	same_result "$DUMP/flat"
	same_result "$DUMP/flat-elf"
}

@test "every page of a flattened file is what makedumpfile -R makes of it" {
	makedumpfile -R plain <"$DUMP/flat" >/dev/null
	"$PEEK" plain pages >want
	(($(wc -l <want) > 10000))
	"$PEEK" "$DUMP/flat" pages | cmp - want
	"$PEEK" "$DUMP/split.2" pages | cmp - want
	"$PEEK" "$DUMP/proc-vmcore" pages | comm -13 - want >not_in_memory
	[[ ! -s not_in_memory ]]
}

@test "flattened inside gzip, xz, zstd, bzip2 or lz4, whatever its name" {
	for packer in 'gzip -1' 'xz -0' 'zstd -1' 'bzip2 -1' 'lz4 -1'; do
		# Two streams end to end, as parallel compressors write.
		{ head -c 1000000 "$DUMP/flat" | $packer && tail -c +1000001 "$DUMP/flat" | $packer; } >dump
		same_result dump
	done
}

@test "split: the parts are named, or found beside the first" {
	mkdir apart
	cp "$DUMP/split.1" apart/one
	cp "$DUMP/split.2" two
	same_result --split two --split "$DUMP/split.3" apart/one
	same_result "$DUMP/split.3"
	refuses 1 'not a part of the same split dump' --split "$DUMP/lzo" two
	run --separate-stderr "$PROGRAM" two
	[[ $stderr == *'part of a split dump, and the part with memory from 0 to 0x'*--split* ]]
}

@test "names with spaces, colons and a leading dash" {
	mkdir '127.0.0.1-2026-01-02-03:04:05 copy'
	ln -s "$DUMP/lzo" '127.0.0.1-2026-01-02-03:04:05 copy/vm core'
	same_result '127.0.0.1-2026-01-02-03:04:05 copy/vm core'
	ln -s "$DUMP/lzo" ./-dump
	same_result -- -dump
}

@test "a cut file gives the pages that survive, and no others" {
	gzip -1 <"$DUMP/flat" >packed
	"$PEEK" "$DUMP/proc-vmcore" pages >whole
	for file in "$DUMP"/{lzo,uncompressed,flat,elf-filtered} packed; do
		head -c $(($(stat -c %s "$file") * 7 / 10 + 123)) "$file" >short
		"$PEEK" short pages >got 2>warning
		grep -q 'short is truncated' warning
		(($(wc -l <got) > 2000))
		comm -13 whole got >false_pages
		[[ ! -s false_pages ]] || fail "$file: pages that were never in memory"
	done
	head -c 50000000 "$DUMP/flat-elf" >short
	refuses 1 'truncated, and makedumpfile -F -E writes last the headers' short
}

@test "a cut that spares all we read changes nothing; one that does not is never a success" {
	head -c -1 "$DUMP/proc-vmcore" >short
	run -0 --separate-stderr "$PROGRAM" short out
	[[ $stderr == *'short is truncated'* ]]
	diff -r "$BATS_FILE_TMPDIR/reference" out
	for percent in 1 30 60; do
		head -c $(($(stat -c %s "$DUMP/flat") * percent / 100)) "$DUMP/flat" >short
		run --separate-stderr "$PROGRAM" short
		[[ $status == [14] && $stderr == *'short is truncated'* ]]
	done
}

@test "a dump that has no VMCOREINFO note is searched for it" {
	cp --sparse=always "$DUMP/qemu-elf" bare
	overwrite bare "$(head -c 9000 bare | grep -abo -m1 VMCOREINFO | cut -d: -f1)" X
	"$PEEK" bare symbols | cut -d' ' -f2- >got
	grep -q ' sysrq_handle_crash$' got
	"$PEEK" "$DUMP/lzo" symbols | cut -d' ' -f2- | diff - got
}

@test "kallsyms and BTF agree with the vmlinux's symbol table and DWARF" {
	local members=(perf_buffer.aux_pages perf_output_handle.head pt.handle task_struct.comm
		cpuinfo_x86.x86_model pt_buffer.single module.no_such_member)

	without_kallsyms old
	VMLINUX=$DUMP/vmlinux "$PEEK" old symbols | grep -i ' [tw] ' | sort >from_vmlinux
	"$PEEK" "$DUMP/lzo" symbols | grep -i ' [tw] ' | sort >from_kallsyms
	(($(wc -l <from_kallsyms) > 30000))
	[[ -z $(comm -23 <(cut -d' ' -f1,3 from_kallsyms | sort) <(cut -d' ' -f1,3 from_vmlinux | sort)) ]]

	# With BTF's magic number gone from both files, only DWARF is left.
	cp --sparse=always "$DUMP/proc-vmcore" no-btf
	for offset in $(LC_ALL=C grep -aboP '\x9f\xeb\x01\x00\x18\x00{7}' no-btf | cut -d: -f1); do
		overwrite no-btf "$offset" X
	done
	refuses 1 'BTF is damaged.*--vmlinux' no-btf
	cp "$DUMP/vmlinux" vmlinux
	overwrite vmlinux $((0x$(objdump -h vmlinux | awk '$2 == ".BTF" { print $6 }'))) X
	VMLINUX=vmlinux "$PEEK" no-btf "${members[@]}" >got
	(($(wc -l <got) == ${#members[@]}))
	"$PEEK" "$DUMP/lzo" "${members[@]}" | diff - got
}

@test "a dump that has no kallsyms says what to do, and --vmlinux or crash then serves" {
	without_kallsyms old
	refuses 1 'kallsyms is not found.*--vmlinux' old
	run -0 "$PROGRAM" --vmlinux "$DUMP/vmlinux" old out
	same_rings out
	grep -q sysrq_handle_crash out/summary.txt
	VMLINUX=$DUMP/vmlinux VMCORE=$PWD/old PTDUMP_SESSIONS='' run -0 in_crash 8.0.2 ptdump
	[[ $output == *sysrq_handle_crash* ]]
}

@test "another kernel's vmlinux is refused, for a dump and for a saved folder" {
	refuses 1 'has build ID .*, but the kernel that crashed' --vmlinux "$PROGRAM" "$DUMP/lzo"
	refuses 1 'has build ID' -v insns -l --vmlinux "$PROGRAM" "$BATS_FILE_TMPDIR/reference"
	refuses 1 'not an x86-64 vmlinux' --vmlinux "$DUMP/lzo" "$DUMP/lzo"
}

@test "files that are not dumps are named for what they are" {
	refuses 1 'No such file' absent
	: >empty
	refuses 1 'empty: the file is empty' empty
	refuses 1 'not a dump in any known format' "$ROOT/COPYING"
	refuses 1 'goes after --vmlinux' "$DUMP/vmlinux"
	mkfifo fifo
	refuses 1 'not a regular file' fifo
	gzip <"$ROOT/COPYING" >text.gz
	refuses 1 'gzip file does not hold a dump' text.gz
	gzip -1 <"$DUMP/flat" >packed
	overwrite packed 5000000 damage
	refuses 1 'gzip stream is damaged' packed
}

@test "a file of raw PT bytes past the limit is refused at once" {
	cp "$DUMP/expect/dump.0" big
	truncate -s 5G big
	refuses 1 'limit of 4 GiB' -v packets big
}

@test "raw PT bytes give the packets view" {
	"$PROGRAM" -v packets -n all "$DUMP/expect/dump.0" >listing
	psbs=$(LC_ALL=C grep -aoP '(\x02\x82){8}' "$DUMP/expect/dump.0" | wc -l)
	((psbs > 1 && $(grep -c psbend listing) == psbs))
}

@test "each header field, set to nonsense, ends quickly with a message" {
	local form offsets offset

	while read -r form offsets; do
		cp --sparse=always "$DUMP/$form" hostile
		for offset in $offsets; do
			for bytes in '\xff\xff\xff\xff' '\xff\xff\xff\x7f' '\0\0\0\0'; do
				overwrite hostile "$offset" "$bytes"
				run --separate-stderr timeout 10 "$PROGRAM" -v info hostile
				[[ $status == 0 || ($status == [134] && -n $stderr) ]] ||
					fail "$form, $bytes at $offset: status $status"
			done
			dd if="$DUMP/$form" of=hostile bs=8192 count=1 conv=notrunc status=none
		done
	done <<-EOF
		lzo $(seq -s ' ' 424 4 440) 8 $(seq -s ' ' 4108 4 4196)
		flat 16 24 $(seq -s ' ' 4096 4 4108)
		elf-filtered 16 32 36 54 56 $(seq -s ' ' 64 4 164)
	EOF
}

@test "a view needs no temporary space for the kernel's code" {
	# That is room for a ring. The code has over 5 MiB, even compressed.
	for form in proc-vmcore lzo; do
		run -0 prlimit --fsize=$((1 << 20)) "$PROGRAM" "$DUMP/$form"
	done
}

@test "the dump is never written" {
	strace -f -o calls -e trace=openat,open "$PROGRAM" "$DUMP/flat" >/dev/null
	grep -F "$DUMP/flat" calls >opens
	run -1 grep -v O_RDONLY opens
}

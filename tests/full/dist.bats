#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The tarball of `make dist`, for systems that have glibc 2.28 and none of our libraries.
load ../helpers/helpers

setup_file() {
	MAKEFLAGS='' make -s -C "$ROOT" dist
	tar -xf "$ROOT"/build/ptdump-*-x86_64.tar.gz -C "$BATS_FILE_TMPDIR" --strip-components=1
	export TREE=$BATS_FILE_TMPDIR/usr
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "its program reads every compression in a root with nothing but glibc 2.28" {
	local sysroot

	DUMP=$("$ROOT/tests/helpers/forms/make")
	sysroot=$("$("$ROOT/packaging/portable-tools")/cc" -print-sysroot)
	mkdir -p root/lib64 root/var/tmp
	cp -L "$sysroot"/lib64/{ld-linux-x86-64.so.2,libc.so.6,libpthread.so.0,libdl.so.2,libm.so.6} \
		root/lib64
	cp "$TREE/local/bin/vmcore-ptdump" "$DUMP"/{zlib,lzo,zstd,qemu-kdump-snappy} root
	run -0 chroot root /lib64/libc.so.6
	[[ $output == *'version 2.28'* ]]
	for packer in gzip xz bzip2 lz4 zstd; do
		"$packer" -1 <root/lzo >"root/packed.$packer"
	done
	"$PROGRAM" "$DUMP/lzo" want
	for source in root/{zlib,lzo,zstd,qemu-kdump-snappy,packed.*}; do
		chroot root /vmcore-ptdump -F -r "${source#root}" /out
		same_rings root/out
	done
	chroot root /vmcore-ptdump /lzo /whole
	diff -r want root/whole
}

@test "its program gives source lines" {
	use_lab_dump stock-6.1-smash
	"$PROGRAM" -v stack -l --vmlinux "$VMLINUX" "$VMCORE" >want
	grep -q 'read_write.c:' want
	"$TREE/local/bin/vmcore-ptdump" -v stack -l --vmlinux "$VMLINUX" "$VMCORE" | diff want -
}

@test "its extension does the main job in crash" {
	use_lab_dump stock-6.1-smash
	PTDUMP_SESSIONS='' EXTENSION=$TREE/lib64/crash/extensions/ptdump.so in_crash 8.0.2 'ptdump out'
	same_rings out
	diff <("$PROGRAM" "$VMCORE" | without_source) <(without_source <out/summary.txt)
}

@test "neither asks for another library, or a symbol newer than glibc 2.28's" {
	for file in "$TREE"/{local/bin/vmcore-ptdump,lib64/crash/extensions/ptdump.so}; do
		readelf -d "$file" | grep -E 'NEEDED|R(UN)?PATH' >needs
		grep -qF libc.so.6 needs
		run -1 grep -Ev '\[(lib(c|m|dl|pthread)|ld-linux-x86-64)\.so\.[0-9]\]' needs
		objdump -T "$file" | grep -oP 'GLIBC_2\.\K\d+' | sort -n | tail -n 1 >newest
		(($(<newest) <= 28))
	done
	# The libraries inside the extension must not stand in for crash's own.
	[[ -z $(nm -D --defined-only "$TREE/lib64/crash/extensions/ptdump.so") ]]
}

@test "it has the hooks, the module's source and the libraries' licences" {
	[[ -x $TREE/local/sbin/ptdump-kdump && -x $TREE/local/share/ptdump/rhel-post-hook ]]
	[[ -s $TREE/local/share/doc/ptdump/licences/elfutils ]]
	for file in "$ROOT"/kernel-patch/module/{Kbuild,*.[ch]}; do
		cmp "$file" "$TREE"/src/ptdump-*/"${file##*/}"
	done
}

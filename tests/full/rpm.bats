#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The RPM spec, built by Debian's rpmbuild, which cannot check its BuildRequires.
load ../helpers/helpers

@test "the spec builds both packages, and the program does the main job" {
	cd "$BATS_TEST_TMPDIR"
	rm -rf "$ROOT/build/x86_64" "$ROOT/build/noarch"
	MAKEFLAGS='' make -s -C "$ROOT" rpm RPMFLAGS=--nodeps >log 2>&1 || fail "$(tail -n 30 log)"
	rpm2cpio "$ROOT"/build/x86_64/ptdump-[0-9]*.rpm | cpio -id
	[[ -x etc/kdump/post.d/50-ptdump && -f usr/lib64/crash/extensions/ptdump.so ]]
	rpm2cpio "$ROOT"/build/noarch/ptdump-dkms-*.rpm | cpio -id
	cmp "$ROOT/kernel-patch/common/pt_log.c" usr/src/ptdump-*/pt_log.c
	rpm -qp --scripts "$ROOT"/build/noarch/ptdump-dkms-*.rpm | grep -q 'dkms install -m ptdump'
	usr/bin/vmcore-ptdump "$SAMPLE" out
	cd out
	sha256sum --check "$ROOT/tests/sample/rings.sha256"
}

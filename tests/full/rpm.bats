#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The RPM spec, built by Debian's rpmbuild, which cannot check its BuildRequires.
load ../system/helpers

@test "the spec builds a package whose program does the main job" {
	cd "$BATS_TEST_TMPDIR"
	rm -rf "$ROOT/build/x86_64"
	MAKEFLAGS='' make -s -C "$ROOT" rpm RPMFLAGS=--nodeps >log 2>&1 || fail "$(tail -n 30 log)"
	rpm2cpio "$ROOT"/build/x86_64/ptdump-[0-9]*.rpm | cpio -id
	[[ -x etc/kdump/post.d/50-ptdump && -f usr/lib64/crash/extensions/ptdump.so ]]
	usr/bin/vmcore-ptdump "$SAMPLE" out
	cd out
	sha256sum --check "$ROOT/tests/sample/rings.sha256"
}

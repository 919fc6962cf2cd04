#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The build inside crash's extensions/ folder.
load ../../helpers/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir extensions
	cp /usr/include/crash/defs.h .
	cp -r "$ROOT"/{ptdump.mk,ptdump.c,ptdump} extensions/
	# Not every archive serves crash's source, so this stands in for its makefiles. Like them, it
	# links defs.h into the folder, and runs NAME.mk for each NAME.c, quietly and ignoring errors.
	cat >Makefile <<-'EOF'
		extensions:
	EOF
	# shellcheck disable=SC2016 # for make to expand
	printf '\t%s\n' '@ln -f defs.h extensions/' \
		'@cd extensions && for source in *.c; do $(MAKE) -i -f $${source%.c}.mk; done' >>Makefile
	printf '.PHONY: extensions\n' >>Makefile
	export MAKEFLAGS=
}

@test "make extensions shows the link line, adds only ptdump.so, and crash loads it" {
	find extensions | sort >before
	run -0 make extensions TARGET=X86_64 TARGET_CFLAGS= GDB_FLAGS=-DGDB_10_2 CFLAGS=-O0
	[[ $output =~ -shared\ -o\ ptdump\.so\ ptdump\.c\ .*-lipt ]]
	[[ $output != *[Ww]arning* && $output != */usr/include/crash* ]]
	diff <(find extensions | sort | comm -3 before - | xargs) - <<<"extensions/defs.h extensions/ptdump.so"

	use_lab_dump stock-6.1-smash
	EXTENSION=$PWD/extensions/ptdump.so in_crash 8.0.2 'ptdump -r out'
	same_rings out
}

@test "on another architecture it says so, and builds nothing" {
	run -2 make -C extensions -f ptdump.mk TARGET=ARM64
	[[ $output == *'only on x86_64; not building for ARM64'* ]]
	[[ ! -e extensions/ptdump.so ]]
}

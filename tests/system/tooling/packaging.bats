#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# make demo, make install and the Debian package; the man pages and the completion.
load ../../helpers/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export MAKEFLAGS=
}

# works_from PREFIX: the installed extension, found by its bare name, and the installed program.
works_from() {
	use_lab_dump stock-6.1-smash
	# crash reads that variable itself, so this takes a crash of its own.
	PTDUMP_SESSIONS='' CRASH_EXTENSIONS=$1/lib/crash/extensions EXTENSION=ptdump.so \
		in_crash 8.0.2 'ptdump in-crash'
	"$1/bin/vmcore-ptdump" "$VMCORE" alone
	same_rings in-crash
	diff -r in-crash alone
	grep -q '\[bugs\]' alone/summary.txt
}

# Every option that --help shows, which it takes from the option table.
options() {
	"$PROGRAM" --help | grep -oP '^ +\K(-\w, )?--[\w-]+' | tr -s ', ' '\n'
}

# completions WORD...: for the last word.
completions() {
	bash -c '. /usr/share/bash-completion/bash_completion; . "$1"; shift
		COMP_WORDS=(vmcore-ptdump "$@") COMP_CWORD=$# COMP_LINE="vmcore-ptdump $*"
		COMP_POINT=${#COMP_LINE}
		_vmcore_ptdump 2>/dev/null
		printf "%s\n" "${COMPREPLY[@]}"' - "$ROOT/packaging/completion/vmcore-ptdump" "$@"
}

@test "make demo prints the sample's summary, and the sample's rings are the emulator's" {
	run -0 make -s -C "$ROOT" demo
	[[ $output == *ffffff8badf00d00*'[bugs]'* && $output != *warning* ]]
	(($(stat -c %s "$SAMPLE") < 5000000))
	"$PROGRAM" -r "$SAMPLE" out
	cd out
	sha256sum --check "$ROOT/tests/sample/rings.sha256"
}

@test "make install honours PREFIX and DESTDIR, and make uninstall undoes it" {
	make -s -C "$ROOT" install DESTDIR="$PWD/a stage"
	cd 'a stage'
	[[ -x usr/local/bin/vmcore-ptdump && -f usr/lib/crash/extensions/ptdump.so ]]
	grep -qx 'ExecStart=/usr/local/sbin/ptdump-kdump boot' usr/local/lib/systemd/system/*
	run -1 grep -rIE '@[A-Z]+@|a stage' .
	make -s -C "$ROOT" uninstall DESTDIR="$PWD"
	[[ -z $(find . -type f) ]]
}

@test "installed from a clone of a git URL, with the clone gone, both do the main job" {
	[[ -e $ROOT/.git ]] || skip "this is not a git checkout"
	git clone -q --depth 1 "file://$ROOT" clone
	make -s -C clone -j "$(nproc)" install PREFIX="$PWD/prefix" CFLAGS=-O0
	rm -rf clone
	works_from "$PWD/prefix"
}

@test "from the .deb, both do the main job" {
	local version

	version=$("$PROGRAM" --version | cut -d' ' -f2)
	make -s -C "$ROOT" deb >log 2>&1 || fail "$(tail -n 30 log)"
	dpkg-deb -R "$ROOT/build/ptdump_${version}_amd64.deb" root
	grep -q '^Depends:.*libipt2' root/DEBIAN/control
	grep -qx /etc/default/ptdump root/DEBIAN/conffiles
	[[ -f root/lib/systemd/system/ptdump-record.service ]]
	works_from "$PWD/root/usr"
	grep -Eqx "Version: +$version" "$ROOT/packaging/ptdump.spec"
}

@test "ptdump-dkms holds all that the module is built from, and only it starts recording" {
	local version source

	version=$("$PROGRAM" --version | cut -d' ' -f2)
	source=dkms/usr/src/ptdump-$version
	make -s -C "$ROOT" deb >log 2>&1 || fail "$(tail -n 30 log)"
	dpkg-deb -R "$ROOT/build/ptdump-dkms_${version}_all.deb" dkms
	grep -Eq '^Depends:.*ptdump .*dkms' dkms/DEBIAN/control
	grep -qx "PACKAGE_VERSION=\"$version\"" "$source/dkms.conf"
	for file in "$ROOT"/kernel-patch/{common/*,module/{Kbuild,main.c,module.h}}; do
		[[ ! -L $source/${file##*/} ]]
		cmp "$file" "$source/${file##*/}"
	done
	grep -q 'systemctl enable ptdump-record' dkms/DEBIAN/postinst
	dpkg-deb -e "$ROOT/build/ptdump_${version}_amd64.deb" main
	run -1 grep -E '(invoke.*st(art|op)|systemctl enable).*ptdump-record' main/p*inst
}

@test "the man page and the completion have exactly the options and views of the option table" {
	local views

	(($(options | wc -l) > 30))
	sed -n '/^\.TP/{n;p}' "$ROOT/docs/man/vmcore-ptdump.1" | sed 's/\\-/-/g' >entries
	diff <(options | sort) <(grep -oP '[ "]\K--?\w[\w-]*' entries | sort)
	diff <(options | sort) <(completions - | sort)

	views=$("$PROGRAM" --help | sed -n '/^Views/,/^$/s/^ \{1,4\}\([a-z]\+\) .*/\1/p' | sort)
	[[ $views == *insns* ]]
	diff - <(completions -v '' | sort) <<<"$views"
	diff - <(sed -n 's/^\.B \([a-z]\+\)$/\1/p' entries | sort) <<<"$views"
}

@test "the man pages format without a warning" {
	for page in "$ROOT"/docs/man/*; do
		groff -man -ww -Tutf8 -P-cbou "$page" >text 2>warnings
		grep -qx SYNOPSIS text
		[[ ! -s warnings ]] || fail "$(<warnings)"
	done
}

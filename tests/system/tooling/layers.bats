#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The check of ptdump's structure that `make lint` runs, on a small tree of its own.
load ../../helpers/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	add base/low.h 'int low(void);'
	add base/low.c 'int low(void) { return 0; }'
	add query/high.h 'int high(void);'
	add query/high.c '#include "base/low.h"' 'int high(void) { return low(); }'
}

# add FILE LINE...
add() {
	mkdir -p "ptdump/${1%/*}" "objects/ptdump/${1%/*}"
	printf '%s\n' "${@:2}" >"ptdump/$1"
	[[ $1 == *.h ]] || cc -iquote ptdump -c -o "objects/ptdump/${1%c}o" "ptdump/$1"
}

# refuses WORDS
refuses() {
	run -1 "$ROOT/scripts/check-layers" objects
	[[ $output == *"$1"* ]]
}

@test "a tree that keeps the order passes" {
	run -0 "$ROOT/scripts/check-layers" objects
}

@test "an include that points up fails, and so does a call without one" {
	add base/other.h '#include "query/high.h"'
	refuses 'query/ comes after base/'
	rm ptdump/base/other.h
	add base/other.c 'int high(void);' 'int other(void) { return high(); }'
	refuses 'uses high of'
}

@test "files that call each other fail" {
	add base/ping.c 'int pong(void);' 'int ping(void) { return pong(); }'
	add base/pong.c 'int ping(void);' 'int pong(void) { return ping(); }'
	refuses 'these files call each other'
}

@test "a tag that is defined twice fails" {
	add base/one.c 'struct twice { int a; };'
	add query/two.c 'struct twice { long b; };'
	refuses 'the tag twice'
}

@test "a view that takes the tracker fails" {
	add decode/stack/tracker.h ''
	add report/view/new.c '#include "decode/stack/tracker.h"'
	refuses 'which only query/ may do'
}

@test "a folder of 19 sources fails" {
	for number in {1..18}; do
		add "base/more$number.c" ''
	done
	refuses 'base/ has 19 sources'
}

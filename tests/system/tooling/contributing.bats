#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A newcomer's first patch works as CONTRIBUTING.md gives it.
load ../../helpers/helpers

@test "the example view lists the interrupts that the branches view has" {
	cd "$BATS_TEST_TMPDIR"
	cp -a "$ROOT"/{Makefile,ptdump,ptdump.c} .
	mkdir tests && touch tests/tests.mk
	awk '/^```c$/ { found = !seen++; next } /^```/ { found = 0 } found' "$ROOT/CONTRIBUTING.md" \
		>ptdump/report/view/interrupts.c
	sed -i 's/ptd_view_packets,/& ptd_view_interrupts,/' ptdump/report/view/views.h
	sed -i 's/PTD_VIEW_PACKETS,/& PTD_VIEW_INTERRUPTS,/' ptdump/query/query.h
	sed -i '/\[PTD_VIEW_PACKETS\]/i [PTD_VIEW_INTERRUPTS] = { "interrupts", ptd_view_interrupts, "" },' \
		ptdump/command/options.c
	MAKEFLAGS='' make -s CFLAGS=-O0 build/vmcore-ptdump

	wanted=$("$PROGRAM" -v branches -c panic -n all "$SAMPLE" | awk '$3 == "interrupt" { print $2 }')
	[[ $(wc -l <<<"$wanted") -gt 3 ]]
	[[ $(build/vmcore-ptdump -v interrupts -c panic -n all "$SAMPLE" | awk '{ print $2 }') == "$wanted" ]]
}

# SPDX-License-Identifier: GPL-2.0
# `make demo` shows the sample's summary, and `make sample` makes the sample again.

.PHONY: demo sample

demo: deps
	@$(MAKE) -s -j$(JOBS) all
	build/vmcore-ptdump tests/sample/vmcore.xz
	@printf '\nTo step backwards from this crash, install gdb and type:\n'
	@printf '  %s\n' \
		"gdb -ex 'target remote | build/vmcore-ptdump --gdb tests/sample/vmcore.xz' -ex sharedlibrary" \
		'(gdb) watch -l *(long *)($$rsp - 8)' '(gdb) reverse-continue' '(gdb) bt'

build/tools/trim: build/obj/tests/sample/trim.o build/obj/library.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -Wl,--wrap=ptd_part_read -o $@ $^ $(TEST_LIBS)

test-programs: build/tools/trim

sample: test-deps build/tools/trim
	set -e; dump=$$(tests/lab/lab dump stock-6.1-smash); \
	xz -dc "$$dump"/expect/ips.*.xz | build/tools/trim "$$dump/vmcore" >build/sample.elf; \
	(cd "$$dump/expect" && sha256sum dump.*) >tests/sample/rings.sha256; \
	cp "$$dump/kernel" tests/sample/kernel
	xz -9e <build/sample.elf >tests/sample/vmcore.xz

# SPDX-License-Identifier: GPL-2.0
# `make fuzz` runs the fuzzers; `make check` replays their corpus. See docs/fuzzing.md.

FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_HELPER_SRC := $(filter-out tests/fuzz/fuzz_% %/replay.c,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz fuzzers

build/fuzz/%.o: CC = $(FUZZ_CC)
build/fuzz/%.o: WERROR = -w
# Tracing comparisons finds magic values, but would halve the speed of code that has none.
$(addprefix build/fuzz/,ptdump/decode/%.o ptdump/query/%.o ptdump/report/%.o tests/%.o): \
	FUZZ_FLAGS := -fno-sanitize-coverage=trace-cmp
build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -fsanitize=fuzzer-no-link $(FUZZ_FLAGS) -c -o $@ $<

build/fuzz/library.a: $(call objects,fuzz,$(LIBRARY_SRC) $(FUZZ_HELPER_SRC) \
		$(wildcard tests/helpers/fake_*.c) tests/helpers/toy_dump.c)
	@rm -f $@
	@$(AR) rcsT $@ $^

build/fuzzers/%: build/fuzz/tests/fuzz/fuzz_%.o build/fuzz/library.a
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(TEST_LIBS)

build/replay/%: $(call objects,asan,tests/fuzz/fuzz_%.c tests/fuzz/replay.c $(FUZZ_HELPER_SRC)) \
		build/asan/library.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TEST_LIBS)

test-programs: $(addprefix build/replay/,$(FUZZERS))

fuzzers: $(addprefix build/fuzzers/,$(FUZZERS))

fuzz: test-deps
	@$(MAKE) -s -j$(JOBS) fuzzers
	@tests/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)

# The damage tests aim with this.
build/tools/reads: build/obj/tests/helpers/damage/reads.o build/obj/library.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -Wl,--wrap=ptd_memory_read -o $@ $^ $(TEST_LIBS)

test-programs: build/tools/reads

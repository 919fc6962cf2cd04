# SPDX-License-Identifier: GPL-2.0
# `make bench` measures speed and memory. BENCH="--runs 1 calls" passes arguments to tests/bench/bench.

BENCH_PROGRAMS := build/bench/bare-libipt build/bench/repeat

.PHONY: bench
bench: test-deps
	@scripts/install-packages tests/bench/packages.txt
	@$(MAKE) -s -j$(JOBS) all $(BENCH_PROGRAMS)
	@tests/bench/bench $(BENCH)

test-programs: $(BENCH_PROGRAMS)

build/bench/bare-libipt: build/obj/tests/bench/bare-libipt.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ -lipt

build/bench/repeat: build/obj/tests/bench/repeat.o build/obj/library.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(TEST_LIBS)

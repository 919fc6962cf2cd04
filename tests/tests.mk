# SPDX-License-Identifier: GPL-2.0
# Builds the test programs, and runs the tests and the linters.

# $(call tests_in,FOLDERS) finds tests at any depth.
tests_in = $(sort $(shell find $(1) -name 'test_*.c' -o -name '*.bats' -o -name '*.t'))

UNIT_SRC := $(call tests_in,tests/unit)
UNIT_HELPER_SRC := $(wildcard tests/helpers/*.c)
PTD_CFLAGS += -iquote tests/helpers
LIBRARY_SRC := $(PTD_CORE_SRC) $(filter-out %/main.c,$(PTD_PROGRAM_SRC))
UNIT_TESTS := $(foreach kind,obj asan,$(patsubst %.c,build/$(kind)/%,$(UNIT_SRC)))
TEST_LIBS := -lcmocka $(PTD_PROGRAM_LIBS) $(PTD_CORE_LIBS)

# Each tests/tools/NAME.c is a program that system tests run as build/tools/NAME.
TEST_TOOLS := $(patsubst tests/%.c,build/%,$(wildcard tests/tools/*.c))

SYSTEM_TESTS := $(call tests_in,tests/system tests/lab/tests)
FULL_TESTS := $(call tests_in,tests/full)

.PHONY: test-deps test-programs check check-full check-unit lint

build/obj/library.a: $(call objects,obj,$(LIBRARY_SRC) $(UNIT_HELPER_SRC))
build/asan/library.a: $(call objects,asan,$(LIBRARY_SRC) $(UNIT_HELPER_SRC))
build/obj/library.a build/asan/library.a:
	@rm -f $@
	@$(AR) rcsT $@ $^

$(filter build/obj/%,$(UNIT_TESTS)): %: %.o build/obj/library.a
	$(CC) $(LDFLAGS) -o $@ $^ $(TEST_LIBS)

$(filter build/asan/%,$(UNIT_TESTS)): %: %.o build/asan/library.a
	$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TEST_LIBS)

$(TEST_TOOLS): build/tools/%: build/obj/tests/tools/%.o build/obj/library.a
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(TEST_LIBS)

test-deps:
	@scripts/install-packages packages.txt $$(find tests -name packages.txt)

# Other makefiles under tests/ add their programs to this target.
test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

check-unit:
	@scripts/install-packages packages.txt tests/packages.txt
	@$(MAKE) -s -j$(JOBS) $(UNIT_TESTS)
	@tests/run $(UNIT_TESTS)

check: test-deps
	@$(MAKE) -s -j$(JOBS) test-programs
	@tests/run $(UNIT_TESTS) $(SYSTEM_TESTS)

check-full: test-deps
	@$(MAKE) -s -j$(JOBS) test-programs
	@PTDUMP_FULL=1 tests/run $(UNIT_TESTS) $(SYSTEM_TESTS) $(FULL_TESTS)

# `make lint FILES="a.c b.sh"` checks only those.
lint: test-deps
	@$(if $(FILES),:,$(MAKE) -s -j$(JOBS) all)
	@scripts/lint $(FILES) -- $(PTD_CFLAGS) $(PTD_CRASH_CFLAGS)

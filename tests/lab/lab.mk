# SPDX-License-Identifier: GPL-2.0
# `make lab` crashes every scenario whose dump is missing or stale; SCENARIO=NAME picks one.

.PHONY: lab lab-ahead
lab: test-deps
	@tests/lab/lab $(if $(SCENARIO),dump '$(SCENARIO)',dump-all)

# Tests make a dump when they first need it, one at a time; making them ahead uses every core.
# A scenario that fails here is tried again, and reported, by its tests.
check check-full: lab-ahead
lab-ahead: test-deps
	-@tests/lab/lab dump-all $(if $(filter check-full,$(MAKECMDGOALS)),,--quick) >/dev/null

# An outside decoder for checking the emulator, so it is linked with nothing of ours.
test-programs: build/lab/libipt_flow
build/lab/libipt_flow: tests/lab/libipt_flow.c
	@mkdir -p $(@D)
	$(CC) -Wall -Wextra $(WERROR) $(CFLAGS) -o $@ $< -lipt

# SPDX-License-Identifier: GPL-2.0
# `make lab` crashes every scenario whose dump is missing or stale; SCENARIO=NAME picks one.

.PHONY: lab
lab: test-deps
	@tests/lab/lab $(if $(SCENARIO),dump '$(SCENARIO)',dump-all)

# An outside decoder for checking the emulator, so it is linked with nothing of ours.
test-programs: build/lab/libipt_flow
build/lab/libipt_flow: tests/lab/libipt_flow.c
	@mkdir -p $(@D)
	$(CC) -Wall -Wextra $(WERROR) $(CFLAGS) -o $@ $< -lipt

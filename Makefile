# SPDX-License-Identifier: GPL-2.0
# Builds ./ptdump.so and build/vmcore-ptdump. README.md lists the targets.

include ptdump/sources.mk

CFLAGS ?= -O3 -g
WERROR ?= -Werror
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
JOBS := $(shell nproc)
COMPILE = $(CC) $(PTD_CFLAGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -MMD -MP

objects = $(patsubst %.c,build/$(1)/%.o,$(2))

ifneq ($(shell uname -m),x86_64)
$(error Intel PT exists only on x86_64; not building for $(shell uname -m))
endif

.PHONY: all deps clean
.DELETE_ON_ERROR:
.SECONDARY:

all: ptdump.so build/vmcore-ptdump

deps:
	@scripts/install-packages packages.txt

clean:
	rm -rf build ptdump.so

ptdump.so: $(call objects,obj,$(PTD_EXTENSION_SRC) $(PTD_CORE_SRC))
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ $(PTD_CORE_LIBS) $(LDLIBS)

build/vmcore-ptdump: $(call objects,obj,$(PTD_PROGRAM_SRC) $(PTD_CORE_SRC))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PTD_CORE_LIBS) $(PTD_PROGRAM_LIBS) $(LDLIBS)

build/asan/vmcore-ptdump: $(call objects,asan,$(PTD_PROGRAM_SRC) $(PTD_CORE_SRC))
	$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(PTD_CORE_LIBS) $(PTD_PROGRAM_LIBS) $(LDLIBS)

$(call objects,obj,$(PTD_EXTENSION_SRC)): PTD_CFLAGS += $(PTD_CRASH_CFLAGS)

build/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

build/asan/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -c -o $@ $<

include tests/tests.mk
include $(wildcard packaging/*.mk tests/*/*.mk)
-include $(shell find build -name '*.d' 2>/dev/null)

# SPDX-License-Identifier: GPL-2.0
# Builds ptdump.so inside crash's extensions/ folder, or against an installed defs.h.
# One command compiles and links, so that nothing but ptdump.so is left behind.

include ptdump/sources.mk

TARGET ?= $(if $(filter x86_64,$(shell uname -m)),X86_64,$(shell uname -m))
CFLAGS ?= -O2 -g

ifneq ($(TARGET),X86_64)
ptdump.so:
	@echo "ptdump: Intel PT exists only on x86_64; not building for $(TARGET)" >&2; exit 1
.PHONY: ptdump.so
else
ptdump.so: $(PTD_EXTENSION_SRC) $(PTD_CORE_SRC) $(wildcard ptdump/*/*.h ptdump/*/*/*.h defs.h)
	$(CC) $(PTD_CFLAGS) $(PTD_CRASH_CFLAGS) $(TARGET_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-shared -o $@ $(filter %.c,$^) $(PTD_CORE_LIBS)
endif

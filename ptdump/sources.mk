# SPDX-License-Identifier: GPL-2.0
# The sources and flags that ptdump.mk and the Makefile share.

PTD_VERSION := 2.0.0

# Both front ends link the core. Only the extension's sources include crash's defs.h.
PTD_EXTENSION_SRC := $(wildcard ptdump.c ptdump/dump/crash/*.c)
PTD_PROGRAM_SRC := $(wildcard ptdump/dump/file/*.c ptdump/query/travel/*.c ptdump/session/gdb/*.c \
	ptdump/command/program/*.c)
PTD_CORE_SRC := $(filter-out $(PTD_EXTENSION_SRC) $(PTD_PROGRAM_SRC), \
	$(wildcard ptdump/*/*.c ptdump/*/*/*.c))

PTD_CORE_LIBS := -lipt -lZydis -ljansson -lxxhash -ldw -lelf -pthread
PTD_PROGRAM_LIBS := -lbpf -lz -llzo2 -lsnappy -llzma -lzstd -lbz2 -llz4

# crash exports thousands of short names, so ours stay hidden.
PTD_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DPTD_VERSION='"$(PTD_VERSION)"' -iquote ptdump \
	-Wall -Wextra -fPIC -fvisibility=hidden -pthread

# Only Xen's dumps and SADUMP need libkdumpfile. KDUMPFILE=no builds without it.
ifneq ($(KDUMPFILE),no)
PTD_CFLAGS += -DPTD_WITH_KDUMPFILE
PTD_PROGRAM_LIBS += -lkdumpfile
endif

# The folder that holds defs.h: crash's own extensions/, or the distribution's.
CRASH_INCLUDE ?= $(if $(wildcard defs.h),.,$(if $(wildcard ../defs.h),..,/usr/include/crash))
PTD_CRASH_CFLAGS = -DX86_64 -isystem $(CRASH_INCLUDE)

// SPDX-License-Identifier: GPL-2.0
#define WORK "xchg %ax, %ax; xchg %ax, %ax"
#include "tenant.c"

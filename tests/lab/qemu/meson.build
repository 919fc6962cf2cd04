# SPDX-License-Identifier: GPL-2.0
# Adds the PT unit to QEMU's x86 system emulator.
i386_softmmu_ss.add(files('classify.c', 'device.c', 'flow.c', 'msr.c', 'output.c', 'packets.c',
                          'pmu.c', 'timing.c', 'truth.c', 'values.c'))

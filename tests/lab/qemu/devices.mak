# SPDX-License-Identifier: GPL-2.0
# The few devices that the lab's guests have. None is a network card.
CONFIG_I440FX=y
CONFIG_HPET=y
CONFIG_PVPANIC_ISA=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_BLK=y
CONFIG_VIRTIO_RNG=y

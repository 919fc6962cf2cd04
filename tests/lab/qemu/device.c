// SPDX-License-Identifier: GPL-2.0
/* "-device intel-pt" gives every CPU a PT unit, and CPUID announces it. */
#include "unit.h"
#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/timer.h"
#include "sysemu/cpu-timers.h"
#include "sysemu/reset.h"

#define TYPE_INTEL_PT "intel-pt"
OBJECT_DECLARE_SIMPLE_TYPE(IntelPT, INTEL_PT)

struct IntelPT {
	DeviceState parent;
	struct pt_options options;
	struct pt_unit units[PT_MAX_CPUS];
};

static IntelPT *device;

struct pt_unit *pt_unit_of(CPUX86State *env)
{
	return device ? &device->units[env_cpu(env)->cpu_index] : NULL;
}

/* Leaf 0x14, subleaf 0: EBX, then ECX. */
#define CAP_CR3_FILTER BIT(0)
#define CAP_PSB_AND_CYC BIT(1)
#define CAP_IP_FILTER BIT(2)
#define CAP_MTC BIT(3)
#define CAP_TOPA BIT(0)
#define CAP_MULTI_ENTRY BIT(1)
#define CAP_SINGLE_RANGE BIT(2)

void pt_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	uint32_t leaf = env->regs[R_EAX], subleaf = env->regs[R_ECX];

	if (!device)
		return;
	if (leaf == 7 && subleaf == 0) {
		*ebx |= CPUID_7_0_EBX_INTEL_PT;
	} else if (leaf == 0xa && device->options.pmu) {
		pt_pmu_cpuid(eax, ebx, edx);
	} else if (leaf == 0x14 && subleaf == 0) {
		*eax = 1;
		*ebx = CAP_CR3_FILTER | CAP_PSB_AND_CYC | CAP_IP_FILTER | CAP_MTC;
		*ecx = CAP_TOPA | (device->options.multi_entry ? CAP_MULTI_ENTRY : 0) |
		       (device->options.single_range ? CAP_SINGLE_RANGE : 0);
	} else if (leaf == 0x14 && subleaf == 1) {
		*eax = PT_MTC_PERIODS << 16 | PT_RANGES;
		*ebx = PT_PSB_PERIODS << 16 | PT_CYC_THRESHOLDS;
	} else if (leaf == 0x15) {
		/*
		 * Like Skylake, name no crystal frequency in ECX. Linux would take it for the
		 * APIC timer's too, which QEMU fixes at 1 GHz.
		 */
		*eax = 2;
		*ebx = 2 * PT_TSC_PER_CRYSTAL;
	}
}

/* A reset, or waking from S3, clears the registers. The record of what ran stays. */
static void reset_units(void *opaque)
{
	IntelPT *self = opaque;
	CPUState *cpu;

	CPU_FOREACH(cpu)
	{
		struct pt_unit *pt = &self->units[cpu->cpu_index];

		*pt = (struct pt_unit){
			.env = cpu->env_ptr,
			.options = &self->options,
			.msr.mask_ptrs = 0x7f,
			.random = cpu->cpu_index,
			.ring = pt->ring,
			.at_stop = pt->at_stop,
		};
	}
}

static void realize(DeviceState *dev, Error **errp)
{
	if (device || !icount_enabled() || current_machine->smp.max_cpus > PT_MAX_CPUS ||
	    current_machine->smp.max_cpus != current_machine->smp.cpus) {
		error_setg(errp, "give intel-pt once, with -icount and a fixed 1 to %d CPUs",
			   PT_MAX_CPUS);
		return;
	}
	device = INTEL_PT(dev);
	qemu_register_reset(reset_units, device);
}

static void save_truth(Object *object, const char *folder, Error **errp)
{
	pt_truth_save(INTEL_PT(object)->units, folder, errp);
}

static char *read_clock(Object *object, Error **errp)
{
	return g_strdup_printf("%" PRId64, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
}

static Property properties[] = {
	DEFINE_PROP_BOOL("pad", IntelPT, options.pad, false),
	DEFINE_PROP_BOOL("long-tnt", IntelPT, options.long_tnt, false),
	DEFINE_PROP_BOOL("defer-tips", IntelPT, options.defer_tips, false),
	DEFINE_PROP_BOOL("single-range", IntelPT, options.single_range, true),
	DEFINE_PROP_BOOL("multi-entry", IntelPT, options.multi_entry, true),
	DEFINE_PROP_BOOL("list-ips", IntelPT, options.list_ips, true),
	DEFINE_PROP_BOOL("pmu", IntelPT, options.pmu, true),
	DEFINE_PROP_UINT32("overflow-every", IntelPT, options.overflow_every, 0),
	DEFINE_PROP_UINT32("quantum", IntelPT, options.quantum, 2000),
	DEFINE_PROP_END_OF_LIST(),
};

static void class_init(ObjectClass *class, void *data)
{
	DeviceClass *dc = DEVICE_CLASS(class);

	dc->desc = "Intel Processor Trace for every CPU";
	dc->realize = realize;
	dc->hotpluggable = false;
	device_class_set_props(dc, properties);
	/* Setting this through qom-set, with the machine stopped, writes the folder's files. */
	object_class_property_add_str(class, "save-truth", NULL, save_truth);
	/* The guest's time, in nanoseconds. */
	object_class_property_add_str(class, "clock", read_clock, NULL);
}

static const TypeInfo types[] = { {
	.name = TYPE_INTEL_PT,
	.parent = TYPE_DEVICE,
	.instance_size = sizeof(IntelPT),
	.class_init = class_init,
} };

DEFINE_TYPES(types)

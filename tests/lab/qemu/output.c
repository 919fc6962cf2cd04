// SPDX-License-Identifier: GPL-2.0
/* Writes packets to guest memory, through a ToPA or into a single range. */
#include "unit.h"
#include "exec/address-spaces.h"

#define TOPA_END BIT_ULL(0)
#define TOPA_INT BIT_ULL(2)
#define TOPA_STOP BIT_ULL(4)
#define TOPA_SIZE(entry) (4096ULL << extract64(entry, 6, 4))
#define TOPA_BASE(entry) ((entry)&MAKE_64BIT_MASK(12, 40))
#define TOPA_RESERVED (BIT_ULL(1) | BIT_ULL(3) | BIT_ULL(5) | MAKE_64BIT_MASK(10, 2))
#define TOPA_MAX_REGIONS (1 << 20)

struct topa_cursor {
	uint64_t table, entry;
	uint32_t index;
};

static uint64_t output_offset(const struct pt_unit *pt)
{
	return pt->msr.mask_ptrs >> 32;
}

static void set_output_offset(struct pt_unit *pt, uint64_t offset)
{
	pt->msr.mask_ptrs = deposit64(pt->msr.mask_ptrs, 32, 32, offset);
}

static struct topa_cursor current_entry(const struct pt_unit *pt)
{
	return (struct topa_cursor){ .table = pt->msr.output_base,
				     .index = extract64(pt->msr.mask_ptrs, 7, 25) };
}

static bool read_entry(const struct pt_unit *pt, struct topa_cursor *at)
{
	at->entry = ldq_le_phys(&address_space_memory, at->table + 8ULL * at->index);
	return !(at->table & 0xfff) && !(at->entry & TOPA_RESERVED) &&
	       !(at->entry >> env_archcpu(pt->env)->phys_bits);
}

/* Load the region at the cursor, following an END entry. False is an operational error. */
static bool load_entry(const struct pt_unit *pt, struct topa_cursor *at)
{
	if (!read_entry(pt, at))
		return false;
	if (at->entry & TOPA_END) {
		if (!at->index || (at->entry & (TOPA_INT | TOPA_STOP)))
			return false;
		if (!pt->options->multi_entry && TOPA_BASE(at->entry) != at->table)
			return false;
		*at = (struct topa_cursor){ .table = TOPA_BASE(at->entry) };
		if (!read_entry(pt, at) || (at->entry & TOPA_END))
			return false;
	}
	if (at->index && !pt->options->multi_entry)
		return false;
	return !(TOPA_BASE(at->entry) & (TOPA_SIZE(at->entry) - 1));
}

static bool enter_region(struct pt_unit *pt, struct topa_cursor at)
{
	if (!load_entry(pt, &at))
		return false;
	pt->msr.output_base = at.table;
	pt->msr.mask_ptrs = deposit64(pt->msr.mask_ptrs, 7, 25, at.index);
	pt->region_base = TOPA_BASE(at.entry);
	pt->region_size = TOPA_SIZE(at.entry);
	pt->region_stops = at.entry & TOPA_STOP;
	pt->region_interrupts = at.entry & TOPA_INT;
	return true;
}

static bool enter_single_range(struct pt_unit *pt)
{
	pt->region_base = pt->msr.output_base;
	pt->region_size = (uint64_t)(uint32_t)pt->msr.mask_ptrs + 1;
	pt->region_stops = pt->region_interrupts = false;
	return is_power_of_2(pt->region_size) && !(pt->region_base & (pt->region_size - 1));
}

/* The bytes in one trip round the tables, or up to where they break off. */
static uint64_t ring_size(const struct pt_unit *pt)
{
	struct topa_cursor first = current_entry(pt), at = first;
	uint64_t size = pt->region_size;

	if (!(pt->msr.ctl & CTL_TOPA))
		return size;
	for (int i = 0; i < TOPA_MAX_REGIONS; i++) {
		at.index++;
		if (!load_entry(pt, &at) || (at.table == first.table && at.index == first.index))
			break;
		size += TOPA_SIZE(at.entry);
	}
	return size;
}

void pt_output_start(struct pt_unit *pt)
{
	bool valid = pt->msr.ctl & CTL_TOPA ? enter_region(pt, current_entry(pt)) :
					      enter_single_range(pt);

	if (!valid || output_offset(pt) >= pt->region_size) {
		pt->msr.status |= STATUS_ERROR;
		return;
	}
	pt_truth_attach(pt, ring_size(pt), pt->region_base + output_offset(pt));
}

/* Returns where the next byte would go, even if this region stops the trace. */
static uint64_t leave_region(struct pt_unit *pt)
{
	struct topa_cursor next = current_entry(pt);

	next.index++;
	if (pt->region_interrupts)
		pt_pmu_region_filled(pt);
	if (pt->region_stops) {
		pt->msr.status |= STATUS_STOPPED;
		pt_truth_event(pt, "full", pt->ip, 0);
		return load_entry(pt, &next) ? TOPA_BASE(next.entry) : 0;
	}
	set_output_offset(pt, 0);
	if ((pt->msr.ctl & CTL_TOPA) && !enter_region(pt, next)) {
		pt->msr.status |= STATUS_ERROR;
		pt_truth_event(pt, "error", pt->ip, 0);
	}
	return pt->region_base;
}

void pt_output_write(struct pt_unit *pt, const uint8_t *bytes, size_t size)
{
	while (size && pt_trigger_en(pt)) {
		uint64_t offset = output_offset(pt);
		size_t part = MIN(size, pt->region_size - offset);
		uint64_t next_byte = pt->region_base + offset + part;

		cpu_physical_memory_write(pt->region_base + offset, bytes, part);
		set_output_offset(pt, offset + part);
		if (offset + part == pt->region_size)
			next_byte = leave_region(pt);
		pt_truth_bytes(pt, bytes, part, next_byte);
		bytes += part;
		size -= part;
	}
}

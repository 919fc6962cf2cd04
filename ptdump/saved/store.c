// SPDX-License-Identifier: GPL-2.0
/*
 * Writes and reads capture.bin. Folders of each format exist, so no section may change: what a
 * later release adds goes in a new section after these, which this reader skips.
 */
#include "saved/store.h"

#include "capture/files.h"
#include "saved/store_triage.h"
#include "saved/store_values.h"
#include "saved/sums.h"
#include "saved/wire.h"

#define MAGIC "PTDUMP\r\n"
#define MAGIC_BYTES 8
/* The switches of a file this small fit in memory, and so need no temporary file. */
#define SMALL_FILE_BYTES (1u << 20)

/* Any other page is described by its enum ptd_code_lack. */
#define PAGE_STORED 0
#define FORMAT_1_SECTIONS 6
/* Format 2 may end after any section from this one on. */
#define REQUIRED_SECTIONS 9

struct store {
	uint64_t format;
	struct ptd_capture *capture;
	const atomic_bool *walked;
	uint64_t stored_pages;
	const uint8_t *code; /* what is left of code.bin */
	uint64_t code_len;
	size_t sideband_budget; /* how many more entries the CPUs may have between them */
	bool spills;
	struct ptd_spill spill;
	uint64_t previous; /* the address or the offset that the next one is counted from */
};

static void store_cpu(struct ptd_wire *wire, const struct store *store, int *cpu)
{
	ptd_wire_field(wire, *cpu);
	ptd_wire_require(wire, *cpu >= -1 && *cpu < (int64_t)store->capture->machine.nr_cpus,
			 "it names a CPU that the machine does not have");
}

static void store_build_id(struct ptd_wire *wire, char *text)
{
	ptd_wire_chars(wire, text, PTD_BUILD_ID_SIZE);
	ptd_wire_require(wire, !text[strspn(text, "0123456789abcdef")], "a build id is not hex");
}

static void store_machine(struct ptd_wire *wire, struct store *store)
{
	struct ptd_machine *machine = &store->capture->machine;
	struct ptd_timebase *timebase = &store->capture->timebase;

	ptd_wire_chars(wire, machine->release, sizeof(machine->release));
	store_build_id(wire, machine->build_id);
	ptd_wire_field(wire, machine->kaslr_offset);
	ptd_wire_field(wire, machine->nr_cpus);
	if (machine->nr_cpus > PTD_MAX_CPUS)
		ptd_wire_fail(wire, PTD_LIMIT, "it has more CPUs than the limit");
	store_cpu(wire, store, &machine->panic_cpu);
	ptd_wire_field(wire, machine->is_guest);
	ptd_wire_field(wire, machine->family);
	ptd_wire_field(wire, machine->model);
	ptd_wire_field(wire, machine->stepping);
	ptd_wire_field(wire, machine->tsc_khz);
	ptd_wire_field(wire, machine->tsc_art_num);
	ptd_wire_field(wire, machine->tsc_art_den);
	ptd_wire_field(wire, machine->max_nonturbo_ratio);
	ptd_wire_field(wire, timebase->tsc);
	ptd_wire_field(wire, timebase->ns);
	ptd_wire_field(wire, timebase->mult);
	ptd_wire_field(wire, timebase->shift);
	ptd_wire_field(wire, timebase->is_dmesg);
	ptd_wire_require(wire, timebase->shift < 64, "the clock's shift is too large");
}

static void store_task(struct ptd_wire *wire, struct ptd_task *task)
{
	ptd_wire_field(wire, task->pid);
	ptd_wire_chars(wire, task->comm, sizeof(task->comm));
}

static void store_hole(struct ptd_wire *wire, void *item, void *ctx)
{
	const struct ptd_ring *ring = ctx;
	struct ptd_hole *hole = item;
	uint64_t earliest = hole == ring->holes.items ? 0 : hole[-1].offset + hole[-1].size;

	ptd_wire_field(wire, hole->offset);
	ptd_wire_field(wire, hole->size);
	ptd_wire_field(wire, hole->cause);
	if (hole->cause == PTD_HOLE_OVERWRITTEN)
		ptd_wire_field(wire, hole->lasted);
	ptd_wire_require(wire,
			 hole->cause <= PTD_HOLE_OVERWRITTEN && hole->offset >= earliest &&
				 hole->offset < ring->length && hole->size &&
				 hole->size <= ring->length - hole->offset,
			 "a hole is out of place");
}

static void store_registers(struct ptd_wire *wire, struct ptd_ring *ring)
{
	ptd_wire_field(wire, ring->has_ctl);
	ptd_wire_field(wire, ring->ctl);
	ptd_wire_field(wire, ring->has_status);
	ptd_wire_field(wire, ring->status);
	ptd_wire_field(wire, ring->has_output);
	ptd_wire_field(wire, ring->output_base);
	ptd_wire_field(wire, ring->output_mask_ptrs);
	for (size_t i = 0; i < PTD_ADDR_RANGES; i++) {
		ptd_wire_field(wire, ring->ranges[i].first);
		ptd_wire_field(wire, ring->ranges[i].last);
	}
	ptd_wire_field(wire, ring->stop_tsc);
	ptd_wire_field(wire, ring->has_last_ip);
	ptd_wire_field(wire, ring->last_ip);
}

/* The name becomes part of a path, and the order rules out two rings of one name. */
static void store_identity(struct ptd_wire *wire, const struct store *store, struct ptd_ring *ring)
{
	struct ptd_ring_id id;
	int cpu = ring->cpu;

	ptd_wire_chars(wire, ring->name, sizeof(ring->name));
	store_cpu(wire, store, &cpu);
	if (wire->out)
		return;
	if (ptd_ring_id_read(ring->name, &id) && ptd_is_ring_name(ring->name))
		ptd_ring_identify(ring, id);
	ptd_wire_require(wire,
			 ptd_is_ring_name(ring->name) && ring->cpu == cpu &&
				 (ring == store->capture->rings.items ||
				  ptd_ring_id_compare(ring[-1].id, id) < 0),
			 "a ring has a name that ptdump does not give");
}

static void store_finding(struct ptd_wire *wire, const struct store *store,
			  struct ptd_finding *finding)
{
	if (store->format > 1) {
		ptd_wire_field(wire, finding->kind);
		ptd_wire_field(wire, finding->number);
		if (!ptd_wire_require(wire, finding->kind < PTD_FINDING_KINDS,
				      "a finding is of no known kind"))
			finding->kind = PTD_FINDING_NONE;
	}
	ptd_wire_string(wire, &finding->detail, false);
	if (store->format == 1 && finding->detail)
		finding->kind = PTD_FINDING_TEXT;
}

static void store_findings(struct ptd_wire *wire, const struct store *store,
			   struct ptd_findings *findings)
{
	size_t count = ptd_wire_number(wire, findings->count);

	if (!ptd_wire_require(wire, count <= PTD_MAX_FINDINGS, "it has too many findings"))
		return;
	if (!wire->out)
		findings->count = count;
	ptd_vec_for_each(finding, findings)
		store_finding(wire, store, finding);
}

/* Format 1 has one sentence on an inferred head, which opens with why it had to be. */
static void split_old_head(struct ptd_ring *ring)
{
	char *rest = strstr(ring->head_by.detail, "; ");

	ring->why_inferred = ring->head_by;
	ring->head_by = (struct ptd_finding){ 0 };
	if (rest) {
		*rest = '\0';
		ptd_finding_set(&ring->head_by, PTD_FINDING_TEXT, 0, rest + 2);
	}
}

static void store_ring(struct ptd_wire *wire, void *item, void *ctx)
{
	const struct store *store = ctx;
	struct ptd_ring *ring = item;

	store_identity(wire, store, ring);
	ptd_wire_field(wire, ring->offline);
	ptd_wire_field(wire, ring->recorder);
	store_task(wire, &ring->task);
	ptd_wire_field(wire, ring->ended_early);
	ptd_wire_field(wire, ring->damaged);
	store_finding(wire, store, &ring->failure);
	store_finding(wire, store, &ring->found_by);
	store_finding(wire, store, &ring->head_by);
	if (store->format > 1) {
		store_finding(wire, store, &ring->why_inferred);
		store_findings(wire, store, &ring->notes);
		ptd_wire_field(wire, ring->kept);
		ptd_wire_field(wire, ring->stall_tsc);
	} else {
		store_finding(wire, store, ring->notes.items);
		ring->notes.count = ring->notes.items[0].kind != PTD_FINDING_NONE;
	}
	ptd_wire_field(wire, ring->size);
	ptd_wire_field(wire, ring->head);
	ptd_wire_field(wire, ring->length);
	ptd_wire_field(wire, ring->wrapped);
	ptd_wire_field(wire, ring->head_inferred);
	if (store->format == 1 && ring->head_inferred && ring->head_by.detail)
		split_old_head(ring);
	ptd_wire_require(wire,
			 ring->recorder <= PTD_RECORDER_LOGGER &&
				 ring->size <= PTD_MAX_RING_BYTES && ring->head <= ring->size &&
				 ring->kept <= PTD_MAX_KEPT_BYTES &&
				 ring->length <= ring->kept + ring->size &&
				 !(ptd_ring_failed(ring) && ring->length),
			 "a ring's description is impossible");
	ptd_wire_list(wire, &ring->holes, PTD_MAX_LIST_LENGTH, store_hole, ring);
	store_registers(wire, ring);
}

static void store_rings(struct ptd_wire *wire, struct store *store)
{
	__auto_type rings = &store->capture->rings;
	size_t count = 0;

	if (wire->out) {
		ptd_vec_for_each(ring, rings)
			count += !ring->left_out;
		ptd_wire_number(wire, count);
		ptd_vec_for_each(ring, rings)
			if (!ring->left_out)
				store_ring(wire, ring, store);
	} else {
		ptd_wire_list(wire, rings, PTD_MAX_RINGS, store_ring, store);
	}
	ptd_wire_field(wire, store->capture->damaged);
	store_findings(wire, store, &store->capture->losses);
}

/* Addresses go as steps from the one before, which are small and pack well. */
static uint64_t store_step(struct ptd_wire *wire, struct store *store, uint64_t value)
{
	uint64_t step = ptd_wire_number(wire, value - store->previous);

	ptd_wire_require(wire, step <= UINT64_MAX - store->previous, "a list is out of order");
	store->previous += step;
	return store->previous;
}

static void read_symbol(struct ptd_wire *wire, struct store *store)
{
	char name[PTD_MAX_SYMBOL_LENGTH + 1], module[PTD_MAX_SYMBOL_LENGTH + 1];
	uint64_t addr = store_step(wire, store, 0), size = ptd_wire_number(wire, 0);
	enum ptd_status status;
	struct ptd_error err;

	ptd_wire_chars(wire, name, sizeof(name));
	ptd_wire_chars(wire, module, sizeof(module));
	status = ptd_symbols_add(&store->capture->symbols, addr, addr + (size ?: 1), name, module,
				 &err);
	if (status != PTD_OK)
		ptd_wire_fail(wire, status,
			      status == PTD_LIMIT ? "it has more symbols than the limit" :
						    "out of memory");
}

static void store_symbols(struct ptd_wire *wire, struct store *store)
{
	const struct ptd_symbols *symbols = &store->capture->symbols;
	uint64_t count = ptd_wire_number(wire, PTD_MAX(symbols->table.count, 1) - 1);

	for (uint64_t i = 1; i <= count && wire->status == PTD_OK; i++) {
		if (!wire->out) {
			read_symbol(wire, store);
			continue;
		}
		store_step(wire, store, symbols->table.items[i].addr);
		ptd_wire_number(wire, symbols->table.items[i].size);
		ptd_wire_chars(wire, (char *)ptd_symbol_name(symbols, i), 0);
		ptd_wire_chars(wire, (char *)ptd_symbol_module(symbols, i), 0);
	}
}

static void store_page(struct ptd_wire *wire, void *item, void *ctx)
{
	struct ptd_code_page *page = item;
	struct store *store = ctx;
	uint64_t frame = store_step(wire, store, page->addr / PTD_PAGE_SIZE);
	uint64_t kind = ptd_store_keeps(&store->capture->code, page, store->walked) ? PAGE_STORED :
			page->bytes ? PTD_CODE_LEFT_OUT :
				      page->lack;

	kind = ptd_wire_number(wire, kind);
	store->stored_pages += kind == PAGE_STORED;
	if (wire->out)
		return;
	page->addr = frame * PTD_PAGE_SIZE;
	page->lack = kind == PAGE_STORED ? PTD_CODE_ALTERED : kind;
	ptd_wire_require(
		wire,
		kind <= PTD_CODE_ALTERED && frame <= UINT64_MAX / PTD_PAGE_SIZE &&
			(page == store->capture->code.pages.items || page->addr > page[-1].addr),
		"a code page is out of place");
	if (kind == PAGE_STORED && store->code_len >= PTD_PAGE_SIZE) {
		page->bytes = ptd_is_zero(store->code, PTD_PAGE_SIZE) ? NULL : store->code;
		store->code += PTD_PAGE_SIZE;
		store->code_len -= PTD_PAGE_SIZE;
	}
}

static void store_code(struct ptd_wire *wire, struct store *store)
{
	ptd_wire_list(wire, &store->capture->code.pages, PTD_MAX_CODE_BYTES / PTD_PAGE_SIZE,
		      store_page, store);
}

static void store_line(struct ptd_wire *wire, void *item, void *store)
{
	struct ptd_log_line *line = item;
	uint64_t ns = store_step(wire, store, line->ns);

	if (!wire->out)
		line->ns = ns;
	ptd_wire_string(wire, &line->text, true);
}

static void store_log(struct ptd_wire *wire, struct store *store)
{
	ptd_wire_list(wire, &store->capture->log, PTD_MAX_LOG_BYTES / PTD_LOG_LINE_COST, store_line,
		      store);
}

static void store_switch(struct ptd_wire *wire, void *item, void *unused)
{
	struct ptd_switch *task_switch = item;

	(void)unused;
	ptd_wire_field(wire, task_switch->tsc);
	store_task(wire, &task_switch->prev);
	store_task(wire, &task_switch->next);
}

static void store_sync(struct ptd_wire *wire, void *item, void *unused)
{
	struct ptd_sync *sync = item;

	(void)unused;
	ptd_wire_field(wire, sync->tsc);
	ptd_wire_field(wire, sync->patches);
}

static void store_cpu_sideband(struct ptd_wire *wire, void *item, void *ctx)
{
	struct ptd_cpu_sideband *sideband = item;
	struct store *store = ctx;
	size_t *budget = &store->sideband_budget;
	struct ptd_error err;

	ptd_wire_field(wire, sideband->traced);
	ptd_wire_field(wire, sideband->switches_lost);
	ptd_wire_list(wire, &sideband->switches, *budget, store_switch, NULL);
	*budget -= sideband->switches.count;
	ptd_wire_field(wire, sideband->syncs_lost);
	ptd_wire_list(wire, &sideband->syncs, *budget, store_sync, NULL);
	*budget -= sideband->syncs.count;
	if (!wire->out && store->spills &&
	    ptd_spill_switches(&store->spill, sideband, NULL, &err) != PTD_OK)
		ptd_wire_fail(wire, PTD_SYSTEM,
			      "there is no room for a temporary file (set TMPDIR)");
}

static void store_patch(struct ptd_wire *wire, void *item, void *unused)
{
	struct ptd_patch *patch = item;

	(void)unused;
	ptd_wire_field(wire, patch->tsc);
	ptd_wire_field(wire, patch->addr);
	ptd_wire_field(wire, patch->len);
	if (!ptd_wire_require(
		    wire, patch->len <= PTD_PATCH_BYTES && patch->addr + patch->len > patch->addr,
		    "a patch has an impossible length"))
		return;
	ptd_wire_bytes(wire, patch->old_bytes, patch->len);
	ptd_wire_bytes(wire, patch->new_bytes, patch->len);
}

static void store_code_event(struct ptd_wire *wire, void *item, void *unused)
{
	struct ptd_code_event *event = item;

	(void)unused;
	ptd_wire_field(wire, event->tsc);
	ptd_wire_field(wire, event->addr);
	ptd_wire_field(wire, event->size);
	ptd_wire_field(wire, event->gone);
	ptd_wire_chars(wire, event->name, sizeof(event->name));
}

static void store_logger(struct ptd_wire *wire, struct store *store)
{
	struct ptd_freeze *freeze = &store->capture->freeze;
	struct ptd_sideband *sideband = &store->capture->sideband;

	store->sideband_budget = PTD_MAX_SIDEBAND_ENTRIES;
	ptd_wire_field(wire, freeze->reason);
	ptd_wire_chars(wire, freeze->reason_text, sizeof(freeze->reason_text));
	store_cpu(wire, store, &freeze->cpu);
	ptd_wire_field(wire, freeze->held);
	ptd_wire_field(wire, freeze->tsc);
	ptd_wire_field(wire, freeze->ip);
	ptd_wire_field(wire, sideband->switch_fn);
	ptd_wire_field(wire, sideband->sync_fn);
	ptd_wire_list(wire, &sideband->cpus, store->capture->machine.nr_cpus, store_cpu_sideband,
		      store);
	ptd_wire_field(wire, sideband->patches_lost);
	ptd_wire_list(wire, &sideband->patches, store->sideband_budget, store_patch, NULL);
	ptd_wire_field(wire, sideband->code_events_lost);
	ptd_wire_list(wire, &sideband->code_events, store->sideband_budget, store_code_event, NULL);
}

static void write_sums(struct ptd_out *out, const uint8_t *bytes, uint64_t length)
{
	for (uint64_t block = 0; block < ptd_sum_count(length); block++)
		ptd_out_write(out, &(uint32_t){ ptd_sum_of(bytes, length, block) }, PTD_SUM_BYTES);
}

static void store_sums(struct ptd_wire *wire, struct store *store)
{
	struct ptd_code *code = &store->capture->code;

	ptd_vec_for_each(ring, &store->capture->rings) {
		if (!wire->out)
			ring->sums = ptd_wire_take(wire,
						   ptd_sum_count(ring->length) * PTD_SUM_BYTES);
		else if (!ring->left_out)
			write_sums(wire->out, ring->data, ring->length);
	}
	if (!wire->out) {
		code->sums = ptd_wire_take(wire, store->stored_pages * PTD_SUM_BYTES);
		return;
	}
	ptd_vec_for_each(page, &code->pages) {
		if (ptd_store_keeps(&store->capture->code, page, store->walked))
			write_sums(wire->out, page->bytes, PTD_PAGE_SIZE);
	}
}

static void store_crash(struct ptd_wire *wire, struct store *store)
{
	ptd_wire_field(wire, store->capture->crash_tsc);
	ptd_wire_field(wire, store->capture->bad_return);
	ptd_wire_field(wire, store->capture->first_warn.tsc);
	ptd_wire_field(wire, store->capture->first_warn.ip);
	ptd_wire_field(wire, store->capture->first_warn.cpu);
}

static void store_site(struct ptd_wire *wire, void *item, void *store)
{
	struct ptd_site *site = item;
	uint64_t addr = store_step(wire, store, site->addr);
	uint64_t reach = ptd_wire_number(wire, (uint32_t)(site->target ? site->target - addr : 0));

	if (!wire->out) {
		site->addr = addr;
		site->target = reach ? addr + (int32_t)reach : 0;
	}
	ptd_wire_field(wire, site->kind);
	ptd_wire_require(wire, site->kind <= PTD_SITE_TAIL_CALL,
			 "a patch site is of no known kind");
}

static void store_unrecorded(struct ptd_wire *wire, struct store *store)
{
	struct ptd_sideband *sideband = &store->capture->sideband;

	ptd_wire_field(wire, sideband->knows_unrecorded_ends);
	ptd_wire_field(wire, sideband->unrecorded_until);
	ptd_vec_for_each(ring, &store->capture->rings) {
		if (ring->left_out)
			continue;
		ptd_wire_field(wire, ring->follows_tasks);
		ptd_wire_field(wire, ring->unrecorded_end);
	}
	ptd_wire_field(wire, sideband->has_all_sites);
	ptd_wire_list(wire, &sideband->sites, PTD_MAX_SIDEBAND_ENTRIES, store_site, store);
}

static void store_module(struct ptd_wire *wire, void *item, void *unused)
{
	struct ptd_module *module = item;

	(void)unused;
	ptd_wire_chars(wire, module->name, sizeof(module->name));
	store_build_id(wire, module->build_id);
}

static void store_modules(struct ptd_wire *wire, struct store *store)
{
	ptd_wire_list(wire, &store->capture->modules, PTD_MAX_LIST_LENGTH, store_module, NULL);
}

static void store_triage(struct ptd_wire *wire, struct store *store)
{
	ptd_store_triage(wire, store->capture);
}

static void store_values(struct ptd_wire *wire, struct store *store)
{
	ptd_store_values(wire, store->capture);
}

static void (*const sections[])(struct ptd_wire *wire, struct store *store) = {
	store_machine, store_rings, store_symbols,    store_code,    store_log,	   store_logger,
	store_sums,    store_crash, store_unrecorded, store_modules, store_triage, store_values,
};

static void store_sections(struct ptd_wire *wire, struct store *store)
{
	for (size_t i = 0; i < (store->format == 1 ? FORMAT_1_SECTIONS : PTD_ARRAY_SIZE(sections));
	     i++) {
		if (i >= REQUIRED_SECTIONS && !wire->out && wire->at == wire->end)
			return;
		store->previous = 0;
		if (ptd_wire_require(wire, ptd_wire_number(wire, i + 1) == i + 1,
				     "a section is out of place"))
			sections[i](wire, store);
	}
}

void ptd_store_write(const struct ptd_capture *capture, const atomic_bool *walked,
		     struct ptd_out *out)
{
	/* Writing changes nothing in it. */
	struct store store = { .format = PTD_FORMAT,
			       .capture = (struct ptd_capture *)capture,
			       .walked = walked };
	struct ptd_wire wire = { .out = out };

	ptd_out_write(out, MAGIC, MAGIC_BYTES);
	ptd_wire_number(&wire, PTD_FORMAT);
	store_sections(&wire, &store);
}

enum ptd_status ptd_store_read(struct ptd_capture *capture, const uint8_t *bytes, size_t len,
			       const uint8_t *code, uint64_t code_len, struct ptd_error *err)
{
	struct store store = {
		.capture = capture, .code = code, .code_len = code_len, .spill.fd = -1
	};
	struct ptd_wire wire = { 0 };
	enum ptd_status status = PTD_OK;

	if (len < MAGIC_BYTES || memcmp(bytes, MAGIC, MAGIC_BYTES))
		return ptd_fail(err, PTD_CORRUPT, "ptdump did not write it");
	wire.at = bytes + MAGIC_BYTES;
	wire.end = bytes + len;
	store.format = ptd_wire_number(&wire, 0);
	if (store.format > PTD_FORMAT)
		return ptd_fail(err, PTD_UNSUPPORTED,
				"it is of a format past %u; a newer ptdump may read it",
				PTD_FORMAT);
	ptd_wire_require(&wire, store.format, "it names no format");
	store.spills = len > SMALL_FILE_BYTES;
	store_sections(&wire, &store);
	if (wire.status != PTD_OK)
		status = ptd_fail(err, wire.status, "%s", wire.why);
	else if (store.spills)
		status = ptd_spill_map(&store.spill, capture, err);
	ptd_spill_fini(&store.spill);
	PTD_TRY(status);
	return ptd_symbols_seal(&capture->symbols, err);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Writes and reads capture.bin. Folders of each format exist, so no section may change: what a
 * later release adds goes in a new section after these, which this reader skips.
 */
#include "saved/store.h"

#include "saved/wire.h"
#include "capture/files.h"
#include "saved/sums.h"

#define MAGIC "PTDUMP\r\n"
#define MAGIC_BYTES 8
/* The switches of a file this small fit in memory, and so need no temporary file. */
#define SMALL_FILE_BYTES (1u << 20)

/* Any other page is described by its enum ptd_code_lack. */
#define PAGE_STORED 0
#define FORMAT_1_SECTIONS 6

struct store {
	struct ptd_capture *capture;
	bool only_walked;
	uint64_t stored_pages;
	const uint8_t *code; /* what is left of code.bin */
	uint64_t code_len;
	size_t side_budget; /* how many more entries the CPUs may have between them */
	bool spills;
	struct ptd_spill spill;
	uint64_t previous; /* the address or the offset that the next one is counted from */
};

static void store_cpu(struct ptd_codec *codec, const struct store *store, int *cpu)
{
	ptd_codec_field(codec, *cpu);
	ptd_codec_require(codec, *cpu >= -1 && *cpu < (int64_t)store->capture->machine.nr_cpus,
			  "it names a CPU that the machine does not have");
}

static void store_machine(struct ptd_codec *codec, struct store *store)
{
	struct ptd_machine *machine = &store->capture->machine;
	struct ptd_timebase *timebase = &store->capture->timebase;

	ptd_codec_chars(codec, machine->release, sizeof(machine->release));
	ptd_codec_chars(codec, machine->build_id, sizeof(machine->build_id));
	ptd_codec_require(codec, !machine->build_id[strspn(machine->build_id, "0123456789abcdef")],
			  "the build id is not hex");
	ptd_codec_field(codec, machine->kaslr_offset);
	ptd_codec_field(codec, machine->nr_cpus);
	if (machine->nr_cpus > PTD_MAX_CPUS)
		ptd_codec_fail(codec, PTD_LIMIT, "it has more CPUs than the limit");
	store_cpu(codec, store, &machine->panic_cpu);
	ptd_codec_field(codec, machine->is_guest);
	ptd_codec_field(codec, machine->family);
	ptd_codec_field(codec, machine->model);
	ptd_codec_field(codec, machine->stepping);
	ptd_codec_field(codec, machine->tsc_khz);
	ptd_codec_field(codec, machine->tsc_art_num);
	ptd_codec_field(codec, machine->tsc_art_den);
	ptd_codec_field(codec, machine->max_nonturbo_ratio);
	ptd_codec_field(codec, timebase->tsc);
	ptd_codec_field(codec, timebase->ns);
	ptd_codec_field(codec, timebase->mult);
	ptd_codec_field(codec, timebase->shift);
	ptd_codec_field(codec, timebase->is_dmesg);
	ptd_codec_require(codec, timebase->shift < 64, "the clock's shift is too large");
}

static void store_task(struct ptd_codec *codec, struct ptd_task *task)
{
	ptd_codec_field(codec, task->pid);
	ptd_codec_chars(codec, task->comm, sizeof(task->comm));
}

static void store_hole(struct ptd_codec *codec, void *item, void *ctx)
{
	const struct ptd_ring *ring = ctx;
	struct ptd_hole *hole = item;
	uint64_t earliest = hole == ring->holes.items ? 0 : hole[-1].offset + hole[-1].size;

	ptd_codec_field(codec, hole->offset);
	ptd_codec_field(codec, hole->size);
	ptd_codec_field(codec, hole->cause);
	ptd_codec_require(codec,
			  hole->cause <= PTD_HOLE_ALTERED && hole->offset >= earliest &&
				  hole->offset < ring->length && hole->size &&
				  hole->size <= ring->length - hole->offset,
			  "a hole is out of place");
}

static void store_registers(struct ptd_codec *codec, struct ptd_ring *ring)
{
	ptd_codec_field(codec, ring->has_ctl);
	ptd_codec_field(codec, ring->ctl);
	ptd_codec_field(codec, ring->has_status);
	ptd_codec_field(codec, ring->status);
	ptd_codec_field(codec, ring->has_output);
	ptd_codec_field(codec, ring->output_base);
	ptd_codec_field(codec, ring->output_mask_ptrs);
	for (size_t i = 0; i < PTD_ADDR_RANGES; i++) {
		ptd_codec_field(codec, ring->ranges[i].first);
		ptd_codec_field(codec, ring->ranges[i].last);
	}
	ptd_codec_field(codec, ring->stop_tsc);
	ptd_codec_field(codec, ring->has_last_ip);
	ptd_codec_field(codec, ring->last_ip);
}

/* The name becomes part of a path, and the order rules out two rings of one name. */
static bool is_well_named(const struct ptd_ring *ring, const struct ptd_ring *before)
{
	char number[16];

	if (!ptd_is_ring_name(ring->name))
		return false;
	if (ring->cpu < 0)
		return ring->name[0] > '9' &&
		       (!before || before->cpu >= 0 || strverscmp(before->name, ring->name) < 0);
	*ptd_put_dec(number, ring->cpu) = '\0';
	return !strcmp(number, ring->name) &&
	       (!before || (before->cpu >= 0 && before->cpu < ring->cpu));
}

static void store_ring(struct ptd_codec *codec, void *item, void *ctx)
{
	const struct store *store = ctx;
	struct ptd_ring *ring = item;

	ptd_codec_chars(codec, ring->name, sizeof(ring->name));
	store_cpu(codec, store, &ring->cpu);
	ptd_codec_require(
		codec, is_well_named(ring, ring == store->capture->rings.items ? NULL : ring - 1),
		"a ring has a name that ptdump does not give");
	ptd_codec_field(codec, ring->offline);
	ptd_codec_field(codec, ring->recorder);
	store_task(codec, &ring->task);
	ptd_codec_field(codec, ring->ended_early);
	ptd_codec_field(codec, ring->damaged);
	ptd_codec_string(codec, &ring->failure, false);
	ptd_codec_string(codec, &ring->found_by, true);
	ptd_codec_string(codec, &ring->head_by, true);
	ptd_codec_string(codec, &ring->note, false);
	ptd_codec_field(codec, ring->size);
	ptd_codec_field(codec, ring->head);
	ptd_codec_field(codec, ring->length);
	ptd_codec_field(codec, ring->wrapped);
	ptd_codec_field(codec, ring->head_inferred);
	ptd_codec_require(codec,
			  ring->recorder <= PTD_RECORDER_LOGGER &&
				  ring->size <= PTD_MAX_RING_BYTES && ring->head <= ring->size &&
				  ring->length <= ring->size && !(ring->failure && ring->length),
			  "a ring's description is impossible");
	ptd_codec_list(codec, &ring->holes, PTD_MAX_LIST_LENGTH, store_hole, ring);
	store_registers(codec, ring);
}

static void store_loss(struct ptd_codec *codec, void *item, void *unused)
{
	(void)unused;
	ptd_codec_string(codec, item, true);
}

static void store_rings(struct ptd_codec *codec, struct store *store)
{
	__auto_type rings = &store->capture->rings;
	size_t count = 0;

	if (codec->out) {
		ptd_vec_for_each(ring, rings)
			count += !ring->left_out;
		ptd_codec_number(codec, count);
		ptd_vec_for_each(ring, rings)
			if (!ring->left_out)
				store_ring(codec, ring, store);
	} else {
		ptd_codec_list(codec, rings, PTD_MAX_RINGS, store_ring, store);
	}
	ptd_codec_field(codec, store->capture->damaged);
	ptd_codec_list(codec, &store->capture->losses, PTD_MAX_LOSSES, store_loss, NULL);
}

/* Addresses go as steps from the one before, which are small and pack well. */
static uint64_t store_step(struct ptd_codec *codec, struct store *store, uint64_t value)
{
	uint64_t step = ptd_codec_number(codec, value - store->previous);

	ptd_codec_require(codec, step <= UINT64_MAX - store->previous, "a list is out of order");
	store->previous += step;
	return store->previous;
}

static void read_symbol(struct ptd_codec *codec, struct store *store)
{
	char name[PTD_MAX_SYMBOL_LENGTH + 1], module[PTD_MAX_SYMBOL_LENGTH + 1];
	uint64_t addr = store_step(codec, store, 0), size = ptd_codec_number(codec, 0);
	enum ptd_status status;
	struct ptd_error err;

	ptd_codec_chars(codec, name, sizeof(name));
	ptd_codec_chars(codec, module, sizeof(module));
	status = ptd_symbols_add(&store->capture->symbols, addr, addr + (size ?: 1), name, module,
				 &err);
	if (status != PTD_OK)
		ptd_codec_fail(codec, status,
			       status == PTD_LIMIT ? "it has more symbols than the limit" :
						     "out of memory");
}

static void store_symbols(struct ptd_codec *codec, struct store *store)
{
	const struct ptd_symbols *symbols = &store->capture->symbols;
	uint64_t count = ptd_codec_number(codec, PTD_MAX(symbols->table.count, 1) - 1);

	for (uint64_t i = 1; i <= count && codec->status == PTD_OK; i++) {
		if (!codec->out) {
			read_symbol(codec, store);
			continue;
		}
		store_step(codec, store, symbols->table.items[i].addr);
		ptd_codec_number(codec, symbols->table.items[i].size);
		ptd_codec_chars(codec, (char *)ptd_symbol_name(symbols, i), 0);
		ptd_codec_chars(codec, (char *)ptd_symbol_module(symbols, i), 0);
	}
}

static void store_page(struct ptd_codec *codec, void *item, void *ctx)
{
	struct ptd_code_page *page = item;
	struct store *store = ctx;
	uint64_t frame = store_step(codec, store, page->addr / PTD_PAGE_SIZE);
	uint64_t kind = ptd_store_keeps(page, store->only_walked) ? PAGE_STORED :
			page->bytes				  ? PTD_CODE_LEFT_OUT :
								    page->lack;

	kind = ptd_codec_number(codec, kind);
	store->stored_pages += kind == PAGE_STORED;
	if (codec->out)
		return;
	page->addr = frame * PTD_PAGE_SIZE;
	page->lack = kind == PAGE_STORED ? PTD_CODE_ALTERED : kind;
	ptd_codec_require(
		codec,
		kind <= PTD_CODE_ALTERED && frame <= UINT64_MAX / PTD_PAGE_SIZE &&
			(page == store->capture->code.pages.items || page->addr > page[-1].addr),
		"a code page is out of place");
	if (kind == PAGE_STORED && store->code_len >= PTD_PAGE_SIZE) {
		page->bytes = ptd_is_zero(store->code, PTD_PAGE_SIZE) ? NULL : store->code;
		store->code += PTD_PAGE_SIZE;
		store->code_len -= PTD_PAGE_SIZE;
	}
}

static void store_code(struct ptd_codec *codec, struct store *store)
{
	ptd_codec_list(codec, &store->capture->code.pages, PTD_MAX_CODE_BYTES / PTD_PAGE_SIZE,
		       store_page, store);
}

static void store_line(struct ptd_codec *codec, void *item, void *store)
{
	struct ptd_log_line *line = item;
	uint64_t ns = store_step(codec, store, line->ns);

	if (!codec->out)
		line->ns = ns;
	ptd_codec_string(codec, &line->text, true);
}

static void store_log(struct ptd_codec *codec, struct store *store)
{
	ptd_codec_list(codec, &store->capture->log, PTD_MAX_LOG_BYTES / sizeof(struct ptd_log_line),
		       store_line, store);
}

static void store_switch(struct ptd_codec *codec, void *item, void *unused)
{
	struct ptd_switch *task_switch = item;

	(void)unused;
	ptd_codec_field(codec, task_switch->tsc);
	store_task(codec, &task_switch->prev);
	store_task(codec, &task_switch->next);
}

static void store_sync(struct ptd_codec *codec, void *item, void *unused)
{
	struct ptd_sync *sync = item;

	(void)unused;
	ptd_codec_field(codec, sync->tsc);
	ptd_codec_field(codec, sync->patches);
}

static void store_cpu_side(struct ptd_codec *codec, void *item, void *ctx)
{
	struct ptd_cpu_side *side = item;
	struct store *store = ctx;
	size_t *budget = &store->side_budget;
	struct ptd_error err;

	ptd_codec_field(codec, side->traced);
	ptd_codec_field(codec, side->switches_lost);
	ptd_codec_list(codec, &side->switches, *budget, store_switch, NULL);
	*budget -= side->switches.count;
	ptd_codec_field(codec, side->syncs_lost);
	ptd_codec_list(codec, &side->syncs, *budget, store_sync, NULL);
	*budget -= side->syncs.count;
	if (!codec->out && store->spills &&
	    ptd_spill_switches(&store->spill, side, NULL, &err) != PTD_OK)
		ptd_codec_fail(codec, PTD_SYSTEM,
			       "there is no room for a temporary file (set TMPDIR)");
}

static void store_patch(struct ptd_codec *codec, void *item, void *unused)
{
	struct ptd_patch *patch = item;

	(void)unused;
	ptd_codec_field(codec, patch->tsc);
	ptd_codec_field(codec, patch->addr);
	ptd_codec_field(codec, patch->len);
	if (!ptd_codec_require(
		    codec, patch->len <= PTD_PATCH_BYTES && patch->addr + patch->len > patch->addr,
		    "a patch has an impossible length"))
		return;
	ptd_codec_bytes(codec, patch->old_bytes, patch->len);
	ptd_codec_bytes(codec, patch->new_bytes, patch->len);
}

static void store_code_event(struct ptd_codec *codec, void *item, void *unused)
{
	struct ptd_code_event *event = item;

	(void)unused;
	ptd_codec_field(codec, event->tsc);
	ptd_codec_field(codec, event->addr);
	ptd_codec_field(codec, event->size);
	ptd_codec_field(codec, event->gone);
	ptd_codec_chars(codec, event->name, sizeof(event->name));
}

static void store_logger(struct ptd_codec *codec, struct store *store)
{
	struct ptd_freeze *freeze = &store->capture->freeze;
	struct ptd_side *side = &store->capture->side;

	store->side_budget = PTD_MAX_SIDE_ENTRIES;
	ptd_codec_field(codec, freeze->reason);
	ptd_codec_chars(codec, freeze->reason_text, sizeof(freeze->reason_text));
	store_cpu(codec, store, &freeze->cpu);
	ptd_codec_field(codec, freeze->held);
	ptd_codec_field(codec, freeze->tsc);
	ptd_codec_field(codec, freeze->ip);
	ptd_codec_field(codec, side->switch_fn);
	ptd_codec_field(codec, side->sync_fn);
	ptd_codec_list(codec, &side->cpus, store->capture->machine.nr_cpus, store_cpu_side, store);
	ptd_codec_field(codec, side->patches_lost);
	ptd_codec_list(codec, &side->patches, store->side_budget, store_patch, NULL);
	ptd_codec_field(codec, side->code_events_lost);
	ptd_codec_list(codec, &side->code_events, store->side_budget, store_code_event, NULL);
}

static void write_sums(struct ptd_out *out, const uint8_t *bytes, uint64_t length)
{
	for (uint64_t block = 0; block < ptd_sum_count(length); block++)
		ptd_out_write(out, &(uint32_t){ ptd_sum_of(bytes, length, block) }, PTD_SUM_BYTES);
}

static void store_sums(struct ptd_codec *codec, struct store *store)
{
	struct ptd_code *code = &store->capture->code;

	ptd_vec_for_each(ring, &store->capture->rings) {
		if (!codec->out)
			ring->sums = ptd_codec_take(codec,
						    ptd_sum_count(ring->length) * PTD_SUM_BYTES);
		else if (!ring->left_out)
			write_sums(codec->out, ring->data, ring->length);
	}
	if (!codec->out) {
		code->sums = ptd_codec_take(codec, store->stored_pages * PTD_SUM_BYTES);
		return;
	}
	ptd_vec_for_each(page, &code->pages) {
		if (ptd_store_keeps(page, store->only_walked))
			write_sums(codec->out, page->bytes, PTD_PAGE_SIZE);
	}
}

static void store_crash(struct ptd_codec *codec, struct store *store)
{
	ptd_codec_field(codec, store->capture->crash_tsc);
	ptd_codec_field(codec, store->capture->bad_return);
}

static void store_site(struct ptd_codec *codec, void *item, void *store)
{
	struct ptd_site *site = item;
	uint64_t addr = store_step(codec, store, site->addr);
	uint64_t reach = ptd_codec_number(codec,
					  (uint32_t)(site->target ? site->target - addr : 0));

	if (!codec->out) {
		site->addr = addr;
		site->target = reach ? addr + (int32_t)reach : 0;
	}
	ptd_codec_field(codec, site->kind);
	ptd_codec_require(codec, site->kind <= PTD_SITE_TAIL_CALL,
			  "a patch site is of no known kind");
}

static void store_unrecorded(struct ptd_codec *codec, struct store *store)
{
	struct ptd_side *side = &store->capture->side;

	ptd_codec_field(codec, side->knows_unsure_ends);
	ptd_codec_field(codec, side->unrecorded_until);
	ptd_vec_for_each(ring, &store->capture->rings) {
		if (ring->left_out)
			continue;
		ptd_codec_field(codec, ring->follows_tasks);
		ptd_codec_field(codec, ring->unsure_end);
	}
	ptd_codec_field(codec, side->has_all_sites);
	ptd_codec_list(codec, &side->sites, PTD_MAX_SIDE_ENTRIES, store_site, store);
}

static void (*const sections[])(struct ptd_codec *codec, struct store *store) = {
	store_machine, store_rings, store_symbols, store_code,	     store_log,
	store_logger,  store_sums,  store_crash,   store_unrecorded,
};

static void store_sections(struct ptd_codec *codec, struct store *store, uint64_t format)
{
	for (size_t i = 0; i < (format == 1 ? FORMAT_1_SECTIONS : PTD_ARRAY_SIZE(sections)); i++) {
		store->previous = 0;
		if (ptd_codec_require(codec, ptd_codec_number(codec, i + 1) == i + 1,
				      "a section is out of place"))
			sections[i](codec, store);
	}
}

void ptd_store_write(const struct ptd_capture *capture, bool only_walked, struct ptd_out *out)
{
	/* Writing changes nothing in it. */
	struct store store = { .capture = (struct ptd_capture *)capture,
			       .only_walked = only_walked };
	struct ptd_codec codec = { .out = out };

	ptd_out_write(out, MAGIC, MAGIC_BYTES);
	ptd_codec_number(&codec, PTD_FORMAT);
	store_sections(&codec, &store, PTD_FORMAT);
}

enum ptd_status ptd_store_read(struct ptd_capture *capture, const uint8_t *bytes, size_t len,
			       const uint8_t *code, uint64_t code_len, struct ptd_error *err)
{
	struct store store = {
		.capture = capture, .code = code, .code_len = code_len, .spill.fd = -1
	};
	struct ptd_codec codec = { 0 };
	enum ptd_status status = PTD_OK;
	uint64_t format;

	if (len < MAGIC_BYTES || memcmp(bytes, MAGIC, MAGIC_BYTES))
		return ptd_fail(err, PTD_CORRUPT, "ptdump did not write it");
	codec.at = bytes + MAGIC_BYTES;
	codec.end = bytes + len;
	format = ptd_codec_number(&codec, 0);
	if (format > PTD_FORMAT)
		return ptd_fail(err, PTD_UNSUPPORTED,
				"it is of a format past %u; a newer ptdump may read it",
				PTD_FORMAT);
	store.spills = len > SMALL_FILE_BYTES;
	store_sections(&codec, &store, format);
	if (codec.status != PTD_OK)
		status = ptd_fail(err, codec.status, "%s", codec.why);
	else if (store.spills)
		status = ptd_spill_map(&store.spill, capture, err);
	ptd_spill_fini(&store.spill);
	PTD_TRY(status);
	return ptd_symbols_seal(&capture->symbols, err);
}

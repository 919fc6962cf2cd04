// SPDX-License-Identifier: GPL-2.0
/* A toy machine of two CPUs that runs a script, and records its trace and sideband. */
#include "generator.h"

#include "fake_dump.h"

#include "saved/store.h"

#define TEXT 0xffffffff81000000ull
#define CPUS 2
/* Code is made of slots, each one instruction after some NOPs. */
#define SLOT 8
#define FUNCTION (4 * SLOT)
#define CODE_BYTES (PTD_ARRAY_SIZE(names) * FUNCTION)
#define MAX_TRACE 32768
#define FIRST_EVENT 0xc0

/* Most of these mean something to the decoder. The last two are a module's. */
static const char *const names[] = {
	"first",
	"second",
	"second.cold",
	"__switch_to",
	"ret_from_fork",
	"schedule_idle",
	"__x86_indirect_thunk_rax",
	"__x86_return_thunk",
	"return_to_handler",
	"asm_exc_page_fault",
	"asm_exc_nmi",
	"irq_entries_start",
	"ftrace_trampoline",
	"text_poke_bp_batch",
	"die",
	"panic",
	"crash_nmi_callback",
	"watchdog_timer_fn",
	"intel_pt_log_freeze",
	"log_switch",
	"log_sync",
	"__switch_to_asm",
	"third",
	"fourth",
};

#define SWITCH_FN (TEXT + 19 * FUNCTION)
#define SYNC_FN (TEXT + 20 * FUNCTION)

enum action {
	NEXT,
	CONDITIONAL,
	JUMP,
	CALL,
	RETURN,
	INDIRECT,
	CALL_INDIRECT
};

/* The direct branches are followed by 32 bits of displacement. */
static const struct instruction {
	const char *bytes;
	enum action action;
} instructions[] = {
	{ "\x0f\x84", CONDITIONAL },  { "\xe8", CALL },		{ "\xff\xd0", CALL_INDIRECT },
	{ "\xc3", RETURN },	      { "\xff\xe0", INDIRECT }, { "\xe9", JUMP },
	{ "\x48\xcf", INDIRECT }, /* iretq */
	{ "\xcc", INDIRECT }, /* int3 */
	{ "\x48\x0f\x07", INDIRECT }, /* sysretq */
	{ "\x0f\x01\xc3", INDIRECT }, /* vmresume */
	{ "\x0f\x31", NEXT }, /* rdtsc */
	{ "\x0f\x22\xd8", NEXT }, /* mov to cr3 */
	{ "\x48\x89\x04\x24", NEXT }, /* a retpoline's store over the return address */
	{ "\x0f\x0b", NEXT }, /* ud2 */
	{ "\x0f\x85", CONDITIONAL },  { "\xc3", RETURN },
};

struct cpu {
	uint64_t ip, returns[64];
	unsigned int depth;
	uint8_t tnt; /* bits not yet written, after a leading 1 */
	struct ptd_task task;
	struct ptd_ring *ring;
	struct ptd_cpu_sideband *sideband;
	uint8_t trace[MAX_TRACE];
};

struct story {
	struct fuzz_input script;
	struct ptd_capture capture;
	struct cpu cpus[CPUS], *cpu;
	uint64_t tsc;
	uint8_t code[PTD_PAGE_SIZE];
	enum action actions[PTD_PAGE_SIZE / SLOT];
};

static uint64_t take(struct story *story, size_t width)
{
	return fuzz_take(&story->script, width);
}

/* A function's start, a slot within one, or rarely a page that is lost or was never code. */
static uint64_t take_address(struct story *story)
{
	uint64_t choice = take(story, 1);

	if (choice >= 253)
		return TEXT + (choice - 252) * PTD_PAGE_SIZE;
	return TEXT + (choice < 128 ? choice * FUNCTION : choice * SLOT) % CODE_BYTES;
}

static void put_raw(struct cpu *cpu, uint64_t value, size_t size)
{
	for (; size && cpu->ring->length < MAX_TRACE; size--, value >>= 8)
		cpu->trace[cpu->ring->length++] = value;
}

static void put(struct cpu *cpu, uint64_t value, size_t size)
{
	put_raw(cpu, cpu->tnt << 1, cpu->tnt > 1);
	cpu->tnt = 1;
	put_raw(cpu, value, size);
}

static void put_bit(struct cpu *cpu, bool taken)
{
	cpu->tnt = cpu->tnt << 1 | taken;
	if (cpu->tnt & 0x40)
		put(cpu, 0, 0);
}

enum {
	TIP = 0x6d,
	PGE = 0x71,
	PGD = 0x61,
	FUP = 0x7d
};

static void put_ip(struct cpu *cpu, uint8_t opcode, uint64_t ip)
{
	cpu->ip = ip;
	put(cpu, ip << 8 | opcode, 7);
}

static void put_psb(struct story *story, struct cpu *cpu)
{
	put(cpu, 0x8202820282028202, 8);
	put(cpu, 0x8202820282028202, 8);
	put(cpu, story->tsc << 8 | 0x19, 8);
	put(cpu, (story->tsc / 2 & 0xffff) << 16 | 0x7302, 7); /* TMA */
	put(cpu, 0x019900140302, 6); /* CBR, MODE.Exec */
	put_ip(cpu, FUP, cpu->ip);
	put(cpu, 0x2302, 2);
	cpu->depth = 0;
}

static void write_slot(struct story *story, uint64_t offset)
{
	const struct instruction *insn =
		&instructions[take(story, 1) % PTD_ARRAY_SIZE(instructions)];
	uint8_t *end = (uint8_t *)memset(story->code + offset, 0x90, SLOT) + SLOT;

	story->actions[offset / SLOT] = insn->action;
	if (insn->action >= CONDITIONAL && insn->action <= CALL) {
		uint32_t distance = take_address(story) - (TEXT + offset + SLOT);

		end = memcpy(end - 4, &distance, 4);
	}
	memcpy(end - strlen(insn->bytes), insn->bytes, strlen(insn->bytes));
}

static void run_slot(struct story *story, struct cpu *cpu, unsigned int choice)
{
	uint64_t offset = cpu->ip - TEXT, next = cpu->ip + SLOT;
	enum action action = offset < CODE_BYTES ? story->actions[offset / SLOT] : INDIRECT;
	int32_t distance;

	memcpy(&distance, story->code + offset % CODE_BYTES + SLOT - 4, 4);
	if (action == CALL || action == CALL_INDIRECT)
		cpu->returns[cpu->depth++ % 64] = next;
	if (action == CONDITIONAL)
		put_bit(cpu, choice & 1);
	if (action == NEXT || (action == CONDITIONAL && !(choice & 1))) {
		cpu->ip = next;
	} else if (action <= CALL) {
		cpu->ip = next + distance;
	} else if (action == RETURN && cpu->depth) {
		cpu->ip = cpu->returns[--cpu->depth % 64];
		if (choice & 3)
			put_bit(cpu, true);
		else
			put_ip(cpu, TIP, choice & 4 ? cpu->ip : take_address(story));
	} else {
		put_ip(cpu, TIP, take_address(story));
	}
}

static void interrupt(struct story *story, struct cpu *cpu)
{
	put_ip(cpu, FUP, cpu->ip);
	put_ip(cpu, TIP, take_address(story));
}

static void overflow(struct story *story, struct cpu *cpu)
{
	put(cpu, 0xf302, 2);
	put_ip(cpu, take(story, 1) % 2 ? FUP : PGE, take_address(story));
	cpu->depth = 0;
}

static void leave_and_return(struct story *story, struct cpu *cpu)
{
	uint64_t how = take(story, 1);

	if (how & 1)
		put_ip(cpu, FUP, cpu->ip);
	if (how & 2)
		put_ip(cpu, how & 4 ? PGD : TIP, how & 8 ? 0x400000 : take_address(story));
	else
		put(cpu, PGD & 0x1f, 1);
	put_ip(cpu, (how & 6) == 2 ? TIP : PGE, take_address(story));
}

static void pass_time(struct story *story, struct cpu *cpu)
{
	uint64_t how = take(story, 1);

	story->tsc += how * 16;
	if (how % 4)
		put(cpu, (story->tsc / 2 >> 3 & 0xff) << 8 | 0x59, 2);
	else
		put(cpu, story->tsc << 8 | 0x19, 8);
}

static void odd_packet(struct story *story, struct cpu *cpu)
{
	/* PIP with and without the guest bit, VMCS, TraceStop, 32-bit mode, TSX, CYC, PTW. */
	static const uint64_t packets[][2] = { { 0x14302, 8 }, { 0x4302, 8 }, { 0x1c802, 7 },
					       { 0x8302, 2 },  { 0x0299, 2 }, { 0x2299, 2 },
					       { 0x53, 1 },    { 0x9202, 6 } };
	uint64_t how = take(story, 1);

	if (how & 0x80)
		put(cpu, take(story, how % 8 + 1), how % 8 + 1);
	else
		put(cpu, packets[how % 8][0], packets[how % 8][1]);
}

static void hole(struct story *story, struct cpu *cpu)
{
	struct ptd_hole hole = { .offset = cpu->ring->length,
				 .size = 8,
				 .cause = take(story, 1) % (PTD_HOLE_OVERWRITTEN + 1) };

	put_raw(cpu, 0, hole.size);
	if (hole.offset + hole.size <= cpu->ring->length)
		fuzz_require(ptd_vec_push(&cpu->ring->holes, hole));
}

static void other_cpu(struct story *story, struct cpu *cpu)
{
	story->cpu = &story->cpus[cpu == story->cpus];
}

/* Side data need not be in order. */
static uint64_t take_tsc(struct story *story)
{
	uint64_t how = take(story, 1);

	return how == 255 ? take(story, 8) : story->tsc + how;
}

static void add_change(struct story *story, struct cpu *cpu, struct ptd_task task, uint64_t tsc)
{
	struct ptd_sideband *sideband = &story->capture.sideband;
	struct ptd_task_changes *changes = &sideband->changes.items[cpu->ring->cpu];
	struct ptd_task_change change = { tsc - tsc % 16, tsc, task.pid, sideband->tasks.count,
					  .slept_at = tsc % 5 };

	change.kind = !changes->all.count ? PTD_CHANGE_LAPSE :
		      tsc % 7		  ? PTD_CHANGE_SWITCH :
					    tsc % 3;
	fuzz_require(ptd_vec_push(&sideband->tasks, task));
	if (changes->all.count < PTD_MAX_TASK_CHANGES)
		fuzz_require(ptd_vec_push(&changes->all, change));
}

static void switch_task(struct story *story, struct cpu *cpu)
{
	struct ptd_switch entry = { take_tsc(story),
				    cpu->task,
				    { take(story, 1) % 4, .comm = "a\"\\x0a" } };

	cpu->task = cpu->ring->task = entry.next;
	if (cpu->sideband->traced)
		fuzz_require(ptd_vec_push(&cpu->sideband->switches, entry));
	else
		add_change(story, cpu, entry.next, entry.tsc);
}

static void serialise(struct story *story, struct cpu *cpu)
{
	const struct ptd_sideband *sideband = &story->capture.sideband;
	struct ptd_sync entry = { take_tsc(story),
				  sideband->patches_lost + sideband->patches.count };

	entry.patches += take(story, 1) / 250;
	fuzz_require(ptd_vec_push(&cpu->sideband->syncs, entry));
}

static void patch(struct story *story, struct cpu *cpu)
{
	struct ptd_patch entry = { .tsc = take_tsc(story), .len = SLOT };
	uint64_t offset = (cpu->ip - TEXT + take(story, 1) * SLOT) % CODE_BYTES;

	entry.addr = TEXT + offset;
	memcpy(entry.old_bytes, story->code + offset, SLOT);
	write_slot(story, offset);
	memcpy(entry.new_bytes, story->code + offset, SLOT);
	/* perf may have lost its record. */
	if (!cpu->sideband->traced && entry.tsc % 2)
		cpu->ring->unrecorded_end = cpu->ring->length;
	else
		fuzz_require(ptd_vec_push(&story->capture.sideband.patches, entry));
}

static void load_or_unload(struct story *story, struct cpu *cpu)
{
	struct ptd_code_event entry = { take_tsc(story), cpu->ip, .name = "mod" };
	uint64_t how = take(story, 1);

	entry.size = how == 255 ? take(story, 8) : how / 2;
	entry.gone = how % 2;
	fuzz_require(ptd_vec_push(&story->capture.sideband.code_events, entry));
}

static void print(struct story *story, struct cpu *cpu)
{
	static const char *const lines[] = {
		"a \"line\"",
		"Oops: 0000 [#1]",
		"RIP: 0010:third+0x8/0x20 [mod]",
		"Call Trace:",
		" second+0x8/0x20",
		" first+0x10/0x20",
		"watchdog: BUG: soft lockup - CPU#0",
	};
	const char *line = lines[story->capture.log.count % PTD_ARRAY_SIZE(lines)];

	(void)cpu;
	fuzz_require(ptd_vec_push(&story->capture.log,
				  (struct ptd_log_line){ story->tsc, .text = strdup(line) }));
}

static void (*const events[])(struct story *story, struct cpu *cpu) = {
	put_psb,   interrupt, interrupt,      overflow, leave_and_return, pass_time,
	pass_time, pass_time, odd_packet,     hole,	other_cpu,	  switch_task,
	serialise, patch,     load_or_unload, print,
};

static void add_code(struct story *story)
{
	struct ptd_capture *capture = &story->capture;
	struct ptd_error err;

	for (uint64_t offset = 0; offset < CODE_BYTES; offset += SLOT)
		write_slot(story, offset);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(names); i++)
		fuzz_require(!ptd_symbols_add(&capture->symbols, TEXT + i * FUNCTION,
					      TEXT + CODE_BYTES - SLOT, names[i],
					      i + 2 < PTD_ARRAY_SIZE(names) ? NULL : "mod", &err));
	fuzz_require(!ptd_symbols_seal(&capture->symbols, &err));
	fuzz_require(ptd_data_names_add(&capture->data_names, TEXT + CODE_BYTES, 4096, "shelf"));
	ptd_data_names_seal(&capture->data_names);
	for (uint64_t i = 0; i < 3; i++)
		fuzz_require(
			ptd_vec_push(&capture->code.pages,
				     (struct ptd_code_page){ .addr = TEXT + i * PTD_PAGE_SIZE,
							     .bytes = i ? NULL : story->code,
							     .lack = i == 2 ? PTD_CODE_LEFT_OUT :
									      PTD_CODE_LOST }));
}

static void add_cpu(struct story *story, int number, bool has_logger)
{
	struct ptd_capture *capture = &story->capture;
	struct cpu *cpu = &story->cpus[number];
	uint64_t flags = take(story, 1);

	cpu->ring = &capture->rings.items[capture->rings.count++];
	*cpu->ring = (struct ptd_ring){
		.recorder = has_logger ? PTD_RECORDER_LOGGER : PTD_RECORDER_PERF_SNAPSHOT,
		.task = { 1, .comm = "init" },
		.size = MAX_TRACE,
		.wrapped = flags & 1,
		.head_inferred = flags & 2,
		.ended_early = flags & 4,
		.has_last_ip = flags & 8,
		.has_ctl = !(flags & 16),
		.ctl = 0xe705 ^ (flags & 32 ? take(story, 5) : 0),
		.ranges = { { TEXT, TEXT + CODE_BYTES / 2 } },
	};
	ptd_ring_identify(cpu->ring, (struct ptd_ring_id){ PTD_RING_OF_CPU, number, 0 });
	cpu->sideband = &capture->sideband.cpus.items[capture->sideband.cpus.count++];
	*cpu->sideband = (struct ptd_cpu_sideband){ .traced = has_logger,
						    .switches_lost = flags >> 6 & 1,
						    .syncs_lost = flags >> 7 };
	fuzz_require(has_logger ||
		     ptd_vec_push(&capture->sideband.changes, (struct ptd_task_changes){ 0 }));
	cpu->ip = TEXT;
	cpu->task = cpu->ring->task;
	put_psb(story, cpu);
}

static void begin(struct story *story)
{
	struct ptd_capture *capture = &story->capture;
	uint64_t flags = take(story, 1);

	capture->machine = (struct ptd_machine){ .release = "story",
						 .nr_cpus = CPUS,
						 .panic_cpu = flags & 1 ? -1 : 0,
						 .is_guest = flags & 2,
						 .tsc_khz = 1000000,
						 .tsc_art_num = 2,
						 .tsc_art_den = 1,
						 .max_nonturbo_ratio = 20 };
	capture->timebase = (struct ptd_timebase){ .mult = !(flags & 4), .is_dmesg = !(flags & 8) };
	capture->freeze = (struct ptd_freeze){ .reason = flags & 16 ? take(story, 1) % 16 : 0 };
	capture->sideband = (struct ptd_sideband){ .switch_fn = flags & 16 ? SWITCH_FN : 0,
						   .sync_fn = flags & 16 ? SYNC_FN : 0,
						   .patches_lost = flags >> 5 & 1,
						   .code_events_lost = flags >> 6 & 1 };
	story->tsc = 1000000000;
	story->cpu = story->cpus;
	add_code(story);
	fuzz_require(ptd_vec_reserve(&capture->rings, CPUS) &&
		     ptd_vec_reserve(&capture->sideband.cpus, CPUS));
	for (int cpu = 0; cpu < CPUS; cpu++)
		add_cpu(story, cpu, flags & 16);
}

/* Every direct jump is a static key's, and every direct call a static call's. */
static void add_sites(struct story *story)
{
	struct ptd_sideband *sideband = &story->capture.sideband;

	sideband->knows_unrecorded_ends = sideband->has_all_sites = true;
	for (uint64_t slot = 0; slot < CODE_BYTES / SLOT; slot++) {
		enum action action = story->actions[slot];
		struct ptd_site site = { TEXT + (slot + 1) * SLOT - 5, TEXT + slot * SLOT / 2,
					 action == JUMP ? PTD_SITE_KEY : PTD_SITE_CALL };

		if (action == JUMP || action == CALL)
			fuzz_require(ptd_vec_push(&sideband->sites, site));
	}
}

static void save(struct story *story)
{
	static const char manifest[] = "{\"format\": 1}";
	PTD_AUTO(ptd_out_fini) struct ptd_out out = { 0 };

	for (struct cpu *cpu = story->cpus; cpu < story->cpus + CPUS; cpu++) {
		put(cpu, 0, 0);
		cpu->ring->data = cpu->trace;
		cpu->ring->head = cpu->ring->length;
		cpu->ring->last_ip = cpu->ip;
		fuzz_write_file(cpu->ring->cpu ? "dump.1" : "dump.0", cpu->trace,
				cpu->ring->length);
	}
	story->capture.freeze.tsc = story->capture.freeze.reason ? story->tsc : 0;
	if (story->cpus[0].ring->unrecorded_end || story->cpus[1].ring->unrecorded_end)
		add_sites(story);
	ptd_store_write(&story->capture, false, &out);
	fuzz_write_file(PTD_CAPTURE_FILE, out.text.items, out.text.count);
	fuzz_write_file(PTD_CODE_FILE, story->code, sizeof(story->code));
	fuzz_write_file(PTD_MANIFEST_FILE, manifest, strlen(manifest));
}

void story_save(struct fuzz_input script)
{
	PTD_AUTO(ptd_free_ptr) struct story *story = calloc(1, sizeof(*story));

	fuzz_require(story);
	story->script = script;
	begin(story);
	while (story->script.size) {
		unsigned int choice = take(story, 1);

		if (choice < FIRST_EVENT)
			run_slot(story, story->cpu, choice);
		else
			events[choice % PTD_ARRAY_SIZE(events)](story, story->cpu);
	}
	save(story);
	ptd_capture_fini(&story->capture);
}

void story_save_usual(void)
{
	static bool is_saved;
	uint8_t script[1500];
	uint64_t seed = 1;

	for (size_t i = 0; !is_saved && i < sizeof(script); i++)
		script[i] = fake_random(&seed);
	if (!is_saved)
		story_save((struct fuzz_input){ script, sizeof(script) });
	is_saved = true;
}

// SPDX-License-Identifier: GPL-2.0
/* Decodes code into blocks with Zydis, and caches them. */
#include "decode/flow/block.h"

#include <string.h>

#include "decode/flow/known_functions.h"

#define FIRST_SLOT_BITS 14
#define MAX_CACHED_BLOCKS (1u << 18)
#define MAX_BLOCK_INSNS 255
#define MAX_SWEEP_BYTES (32u << 10)
/* A speculation trap, and the padding after it, is no longer than this. */
#define MAX_TRAP_BYTES 64
#define DIRECT_CALL 0xe8
#define DIRECT_CALL_SIZE 5

/* Documentation/arch/x86/x86_64/mm.rst. Modules and generated code fill their area from below. */
#define KERNEL_TOP_4_GIB 0xffffffff00000000ull
#define MODULES 0xffffffffa0000000ull
#define MODULES_WITH_KASLR 0xffffffffc0000000ull
#define MODULES_END 0xffffffffff000000ull
#define MAX_FREED_BYTES (128ull << 20)

bool ptd_blocks_init(struct ptd_blocks *blocks, const struct ptd_history *history)
{
	*blocks = (struct ptd_blocks){
		.history = history,
		.shapes = calloc(1, sizeof(*blocks->shapes)),
		.slot_bits = FIRST_SLOT_BITS,
		.slots = calloc(1u << FIRST_SLOT_BITS, sizeof(*blocks->slots)),
		.spare = { .kind = PTD_STEP_UNREADABLE, .gap = PTD_GAP_NO_CODE },
	};
	ZydisDecoderInit(&blocks->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!blocks->shapes || !blocks->slots || !ptd_hops_add(&blocks->hops, &blocks->spare))
		ptd_blocks_fini(blocks);
	return blocks->slots;
}

void ptd_blocks_fini(struct ptd_blocks *blocks)
{
	free(blocks->slots);
	free(blocks->shapes);
	blocks->slots = NULL;
	blocks->shapes = NULL;
	ptd_arena_fini(&blocks->arena);
	ptd_hops_fini(&blocks->hops);
}

void ptd_blocks_trim(struct ptd_blocks *blocks, uint64_t *tally)
{
	if (blocks->arena.used < MAX_CACHED_BLOCKS)
		return;
	memset(blocks->slots, 0, sizeof(*blocks->slots) << blocks->slot_bits);
	blocks->arena.used = 0;
	ptd_hops_tally(&blocks->hops, tally);
	ptd_hops_clear(&blocks->hops);
}

static size_t read_code(const struct ptd_blocks *blocks, uint64_t ip, uint8_t *bytes, size_t len)
{
	const struct ptd_code *code = &blocks->history->capture->code;

	if (blocks->walked)
		ptd_code_mark(code, blocks->walked, ip, len);
	return ptd_code_read(code, ip, bytes, len);
}

bool ptd_blocks_insn(const struct ptd_blocks *blocks, const struct ptd_step *block, uint64_t ip,
		     struct ptd_insn *insn)
{
	uint8_t bytes[PTD_MAX_INSN_SIZE];
	size_t len = block->bytes ? sizeof(bytes) : read_code(blocks, ip, bytes, sizeof(bytes));

	return len && ptd_insn_decode(&blocks->decoder, block->bytes ?: bytes, len, insn);
}

/* Of the instruction at @ip, or of the one in @own. */
static bool read_shape(const struct ptd_blocks *blocks, const uint8_t *own, uint64_t ip,
		       struct ptd_shape *shape)
{
	uint8_t bytes[PTD_MAX_INSN_SIZE];
	size_t len = own ? sizeof(bytes) : read_code(blocks, ip, bytes, sizeof(bytes));

	return len && ptd_shape_read(blocks->shapes, &blocks->decoder, own ?: bytes, len, shape);
}

/*
 * Retpolines and return-stack stuffing call over a speculation trap, to code that overwrites or
 * drops the return address. Going by their shape also finds the copies that have no name.
 */
static uint8_t call_flags(const struct ptd_blocks *blocks, const struct ptd_step *step)
{
	const struct ptd_symbols *symbols = &blocks->history->capture->symbols;
	uint64_t next = ptd_step_end(step);
	uint8_t trap[2] = { 0 }, landing[4] = { 0 };
	uint32_t sym;

	if (step->target == next)
		return PTD_STEP_FALSE_CALL;
	if (step->target - next > MAX_TRAP_BYTES)
		return 0;
	read_code(blocks, next, trap, sizeof(trap));
	if (trap[0] != 0xcc && (trap[0] != 0xf3 || trap[1] != 0x90)) /* int3, pause */
		return 0;
	read_code(blocks, step->target, landing, sizeof(landing));
	if ((landing[0] & 0xfb) == 0x48 && landing[1] == 0x89 && (landing[2] & 0xc7) == 0x04 &&
	    landing[3] == 0x24) /* mov %reg, (%rsp) */
		return PTD_STEP_FALSE_CALL | PTD_STEP_RETPOLINE;
	/* Otherwise it may be a last call, with padding between it and the function it calls. */
	sym = ptd_symbols_find(symbols, step->target);
	return sym == step->sym ? PTD_STEP_FALSE_CALL : 0;
}

static bool writes_sideband(const struct ptd_blocks *blocks, const struct ptd_step *step,
			    const struct ptd_shape *insn)
{
	const struct ptd_capture *capture = blocks->history->capture;
	uint64_t function = capture->symbols.table.items[step->sym].addr;

	if (step->fn_kind == PTD_FN_PATCHER)
		return step->count == 1 && (step->flags & PTD_STEP_AT_ENTRY) &&
		       insn->kind == PTD_STEP_PLAIN;
	return insn->reads_tsc && step->sym &&
	       (function == capture->sideband.switch_fn || function == capture->sideband.sync_fn);
}

static void append(const struct ptd_blocks *blocks, struct ptd_step *step,
		   const struct ptd_shape *insn)
{
	const struct ptd_symbol *symbol = &blocks->history->capture->symbols.table.items[step->sym];

	if (step->count < 2 * sizeof(step->sizes))
		step->sizes[step->count / 2] |= insn->length << step->count % 2 * 4;
	step->count++;
	step->size += insn->length;
	step->last_size = insn->length;
	step->kind = writes_sideband(blocks, step, insn) ? PTD_STEP_SIDEBAND : insn->kind;
	step->target = ptd_step_end(step);
	switch (step->kind) {
	case PTD_STEP_JUMP:
	case PTD_STEP_CONDITIONAL:
		step->target += insn->distance;
		if (step->target <= ptd_step_last_ip(step) && step->target >= symbol->addr)
			step->flags |= PTD_STEP_BACKWARD;
		break;
	case PTD_STEP_CALL:
		step->target += insn->distance;
		step->flags |= call_flags(blocks, step);
		break;
	case PTD_STEP_JUMP_INDIRECT:
		/* The thunks that the ITS mitigation allocates are a lone jump with no name. */
		if (!step->sym && step->count == 1)
			step->fn_kind = PTD_FN_THUNK;
		break;
	default:
		break;
	}
	step->flags &= ~PTD_STEP_LEAVES;
	if (step->kind > PTD_STEP_CONDITIONAL || !step->sym ||
	    step->target - symbol->addr >= symbol->size ||
	    (step->kind == PTD_STEP_CONDITIONAL &&
	     ptd_step_end(step) - symbol->addr >= symbol->size))
		step->flags |= PTD_STEP_LEAVES;
}

bool ptd_blocks_starts_insn(const struct ptd_blocks *blocks, const struct ptd_step *step)
{
	uint64_t ip = blocks->history->capture->symbols.table.items[step->sym].addr;
	struct ptd_shape insn;

	if (!step->sym || step->ip - ip > MAX_SWEEP_BYTES)
		return true;
	while (ip < step->ip && read_shape(blocks, NULL, ip, &insn))
		ip += insn.length;
	return ip <= step->ip;
}

bool ptd_blocks_check_landing(const struct ptd_blocks *blocks, struct ptd_step *step)
{
	const struct ptd_history *history = blocks->history;
	uint64_t start = history->capture->symbols.table.items[step->sym].addr;
	uint8_t call = 0;

	read_code(blocks, step->ip - DIRECT_CALL_SIZE, &call, 1);
	if (call != DIRECT_CALL && step->kind < PTD_STEP_UNREADABLE &&
	    !ptd_blocks_starts_insn(blocks, step) &&
	    !ptd_history_patched(history, start, step->ip - start))
		return false;
	step->flags |= PTD_STEP_LANDING;
	return true;
}

/* Whether the kernel can ever have had code at @step, where the dump has none. */
static bool may_have_been_code(const struct ptd_capture *capture, const struct ptd_step *step)
{
	uint64_t modules = capture->machine.kaslr_offset ? MODULES_WITH_KASLR : MODULES;
	uint64_t highest = MODULES_WITH_KASLR;

	if (step->sym || !capture->machine.release[0] || capture->symbols.table.count <= 1)
		return true;
	if (step->ip < KERNEL_TOP_4_GIB)
		return (int64_t)(step->ip << 7) >> 7 == (int64_t)step->ip;
	ptd_vec_for_each(page, &capture->code.pages)
		if (page->addr < MODULES_END)
			highest = PTD_MAX(highest, page->addr);
	return step->ip >= modules && step->ip - MAX_FREED_BYTES < highest;
}

static void set_unreadable(const struct ptd_blocks *blocks, struct ptd_step *step)
{
	static const enum ptd_gap gaps[] = {
		[PTD_CODE_UNMAPPED] = PTD_GAP_NO_CODE,
		[PTD_CODE_LOST] = PTD_GAP_CODE_LOST,
		[PTD_CODE_LEFT_OUT] = PTD_GAP_CODE_LEFT_OUT,
		[PTD_CODE_ALTERED] = PTD_GAP_ALTERED,
	};
	uint8_t bytes[PTD_MAX_INSN_SIZE];
	size_t len = read_code(blocks, step->ip, bytes, sizeof(bytes));
	enum ptd_code_lack lack = ptd_code_why_lacking(&blocks->history->capture->code,
						       step->ip + len);

	step->kind = PTD_STEP_UNREADABLE;
	if (len < sizeof(bytes) &&
	    (lack || (!len && may_have_been_code(blocks->history->capture, step))))
		step->gap = gaps[lack];
	else if (ptd_insn_may_be_new(bytes, len) && ptd_blocks_starts_insn(blocks, step))
		step->gap = PTD_GAP_UNKNOWN_INSN;
	else
		step->gap = PTD_GAP_MISMATCH;
}

/* A block ends at a branch, at the end of its symbol, and before code that may be patched. */
static void decode_block(const struct ptd_blocks *blocks, struct ptd_step *step)
{
	const struct ptd_symbol *symbol = &blocks->history->capture->symbols.table.items[step->sym];
	struct ptd_shape insn;

	while (step->kind == PTD_STEP_PLAIN && step->count < MAX_BLOCK_INSNS) {
		uint64_t ip = ptd_step_end(step);

		if ((step->sym && ip - symbol->addr >= symbol->size) ||
		    !read_shape(blocks, step->bytes, ip, &insn) ||
		    (step->count && (ptd_history_patched(blocks->history, ip, insn.length) ||
				     ptd_history_site(blocks->history, ip))))
			break;
		append(blocks, step, &insn);
	}
	if (!step->count)
		set_unreadable(blocks, step);
}

/* Starts @step at the same place as @model. */
static void start_like(struct ptd_step *step, const struct ptd_step *model)
{
	*step = (struct ptd_step){
		.ip = model->ip,
		.sym = model->sym,
		.fn_kind = model->fn_kind,
		.flags = model->flags & (PTD_STEP_HAS_IP | PTD_STEP_AT_ENTRY),
	};
}

static struct ptd_step *new_block(struct ptd_blocks *blocks)
{
	struct ptd_step *step = ptd_arena_take(&blocks->arena);

	blocks->out_of_memory |= !step;
	return step;
}

static bool grow(struct ptd_blocks *blocks)
{
	struct ptd_block_slot *old = blocks->slots;
	size_t count = 1ull << blocks->slot_bits;
	struct ptd_block_slot *slots = calloc(count * 2, sizeof(*slots));

	if (!slots)
		return false;
	blocks->slots = slots;
	blocks->slot_bits++;
	for (size_t i = 0; i < count; i++)
		if (old[i].block)
			*ptd_blocks_slot(blocks, old[i].ip) = old[i];
	free(old);
	return true;
}

static enum ptd_function_kind kind_of(struct ptd_blocks *blocks, uint32_t sym)
{
	__auto_type slot = &blocks->kinds[sym % PTD_ARRAY_SIZE(blocks->kinds)];

	if (slot->sym != sym) {
		slot->sym = sym;
		slot->kind = ptd_function_kind_of(&blocks->history->capture->symbols, sym);
	}
	return slot->kind;
}

struct ptd_step *ptd_blocks_add(struct ptd_blocks *blocks, uint64_t ip)
{
	const struct ptd_symbols *symbols = &blocks->history->capture->symbols;
	struct ptd_step *step = new_block(blocks);
	uint64_t replaced, patched;

	if (!step || !ptd_hops_add(&blocks->hops, step) ||
	    (blocks->arena.used >> (blocks->slot_bits - 1) && !grow(blocks))) {
		blocks->out_of_memory = true;
		return &blocks->spare;
	}
	step->ip = ip;
	step->sym = ptd_symbols_find(symbols, ip);
	step->fn_kind = kind_of(blocks, step->sym);
	step->flags = PTD_STEP_HAS_IP;
	if (step->sym && symbols->table.items[step->sym].addr == ip)
		step->flags |= PTD_STEP_AT_ENTRY;

	replaced = ptd_history_replaced(blocks->history, ip);
	patched = ptd_history_patched(blocks->history, ip, PTD_MAX_INSN_SIZE);
	if (replaced || patched || ptd_history_site(blocks->history, ip)) {
		step->kind = PTD_STEP_VARIES;
		step->target = PTD_MAX(replaced, patched);
	} else {
		decode_block(blocks, step);
	}
	*ptd_blocks_slot(blocks, ip) = (struct ptd_block_slot){ ip, step };
	return step;
}

struct ptd_step *ptd_blocks_settled(struct ptd_blocks *blocks, struct ptd_step *varies)
{
	if (!varies->link[0]) {
		varies->link[0] = new_block(blocks);
		if (!varies->link[0])
			return &blocks->spare;
		start_like(varies->link[0], varies);
		decode_block(blocks, varies->link[0]);
	}
	return varies->link[0];
}

void ptd_blocks_decode_one(struct ptd_blocks *blocks, const struct ptd_step *varies,
			   const uint8_t *bytes, struct ptd_step *step)
{
	struct ptd_shape insn;

	start_like(step, varies);
	step->bytes = bytes;
	if (read_shape(blocks, step->bytes, step->ip, &insn))
		append(blocks, step, &insn);
	else
		set_unreadable(blocks, step);
}

bool ptd_blocks_cut(struct ptd_blocks *blocks, const struct ptd_step *block, uint64_t ip,
		    struct ptd_step *step)
{
	struct ptd_shape insn;

	start_like(step, block);
	step->bytes = block->bytes;
	while (step->size < ip - step->ip &&
	       read_shape(blocks, step->bytes, ptd_step_end(step), &insn))
		append(blocks, step, &insn);
	return ptd_step_end(step) == ip;
}

uint64_t ptd_blocks_insn_ip(const struct ptd_blocks *blocks, const struct ptd_step *block,
			    unsigned int index)
{
	uint64_t ip = block->ip;

	for (unsigned int i = 0; i < index; i++)
		ip += ptd_blocks_insn_size(blocks, block, i, ip);
	return ip;
}

// SPDX-License-Identifier: GPL-2.0
/* Resolves what -f and -X were given. */
#include "query/question.h"

#include <inttypes.h>

#include "decode/flow/insn.h"
#include "decode/flow/known_functions.h"
#include "query/filter_text.h"
#include "query/source_search.h"

/* modprobe treats '-' and '_' alike, and so do its users. */
static bool is_module(const char *module, const char *name)
{
	for (; *module && *name; module++, name++)
		if (*module != *name && !(*module == '_' && *name == '-'))
			return false;
	return !*module && (!*name || !strcmp(name, ".ko"));
}

enum found_as {
	FOUND_AS_FUNCTION = 1,
	FOUND_AS_MODULE = 2,
};

static unsigned int match_symbols(struct ptd_question *question, const char *name, uint8_t match)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	unsigned int found = 0;

	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const struct ptd_symbol *symbol = &symbols->table.items[sym];

		if (ptd_function_is_named(ptd_symbol_name(symbols, sym), name)) {
			/* An alias stands for the symbol that names its address. */
			uint32_t owner = symbol->size ? sym :
							ptd_symbols_find(symbols, symbol->addr);

			if (owner)
				question->matches[owner] |= match == PTD_MATCH_ONLY ?
								    match | PTD_MATCH_BY_NAME :
								    match;
			found |= FOUND_AS_FUNCTION;
		} else if (symbol->module_len && is_module(ptd_symbol_module(symbols, sym), name)) {
			question->matches[sym] |= match;
			found |= FOUND_AS_MODULE;
		}
	}
	return found;
}

static enum ptd_status no_such_name(const struct ptd_question *question,
				    struct ptd_nearest *nearest, struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	char shown[256];

	ptd_escape(shown, sizeof(shown), nearest->wanted, SIZE_MAX);
	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		const struct ptd_symbol *symbol = &symbols->table.items[sym];

		if (!(ptd_symbol_traits(symbols, sym) & PTD_FN_IS_PADDING))
			ptd_nearest_add(nearest, ptd_symbol_name(symbols, sym));
		if (symbol->module_len && symbol->module != symbol[-1].module)
			ptd_nearest_add(nearest, ptd_symbol_module(symbols, sym));
	}
	if (symbols->table.count <= 1)
		return ptd_fail(err, PTD_NOT_FOUND, "cannot look up '%s': the dump gave no symbols",
				shown);
	ptd_error_set(err, "no function or module is named '%s'", shown);
	ptd_nearest_tell(nearest, err);
	ptd_error_set(err, "%s. %s", err->message,
		      question->debuginfo ? "Nor is it inlined in a function that ran" :
					    "An inlined function needs --vmlinux");
	return PTD_NOT_FOUND;
}

static bool has_places(struct ptd_question *question)
{
	if (!question->places)
		question->places = ptd_places_new(question->capture, question->debuginfo);
	return question->places;
}

/* A function may have a symbol, and be inlined as well. */
static enum ptd_status match_name(struct ptd_question *question, const char *name, uint8_t match,
				  struct ptd_error *err)
{
	unsigned int found = match_symbols(question, name, match);
	struct ptd_nearest nearest = { .wanted = name };
	bool is_inlined = false;

	if (question->debuginfo && found != FOUND_AS_MODULE &&
	    !(has_places(question) && ptd_places_add_inlined(question->places, name, match)))
		return ptd_fail_memory(err);
	if (question->debuginfo && !found)
		PTD_TRY(ptd_search_inlined(question, &nearest, &is_inlined, err));
	return found || is_inlined ? PTD_OK : no_such_name(question, &nearest, err);
}

/* The start of the instruction that holds @ip, as far as the code can be read. */
static uint64_t instruction_at(const struct ptd_capture *capture, uint32_t sym, uint64_t ip)
{
	uint64_t at = sym ? capture->symbols.table.items[sym].addr : ip;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	while (at < ip) {
		uint8_t bytes[PTD_MAX_INSN_SIZE];
		size_t len = ptd_code_read(&capture->code, at, bytes, sizeof(bytes));
		struct ptd_insn insn;

		if (!len || !ptd_insn_decode(&decoder, bytes, len, &insn))
			return ip;
		if (insn.zydis.length > ip - at)
			break;
		at += insn.zydis.length;
	}
	return at;
}

static enum ptd_status add_address(struct ptd_question *question, uint64_t ip, uint8_t match,
				   struct ptd_error *err)
{
	return has_places(question) && ptd_places_add_address(question->places, ip, match) ?
		       PTD_OK :
		       ptd_fail_memory(err);
}

/* A wild branch may have led anywhere, so an address need not have a symbol. */
static enum ptd_status match_address(struct ptd_question *question, uint64_t ip, uint8_t match,
				     struct ptd_error *err)
{
	const struct ptd_capture *capture = question->capture;
	uint32_t sym = ptd_symbols_find(&capture->symbols, ip);
	uint64_t start = instruction_at(capture, sym, ip);

	if (start != ip)
		return ptd_fail(err, PTD_NOT_FOUND,
				"no instruction begins at %016" PRIx64
				"; the nearest is %016" PRIx64 ", in %s",
				ip, start, ptd_symbol_name(&capture->symbols, sym));
	if (!sym)
		ptd_warn(question->engine->host,
			 "%016" PRIx64 " is in no function; KASLR moved this kernel by %#" PRIx64,
			 ip, capture->machine.kaslr_offset);
	return add_address(question, ip, match, err);
}

/* Takes the instruction at @offset in each function that is called just @name. */
static enum ptd_status match_offset(struct ptd_question *question, const char *name,
				    uint64_t offset, uint8_t match, struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	uint64_t nearest = UINT64_MAX;

	for (uint32_t sym = 1; sym < symbols->table.count; sym++) {
		uint64_t start = symbols->table.items[sym].addr, found;
		uint32_t owner;

		if (strcmp(ptd_symbol_name(symbols, sym), name))
			continue;
		owner = ptd_symbols_find(symbols, start);
		found = PTD_MIN(offset, symbols->table.items[owner].size - 1ull);
		found = instruction_at(question->capture, owner, start + found) - start;
		if (found == offset)
			PTD_TRY(add_address(question, start + offset, match, err));
		nearest = nearest == offset ? nearest : found;
	}
	if (nearest == UINT64_MAX)
		return no_such_name(question, &(struct ptd_nearest){ .wanted = name }, err);
	if (nearest != offset)
		return ptd_fail(err, PTD_NOT_FOUND,
				"no instruction of %s begins at +%" PRIu64
				", and the nearest is +%" PRIu64
				"; offsets are decimal unless they start with 0x",
				name, offset, nearest);
	return PTD_OK;
}

static enum ptd_status match_source(struct ptd_question *question, const char *file, int line,
				    uint8_t match, struct ptd_error *err)
{
	PTD_TRY(ptd_check_source(question, file, line, err));
	return has_places(question) && ptd_places_add_source(question->places, file, line, match) ?
		       PTD_OK :
		       ptd_fail_memory(err);
}

/* These are about whole functions, and so take a line of a backtrace for its function. */
static bool shows_functions(enum ptd_view view)
{
	return view == PTD_VIEW_CALLS || view == PTD_VIEW_STATS || view == PTD_VIEW_SUMMARY;
}

static enum ptd_status match_typed(struct ptd_question *question, const char *typed, uint8_t match,
				   struct ptd_error *err)
{
	struct ptd_filter_text text;
	enum ptd_status status;

	ptd_filter_text_read(&text, typed);
	if (text.kind == PTD_FILTER_SOURCE)
		return match_source(question, text.name, (int)text.number, match, err);
	if (text.kind == PTD_FILTER_NAME ||
	    (text.is_frame && shows_functions(question->query->view)))
		return match_name(question, text.name, match, err);
	status = text.kind == PTD_FILTER_ADDRESS ?
			 match_address(question, text.number, match, err) :
			 match_offset(question, text.name, text.number, match, err);
	if (status != PTD_NOT_FOUND || !text.is_frame)
		return status;
	/* A backtrace may be of another build, or have the address after a call that never returns. */
	PTD_TRY(match_name(question, text.name, match, err));
	ptd_warn(question->engine->host, "no instruction begins there, so this takes all of %s",
		 text.name);
	return PTD_OK;
}

enum ptd_status ptd_question_match_names(struct ptd_question *question, struct ptd_error *err)
{
	const struct ptd_symbols *symbols = &question->capture->symbols;
	const struct ptd_query *query = question->query;

	if (!query->only.count && !query->except.count)
		return PTD_OK;
	question->matches = calloc(symbols->table.count, 1);
	if (!question->matches)
		return ptd_fail_memory(err);
	ptd_vec_for_each(name, &query->only)
		PTD_TRY(match_typed(question, *name, PTD_MATCH_ONLY, err));
	ptd_vec_for_each(name, &query->except)
		PTD_TRY(match_typed(question, *name, PTD_MATCH_EXCEPT, err));
	return PTD_OK;
}

unsigned int ptd_call_matches(const struct ptd_question *question, const struct ptd_frame *frame)
{
	return ptd_matches_at(question, frame->from) |
	       (question->places ? ptd_places_at_address(question->places, frame->back) : 0);
}

static unsigned int outer_matches(const struct ptd_question *question,
				  const struct ptd_outer_frame *outer)
{
	return ptd_matches_at(question, (struct ptd_place){ outer->back.ip - 1, outer->back.sym }) |
	       (question->places ? ptd_places_at_address(question->places, outer->back.ip) : 0);
}

unsigned int ptd_stack_matches(const struct ptd_question *question, const struct ptd_cpu *cpu)
{
	const struct ptd_outer_frame *outer = NULL;
	size_t outer_count = ptd_outer_frames(cpu, &outer);
	unsigned int matches = 0;

	for (size_t i = cpu->stack.frames.count; i--;) {
		const struct ptd_frame *frame = &cpu->stack.frames.items[i];

		matches |= question->matches[frame->entry.sym];
		if (frame->kind >= PTD_FRAME_INTERRUPT)
			return matches;
		matches |= ptd_call_matches(question, frame);
	}
	for (size_t i = 0; i < outer_count && !outer[i].is_interrupt && !outer[i].is_recalled; i++)
		matches |= outer_matches(question, &outer[i]);
	return matches;
}

uint32_t ptd_levels_below_match(const struct ptd_question *question, const struct ptd_cpu *cpu,
				const struct ptd_move *move)
{
	bool enters = move->kind == PTD_MOVE_CALL || move->kind == PTD_MOVE_INTERRUPT;
	const struct ptd_outer_frame *outer = NULL;
	size_t outer_count = ptd_outer_frames(cpu, &outer);
	unsigned int matches = ptd_matches_at(question, move->from);
	uint32_t levels = !enters;

	if ((enters || move->kind == PTD_MOVE_JUMP) &&
	    (ptd_matches_at(question, move->to) & PTD_MATCH_ONLY))
		return 0;
	for (size_t i = cpu->stack.frames.count; i--; levels++) {
		const struct ptd_frame *frame = &cpu->stack.frames.items[i];

		if (levels && ((matches | question->matches[frame->entry.sym]) & PTD_MATCH_ONLY))
			return levels;
		matches = ptd_call_matches(question, frame);
	}
	for (size_t i = 0; i < outer_count && !(matches & PTD_MATCH_ONLY); i++, levels++)
		matches = outer_matches(question, &outer[i]);
	return levels;
}

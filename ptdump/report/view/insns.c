// SPDX-License-Identifier: GPL-2.0
/* The insns view: one instruction a line. The values view adds what each read and wrote. */
#include "report/list/list_view.h"
#include "report/text/disassembly.h"
#include "report/text/value_words.h"
#include "report/view/views.h"

#define PLACE_COLUMNS 58
#define INSN_COLUMNS 104
#define SLOT_BITS 18
#define MAX_CACHED (1u << (SLOT_BITS - 1))

/* Disassembly is slow, and a kernel runs the same instructions over and over. */
struct cached_insn {
	uint64_t ip;
	uint8_t len;
	char text[151];
};

/* They are kept in the order in which they first ran, so only as much memory is touched as is needed. */
struct insns {
	struct ptd_disassembler disassembler;
	uint32_t count, last;
	uint32_t slots[1u << SLOT_BITS]; /* a number in `cached`, from 1 */
	struct cached_insn cached[MAX_CACHED + 1];
};

static uint32_t *find_slot(struct insns *insns, uint64_t ip)
{
	size_t i = ip * 0x9e3779b97f4a7c15ull >> (64 - SLOT_BITS);

	while (insns->slots[i] && insns->cached[insns->slots[i]].ip != ip)
		i = (i + 1) % PTD_ARRAY_SIZE(insns->slots);
	return &insns->slots[i];
}

static inline const struct cached_insn *find_cached(struct insns *insns, uint64_t ip)
{
	bool is_next = insns->last < insns->count && insns->cached[insns->last + 1].ip == ip;

	insns->last = is_next ? insns->last + 1 : *find_slot(insns, ip);
	return insns->last ? &insns->cached[insns->last] : NULL;
}

static void keep(struct insns *insns, uint64_t ip, const struct ptd_out *line)
{
	struct cached_insn *kept;

	if (!line->text.count || line->text.count > sizeof(kept->text))
		return;
	if (insns->count == MAX_CACHED) {
		memset(insns->slots, 0, sizeof(insns->slots));
		insns->count = 0;
	}
	kept = &insns->cached[++insns->count];
	*kept = (struct cached_insn){ .ip = ip, .len = line->text.count };
	memcpy(kept->text, line->text.items, kept->len);
	*find_slot(insns, ip) = insns->count;
}

static void pad(struct ptd_out *line, size_t columns)
{
	ptd_out_printf(line, " %*s", (int)(columns - PTD_MIN(columns, line->text.count + 1)), "");
}

/* Writes the address, symbol and disassembly into an empty @line. */
static void make_line(const struct ptd_output *output, const struct ptd_entry *entry,
		      struct ptd_out *line)
{
	const struct ptd_capture *capture = output->question->capture;
	struct ptd_place place = { entry->insn.ip, entry->insn.block->sym };
	struct insns *insns = ptd_output_cache(output);

	ptd_out_printf(line, "%016llx %s", (unsigned long long)place.ip, place.sym ? "" : "?");
	if (place.sym)
		ptd_out_full_place(line, capture, place);
	pad(line, PLACE_COLUMNS);
	ptd_disassemble(line, &insns->disassembler, capture, place.ip, entry->insn.block->bytes);
	pad(line, INSN_COLUMNS);
}

static void write_new_insn(const struct ptd_output *output, const struct ptd_entry *entry)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out line = { 0 };

	make_line(output, entry, &line);
	output->out->error = output->out->error ?: line.error;
	if (!entry->insn.block->bytes)
		keep(ptd_output_cache(output), entry->insn.ip, &line);
	ptd_out_write(output->out, line.text.items, line.text.count);
}

/* Here the time and position close the line, since the address must open it. */
static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	bool is_insn = entry->kind == PTD_ENTRY_INSN;
	const struct cached_insn *cached = is_insn && !entry->insn.block->bytes ?
						   find_cached(ptd_output_cache(output),
							       entry->insn.ip) :
						   NULL;
	char *at;

	if (!is_insn) {
		ptd_out_flow_event(output, entry);
		ptd_out_puts(output->out, " ");
	} else if (!cached) {
		write_new_insn(output, entry);
	}
	at = ptd_out_begin(output->out, sizeof(*cached) + sizeof(struct ptd_stamp) + PTD_POS_SIZE);
	if (!at)
		return;
	if (cached) {
		memcpy(at, cached->text, sizeof(cached->text));
		at += cached->len;
	}
	at = ptd_put_bare_stamp(at, ptd_output_stamp(output), output->question->capture,
				output->ring, entry->when.since, entry->pos);
	ptd_out_end(output->out, at);
	if (output->question->query->view == PTD_VIEW_VALUES && entry->kind != PTD_ENTRY_GAP)
		ptd_out_effects(output->out, output->question, output->ring, entry->pos,
				is_insn ? entry->insn.ip : entry->branch.from.ip);
	ptd_out_source_line(output->out, output->question, is_insn ? entry->insn.ip : 0);
}

enum ptd_status ptd_view_insns(const struct ptd_question *question, struct ptd_out *out,
			       struct ptd_error *err)
{
	static const struct ptd_list_view view = {
		.source = &ptd_insn_entries,
		.write = write_entry,
		.default_count = 100,
		.cache_size = sizeof(struct insns),
	};

	return ptd_list_view_show(&view, question, out, err);
}

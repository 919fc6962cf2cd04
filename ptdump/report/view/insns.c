// SPDX-License-Identifier: GPL-2.0
/* The insns view: one instruction a line. The values view adds what each read and wrote. */
#include "report/list/list_view.h"
#include "report/text/disassembly.h"
#include "report/text/value_words.h"
#include "report/view/views.h"

#define PLACE_COLUMNS 58
#define INSN_COLUMNS 104
#define CACHE_BITS 14

/* Disassembly is slow, and a kernel runs the same instructions over and over. */
struct cached_insn {
	uint64_t ip;
	uint8_t len;
	char text[151];
};

struct insns {
	struct ptd_disassembler disassembler;
	struct cached_insn cache[1u << CACHE_BITS];
};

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

static void write_new_insn(const struct ptd_output *output, const struct ptd_entry *entry,
			   struct cached_insn *slot)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out line = { 0 };

	make_line(output, entry, &line);
	output->out->error = output->out->error ?: line.error;
	if (!entry->insn.block->bytes && line.text.count && line.text.count <= sizeof(slot->text)) {
		*slot = (struct cached_insn){ .ip = entry->insn.ip, .len = line.text.count };
		memcpy(slot->text, line.text.items, slot->len);
	}
	ptd_out_write(output->out, line.text.items, line.text.count);
}

static void write_insn(const struct ptd_output *output, const struct ptd_entry *entry)
{
	struct insns *insns = ptd_output_cache(output);
	uint64_t ip = entry->insn.ip;
	struct cached_insn *slot =
		&insns->cache[(ip ^ ip >> CACHE_BITS) & ((1u << CACHE_BITS) - 1)];

	if (ptd_likely(slot->len && slot->ip == ip && !entry->insn.block->bytes))
		ptd_out_write(output->out, slot->text, slot->len);
	else
		write_new_insn(output, entry, slot);
}

/* Here the time and position close the line, since the address must open it. */
static void write_entry(const struct ptd_output *output, const struct ptd_entry *entry)
{
	bool is_insn = entry->kind == PTD_ENTRY_INSN;
	char *at;

	if (is_insn) {
		write_insn(output, entry);
	} else {
		ptd_out_flow_event(output, entry);
		ptd_out_puts(output->out, " ");
	}
	at = ptd_begin_line(output, entry, 0);
	if (!at)
		return;
	while (at[-1] == ' ')
		at--;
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

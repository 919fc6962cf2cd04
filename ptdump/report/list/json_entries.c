// SPDX-License-Identifier: GPL-2.0
/*
 * jansson would take ten times as long as decoding does. So in the entries that come by the million,
 * the keys are put by hand, and what needs escaping is made by jansson once and then kept.
 */
#include "report/list/json_entries.h"

#include "report/json/data.h"
#include "report/json/stacks.h"
#include "report/text/disassembly.h"
#include "report/text/packet_line.h"

#define CACHE_BITS 16
#define USUAL_BYTES 112
#define HEAD_SIZE (PTD_TIME_SIZE + PTD_POS_SIZE + 64)

struct kept_json {
	uint64_t ip;
	uint32_t sym;
	uint8_t len;
	char text[243];
};

struct json_scratch {
	/* An entry's keys up to the count of its position. */
	char head[HEAD_SIZE];
	size_t head_len;
	const struct ptd_ring *ring;
	uint64_t tsc, psb;

	struct ptd_disassembler disassembler;
	struct ptd_symbol_cache symbols;
	struct kept_json places[1u << CACHE_BITS], insns[1u << CACHE_BITS], gaps[PTD_GAP_KINDS];
};

const size_t ptd_json_scratch_size = sizeof(struct json_scratch);

static void make_head(struct json_scratch *scratch, const struct ptd_output *output, uint64_t psb,
		      uint64_t tsc)
{
	const struct ptd_capture *capture = output->question->capture;
	char *at = ptd_put_str(scratch->head, "\",\"cpu\":");

	at = output->ring->cpu < 0 ? ptd_put_str(at, "null") : ptd_put_dec(at, output->ring->cpu);
	at = ptd_put_str(at, ",\"time\":");
	if (ptd_has_time(capture, tsc))
		at = ptd_put_str(ptd_put_time(ptd_put_str(at, "\""), capture, tsc), "\"");
	else
		at = ptd_put_str(at, "null");
	at = ptd_put_pos(ptd_put_str(at, ",\"position\":\""), output->ring,
			 (struct ptd_pos){ psb, 0 });
	scratch->head_len = at - strlen("0") - scratch->head;
	scratch->ring = output->ring;
	scratch->tsc = tsc;
	scratch->psb = psb;
}

/* Opens the object, and returns room for 128 more bytes. NULL after a failure. */
static inline char *begin(const struct ptd_output *output, struct ptd_pos pos, uint64_t tsc,
			  const char *kind)
{
	struct json_scratch *scratch = output->scratch;
	char *at = ptd_out_begin(output->out, HEAD_SIZE + 256);

	if (!at)
		return NULL;
	if (ptd_unlikely(scratch->tsc != tsc || scratch->psb != pos.psb ||
			 scratch->ring != output->ring))
		make_head(scratch, output, pos.psb, tsc);
	at = ptd_put(ptd_put_str(ptd_put_str(at, "{\"kind\":\""), kind), scratch->head,
		     scratch->head_len);
	return ptd_put_str(ptd_put_dec(at, pos.key / 2), "\"");
}

static void write_keys(struct ptd_out *out, json_t *keys)
{
	if (!keys || json_object_size(keys))
		ptd_out_puts(out, ",");
	ptd_json_write(out, keys, JSON_EMBED);
}

/* @ip is that of the source line, or 0. */
static inline void finish(const struct ptd_output *output, uint64_t ip)
{
	if (output->question->query->source_lines)
		write_keys(output->out, ptd_json_source_line(output->question, ip));
	ptd_out_puts(output->out, "}\n");
}

static void write_rare(const struct ptd_output *output, const struct ptd_entry *entry,
		       const char *kind, json_t *keys)
{
	char *at = begin(output, entry->pos, entry->when.since, kind);

	if (at)
		ptd_out_end(output->out, at);
	write_keys(output->out, keys);
	ptd_out_puts(output->out, "}\n");
}

static inline struct kept_json *slot_of(struct kept_json *cache, uint64_t ip)
{
	return &cache[ip * 0x9e3779b97f4a7c15ull >> (64 - CACHE_BITS)];
}

static inline bool write_kept(struct ptd_out *out, const struct kept_json *slot,
			      struct ptd_place place)
{
	char *at;

	if (ptd_unlikely(slot->ip != place.ip || slot->sym != place.sym || !slot->len))
		return false;
	at = ptd_out_begin(out, sizeof(slot->text));
	if (!at)
		return true;
	/* A copy of a fixed size is much the quicker. */
	memcpy(at, slot->text, USUAL_BYTES);
	if (ptd_unlikely(slot->len > USUAL_BYTES))
		memcpy(at, slot->text, sizeof(slot->text));
	ptd_out_end(out, at + slot->len);
	return true;
}

/* @slot may be NULL. */
static void write_and_keep(struct ptd_out *out, struct kept_json *slot, struct ptd_place place,
			   json_t *value, size_t flags)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	ptd_json_write(&text, value, flags);
	out->error = out->error ?: text.error;
	if (text.error)
		return;
	if (slot && text.text.count <= sizeof(slot->text)) {
		*slot = (struct kept_json){ place.ip, place.sym, .len = text.text.count };
		memcpy(slot->text, text.text.items, slot->len);
	}
	ptd_out_write(out, text.text.items, text.text.count);
}

static inline void write_place(const struct ptd_output *output, struct ptd_place place)
{
	struct kept_json *slot = slot_of(((struct json_scratch *)output->scratch)->places,
					 place.ip);

	if (!write_kept(output->out, slot, place))
		write_and_keep(output->out, slot, place,
			       ptd_json_place(output->question->capture, place), 0);
}

/* Goes on from @at. @to is NULL if it is not known. */
static inline void write_ends(const struct ptd_output *output, char *at, struct ptd_place from,
			      const struct ptd_place *to)
{
	ptd_out_end(output->out, ptd_put_str(at, ",\"from\":"));
	write_place(output, from);
	at = ptd_out_begin(output->out, 16);
	if (!at)
		return;
	at = ptd_put_str(at, ",\"to\":");
	ptd_out_end(output->out, to ? at : ptd_put_str(at, "null"));
	if (to)
		write_place(output, *to);
}

static json_t *place_if_any(const struct ptd_capture *capture, struct ptd_place place)
{
	return place.ip ? ptd_json_place(capture, place) : json_null();
}

static json_t *gap_json(const struct ptd_capture *capture, enum ptd_gap gap, struct ptd_place at,
			union ptd_gap_detail detail)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	ptd_out_gap(&text, capture, gap, (struct ptd_place){ 0 }, detail);
	return json_pack("{ss sb so so}", "gap", ptd_gaps[gap].name, "is_note",
			 ptd_gaps[gap].is_note, "text", ptd_json_text(&text), "at",
			 place_if_any(capture, at));
}

static const char *kind_of_line(const struct ptd_call_line *line)
{
	static const char *const folds[] = { [PTD_FOLD_LOOP] = "loop",
					     [PTD_FOLD_RECURSION] = "recursion",
					     [PTD_FOLD_DEEPER] = "deeper" };
	static const char *const moves[] = {
		[PTD_MOVE_JUMP] = "jump",
		[PTD_MOVE_STRAY] = "stray-return",
		[PTD_MOVE_INTERRUPT] = "interrupt",
		[PTD_MOVE_ABORT] = "abort",
		[PTD_MOVE_GAP] = "gap",
		[PTD_MOVE_ENTER] = "enter",
		[PTD_MOVE_RESUME] = "resume",
		[PTD_MOVE_SWITCH] = "switch",
	};

	if (line->fold)
		return folds[line->fold];
	return line->move.kind == PTD_MOVE_INTERRUPT && line->move.is_exception ?
		       "exception" :
		       moves[line->move.kind];
}

static void write_gap_line(const struct ptd_output *output, const struct ptd_move *move)
{
	struct json_scratch *scratch = output->scratch;
	struct kept_json *slot = move->detail.lasted ? NULL : &scratch->gaps[move->gap];

	ptd_out_puts(output->out, ",");
	if (!slot || !write_kept(output->out, slot, move->from))
		write_and_keep(
			output->out, slot, move->from,
			gap_json(output->question->capture, move->gap, move->from, move->detail),
			JSON_EMBED);
}

static void write_event(const struct ptd_output *output, const struct ptd_move *move)
{
	const struct ptd_capture *capture = output->question->capture;

	switch (move->kind) {
	case PTD_MOVE_STRAY:
		write_keys(
			output->out,
			json_pack("{so so so ss? si}", "from", ptd_json_place(capture, move->from),
				  "to", ptd_json_place(capture, move->to), "expected",
				  place_if_any(capture, move->expected), "through",
				  move->via ? ptd_symbol_name(&capture->symbols, move->via) : NULL,
				  "skipped_frames", (int)move->skipped));
		break;
	case PTD_MOVE_GAP:
		write_gap_line(output, move);
		break;
	case PTD_MOVE_SWITCH:
		write_keys(output->out, json_pack("{so}", "task", ptd_json_task(move->task)));
		break;
	default:
		ptd_out_puts(output->out, ",\"to\":");
		write_place(output, move->to);
		ptd_out_puts(output->out,
			     move->restarts ? ",\"restarts\":true" : ",\"restarts\":false");
	}
}

static inline void write_call(const struct ptd_output *output, const struct ptd_call_line *line)
{
	const struct ptd_move *move = &line->move;
	char *at = move->kind == PTD_MOVE_CALL && !line->fold ?
			   begin(output, move->pos, move->when.since, "call") :
			   begin(output, move->pos, move->when.since, kind_of_line(line));

	if (!at)
		return;
	at = ptd_put_dec(ptd_put_str(at, ",\"level\":"), ptd_call_line_level(line));
	at = ptd_put_dec(ptd_put_str(at, ",\"instructions\":"), line->insns);
	if (ptd_unlikely(line->fold == PTD_FOLD_DEEPER || ptd_call_line_is_event(line))) {
		ptd_out_end(output->out, at);
		if (!line->fold)
			write_event(output, move);
		ptd_out_puts(output->out, "}\n");
		return;
	}
	if (line->fold) {
		at = ptd_put_dec(ptd_put_str(at, ",\"times\":"), line->turns);
		at = ptd_put_dec(ptd_put_str(at, ",\"lines_above\":"), line->body);
	}
	write_ends(output, at, move->from, &move->to);
	if (output->question->query->arguments && !line->fold && move->kind <= PTD_MOVE_JUMP)
		write_keys(output->out,
			   ptd_json_arguments(output->question, output->ring, move->pos,
					      move->to.sym, ptd_move_call_ip(move)));
	finish(output, move->from.ip);
}

void ptd_json_write_calls(const struct ptd_output *output, const struct ptd_call_line *const *lines,
			  size_t count)
{
	for (size_t i = 0; i < count; i++)
		write_call(output, lines[i]);
}

static inline void write_effects(const struct ptd_output *output, const struct ptd_entry *entry,
				 uint64_t ip)
{
	if (output->question->query->view == PTD_VIEW_VALUES)
		ptd_json_write_effects(output->out, output->question, output->ring, entry->pos, ip);
}

static void write_branch(const struct ptd_output *output, const struct ptd_entry *entry)
{
	char *at = begin(output, entry->pos, entry->when.since,
			 entry->branch.is_exception ? "exception" :
						      ptd_branch_name(entry->branch.kind));

	if (!at)
		return;
	write_ends(output, at, entry->branch.from, entry->branch.has_to ? &entry->branch.to : NULL);
	write_effects(output, entry, entry->branch.from.ip);
	finish(output, entry->branch.from.ip);
}

static void write_insn(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_capture *capture = output->question->capture;
	struct json_scratch *scratch = output->scratch;
	struct ptd_place place = { entry->insn.ip, entry->insn.block->sym };
	const uint8_t *bytes = entry->insn.block->bytes;
	struct kept_json *slot = bytes ? NULL : slot_of(scratch->insns, place.ip);
	char *at = begin(output, entry->pos, entry->when.since, "instruction");

	if (!at)
		return;
	ptd_out_end(output->out, ptd_put_str(at, ","));
	if (!slot || !write_kept(output->out, slot, place)) {
		PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

		ptd_disassemble(&text, &scratch->disassembler, capture, place.ip, bytes);
		write_and_keep(output->out, slot, place,
			       ptd_json_join(ptd_json_place(capture, place),
					     json_pack("{so}", "text", ptd_json_text(&text))),
			       JSON_EMBED);
	}
	write_effects(output, entry, place.ip);
	finish(output, place.ip);
}

static json_t *line_json(const struct ptd_question *question, struct ptd_place place)
{
	struct ptd_source_frames frames;
	json_t *list = json_array();
	char text[PTD_SOURCE_TEXT_SIZE];
	bool has_text;

	ptd_frames_at(question->debuginfo, question->capture, place, true, &frames);
	ptd_vec_for_each(frame, &frames)
		ptd_json_append(&list,
				json_pack("{ss ss? so}", "function", frame->function, "file",
					  frame->file ? frame->file->name : NULL, "line",
					  frame->file ? json_integer(frame->line) : json_null()));
	has_text = frames.count &&
		   ptd_debuginfo_text(question->debuginfo, frames.items, text, sizeof(text));
	return ptd_json_join(ptd_json_place(question->capture, place),
			     json_pack("{so ss?}", "frames", list, "text", has_text ? text : NULL));
}

static json_t *arrival_json(const struct ptd_question *question, const struct ptd_entry *entry)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_move *move = entry->arrival.move;

	return ptd_json_join(
		json_pack("{so sb so}", "at",
			  ptd_json_place(capture, entry->arrival.faults ? move->from : move->to),
			  "faults", entry->arrival.faults, "jumped_from",
			  move->kind == PTD_MOVE_JUMP ? ptd_json_place(capture, move->from) :
							json_null()),
		ptd_json_backtrace(question, entry->arrival.trace, UINT64_MAX));
}

static json_t *offset_json(const struct ptd_ring *ring, uint64_t offset)
{
	return json_pack("{so ss so}", "cpu", ptd_json_cpu(ring), "ring", ring->name, "offset",
			 ptd_json_hex(offset));
}

/* Its name and its text are the two parts of its line, which never change. */
static json_t *packet_json(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_capture *capture = output->question->capture;
	const struct ptd_packet *packet = entry->packet.read;
	PTD_AUTO(ptd_out_fini) struct ptd_out line = { 0 };
	struct json_scratch *scratch = output->scratch;
	bool has_ip = packet->pt.type >= ppt_fup && packet->pt.type <= ppt_tip_pgd &&
		      packet->pt.payload.ip.ipc != pt_ipc_suppressed;
	struct ptd_place at = { has_ip ? packet->ip : 0, 0 };
	const char *name, *rest;

	ptd_packet_write(&line, packet, &capture->symbols,
			 entry->packet.is_of_guest ? NULL : &scratch->symbols);
	name = strchr(ptd_out_take(&line), '\t');
	if (!name++)
		return NULL;
	rest = name + strcspn(name, " \t\n");
	at.sym = entry->packet.is_of_guest ? 0 : ptd_symbols_find(&capture->symbols, at.ip);
	return ptd_json_join(offset_json(output->ring, packet->offset),
			     json_pack("{ss% ss% so}", "packet", name, (size_t)(rest - name),
				       "text", rest + 1, strcspn(rest + 1, "\n"), "at",
				       has_ip ? ptd_json_place(capture, at) : json_null()));
}

static json_t *skipped_json(const struct ptd_ring *ring, const struct ptd_entry *entry)
{
	return ptd_json_join(offset_json(ring, entry->skipped.offset),
			     json_pack("{sI ss ss?}", "bytes", (json_int_t)entry->skipped.size,
				       "gap", ptd_gaps[entry->skipped.cause].name, "packet",
				       entry->skipped.name));
}

void ptd_json_write_listed(const struct ptd_output *output, const struct ptd_entry *entry)
{
	const struct ptd_question *question = output->question;

	switch (entry->kind) {
	case PTD_ENTRY_CALL:
		ptd_json_write_calls(output, &entry->call, 1);
		break;
	case PTD_ENTRY_INSN:
		write_insn(output, entry);
		break;
	case PTD_ENTRY_BRANCH:
		write_branch(output, entry);
		break;
	case PTD_ENTRY_GAP:
		write_rare(output, entry, "gap",
			   gap_json(question->capture, entry->gap.cause, entry->gap.at,
				    entry->gap.detail));
		break;
	case PTD_ENTRY_LINE:
		write_rare(output, entry, "line",
			   line_json(question,
				     (struct ptd_place){ entry->insn.ip, entry->insn.block->sym }));
		break;
	case PTD_ENTRY_ARRIVAL:
		write_rare(output, entry, "arrival", arrival_json(question, entry));
		break;
	case PTD_ENTRY_PACKET:
		ptd_json_write_entry(output->out, "packet", packet_json(output, entry));
		break;
	case PTD_ENTRY_SKIPPED:
		ptd_json_write_entry(output->out, "skipped", skipped_json(output->ring, entry));
		break;
	}
}

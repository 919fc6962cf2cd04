// SPDX-License-Identifier: GPL-2.0
/* How every view writes a value. */
#include "report/text/value_words.h"

#include <inttypes.h>

#define VALUE_SIZE 32

void ptd_out_value(struct ptd_out *out, const struct ptd_question *question, struct ptd_value value,
		   unsigned int size)
{
	char *at = ptd_out_begin(out, VALUE_SIZE);

	if (!at)
		return;
	if (!ptd_value_is_known(ptd_shown_value(question, value), size)) {
		ptd_out_end(out, ptd_put_str(at, "?"));
		return;
	}
	if (!ptd_value_is_proved(value, size))
		*at++ = '~';
	ptd_out_end(out, ptd_put_hex(at, value.bits & ptd_width_mask(size)));
}

/* The least of 1, 2, 4 and 8 that holds so many bytes. */
static unsigned int round_size(unsigned int size)
{
	return size > 4 ? PTD_WORD : size == 3 ? 4 : size;
}

static void write_register(struct ptd_out *out, const struct ptd_question *question,
			   unsigned int reg, unsigned int size, struct ptd_value value)
{
	ptd_out_puts(out, ptd_register_name(reg, round_size(size)));
	ptd_out_puts(out, "=");
	ptd_out_value(out, question, value, round_size(size));
}

static void write_address(struct ptd_out *out, const struct ptd_question *question,
			  struct ptd_value address)
{
	ptd_out_puts(out, "[");
	ptd_out_value(out, question, address, PTD_WORD);
}

void ptd_out_holding(struct ptd_out *out, const struct ptd_question *question,
		     const struct ptd_holding *holding)
{
	if (!ptd_is_memory(holding)) {
		write_register(out, question, holding->reg, holding->size, holding->value);
		return;
	}
	write_address(out, question, holding->address);
	ptd_out_puts(out, "]=");
	ptd_out_value(out, question, holding->value, holding->size);
	ptd_out_puts(out, holding->is_doubtful ? PTD_DOUBTFUL_TEXT : "");
}

void ptd_out_access(struct ptd_out *out, const struct ptd_question *question,
		    const struct ptd_access *access)
{
	write_address(out, question, ptd_access_address(access));
	if (access->kind > PTD_ACCESS_STORE && access->length != PTD_UNKNOWN_LENGTH &&
	    (access->is_length_proved || !question->query->only_proved))
		ptd_out_printf(out, "/%s%" PRIu32, access->is_length_proved ? "" : "~",
			       access->length);
	else if (access->kind > PTD_ACCESS_STORE)
		ptd_out_puts(out, "/?");
	ptd_out_puts(out, "]=");
	if (access->kind == PTD_ACCESS_COPY)
		write_address(out, question, access->value);
	else
		ptd_out_value(out, question, access->value, access->size ?: PTD_WORD);
	ptd_out_puts(out, access->kind == PTD_ACCESS_COPY ? "]" :
			  access->kind == PTD_ACCESS_FILL ? "..." :
							    "");
}

static void write_accesses(struct ptd_out *out, const struct ptd_question *question,
			   struct ptd_sight sight, bool writes)
{
	ptd_for_each_access(access, sight.window, sight.record) {
		if (writes ? !ptd_access_writes(access) : access->kind != PTD_ACCESS_LOAD)
			continue;
		ptd_out_puts(out, " ");
		ptd_out_access(out, question, access);
	}
}

/* An instruction that was interrupted has only what it was about to read. */
void ptd_out_effects(struct ptd_out *out, const struct ptd_question *question,
		     const struct ptd_ring *ring, struct ptd_pos pos, uint64_t ip)
{
	struct ptd_register_values registers;
	const struct ptd_opcode *opcode;
	struct ptd_point point;
	struct ptd_sight sight;
	bool writes;

	if (!ptd_point_at(question->values, ring, pos, ip, &point) ||
	    !ptd_point_look(question->values, point, &sight))
		return;
	opcode = sight.record->opcode;
	writes = opcode->writes;
	ptd_registers_before(sight.window, sight.record, &registers);
	ptd_for_each_access(access, sight.window, sight.record)
		writes |= ptd_access_writes(access);
	for (unsigned int left = opcode->reads; left; left &= left - 1) {
		unsigned int reg = __builtin_ctz(left);

		ptd_out_puts(out, " ");
		write_register(out, question, reg, opcode->read_sizes[reg], registers.of[reg]);
	}
	if (sight.record->kind != PTD_RECORD_INSN)
		return;
	write_accesses(out, question, sight, false);
	ptd_out_puts(out, writes ? " ->" : "");
	ptd_record_apply(sight.window, sight.record, &registers);
	for (unsigned int left = opcode->writes; left; left &= left - 1) {
		unsigned int reg = __builtin_ctz(left);
		const struct ptd_operand *first = &opcode->operands[0];
		bool is_part = first->kind == PTD_OPERAND_REGISTER && first->reg == reg &&
			       first->size < 4;

		ptd_out_puts(out, " ");
		write_register(out, question, reg,
			       is_part ? first->size + first->is_high : PTD_WORD,
			       registers.of[reg]);
	}
	write_accesses(out, question, sight, true);
}

void ptd_out_arguments(struct ptd_out *out, const struct ptd_question *question,
		       const struct ptd_ring *ring, struct ptd_pos pos, uint32_t function,
		       uint64_t call_ip)
{
	struct ptd_arguments arguments;

	ptd_arguments_read(&arguments, question, ring, pos, function, call_ip);
	for (size_t i = 0; i < arguments.count; i++) {
		ptd_out_printf(out, "%s%s=", i ? ", " : " (", arguments.items[i].name);
		ptd_out_value(out, question, arguments.items[i].value, arguments.items[i].size);
	}
	ptd_out_puts(out, arguments.count ? ")" : "");
	if (arguments.result.size) {
		ptd_out_printf(out, " returns %s=", arguments.result.name);
		ptd_out_value(out, question, arguments.result.value, arguments.result.size);
	}
}

const char *ptd_trail_start_text(const struct ptd_trail *trail)
{
	static const char *const texts[PTD_TRAIL_STARTS] = {
		[PTD_START_ASKED] = "asked about",
		[PTD_START_ADDRESS] = "used for the address that faulted",
		[PTD_START_TARGET] = "the target of the branch",
		[PTD_START_DIVISOR] = "the divisor",
		[PTD_START_TESTED] = "tested for the last branch before the crash",
	};

	return texts[trail->start];
}

static void write_search(struct ptd_out *out, const struct ptd_trail *trail)
{
	ptd_out_printf(
		out, "No store to there is seen in the %" PRIu64 " instructions that were searched",
		trail->insns_searched);
	if (trail->unplaced_stores)
		ptd_out_printf(out, ", but %" PRIu64 " stores in them have no known address",
			       trail->unplaced_stores);
	ptd_out_puts(out, ".");
}

void ptd_out_trail_end(struct ptd_out *out, const struct ptd_trail *trail)
{
	static const char *const texts[PTD_TRAIL_ENDS] = {
		[PTD_TRAIL_CONSTANT] = "That is a constant.",
		[PTD_TRAIL_MADE] = "That instruction has no input that can be followed.",
		[PTD_TRAIL_FROM_USER] = "The register had it when the CPU came from user mode.",
		[PTD_TRAIL_GAP] =
			"Before that the trace has a gap, over which nothing is followed.",
		[PTD_TRAIL_OLDER] = "The register had it for as far back as was searched.",
		[PTD_TRAIL_NO_ADDRESS] =
			"That address is not known, so neither is the store before.",
		[PTD_TRAIL_DIFFERS] =
			"That is not what was read, so something that is not seen wrote there since.",
		[PTD_TRAIL_UNPROVED] =
			"Which store wrote that cannot be proved; without -P it is assumed.",
	};

	if (trail->end == PTD_TRAIL_NO_STORE)
		write_search(out, trail);
	else
		ptd_out_puts(out, texts[trail->end] ?: "");
	if (trail->lacks_page)
		ptd_out_puts(out, " The dump lacks that page.");
}

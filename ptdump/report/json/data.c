// SPDX-License-Identifier: GPL-2.0
/* The JSON forms of data values. Each object lists under `assumed` which of its keys are. */
#include "report/json/data.h"

#include "query/value/origin.h"
#include "report/text/disassembly.h"
#include "report/text/value_words.h"

/* Both lists of registers, or one access. */
#define PART_SIZE 768

static bool is_shown(const struct ptd_question *question, struct ptd_value value, unsigned int size)
{
	return ptd_value_is_known(ptd_shown_value(question, value), size);
}

/* Adds @key to @object, and to its `assumed` if it is. */
static json_t *add_value(json_t *object, const struct ptd_question *question, const char *key,
			 struct ptd_value value, unsigned int size)
{
	bool is_known = is_shown(question, value, size);

	if (is_known && !ptd_value_is_proved(value, size) &&
	    json_array_append_new(json_object_get(object, "assumed"), json_string(key))) {
		json_decref(object);
		return NULL;
	}
	return ptd_json_join(
		object, json_pack("{so}", key,
				  ptd_json_hex_if(is_known, value.bits & ptd_width_mask(size))));
}

json_t *ptd_json_access(const struct ptd_question *question, const struct ptd_access *access)
{
	static const char *const kinds[] = { [PTD_ACCESS_LOAD] = "load",
					     [PTD_ACCESS_STORE] = "store",
					     [PTD_ACCESS_FILL] = "fill",
					     [PTD_ACCESS_COPY] = "copy",
					     [PTD_ACCESS_SPOIL] = "other" };
	bool has_size = access->length != PTD_UNKNOWN_LENGTH &&
			(access->is_length_proved || !question->query->only_proved);
	json_t *object =
		json_pack("{ss so so}", "access", kinds[access->kind], "size",
			  has_size ? json_integer(access->length) : json_null(), "assumed",
			  json_pack(has_size && !access->is_length_proved ? "[s]" : "[]", "size"));

	object = add_value(object, question, "address", ptd_access_address(access), PTD_WORD);
	return add_value(object, question, access->kind == PTD_ACCESS_COPY ? "source" : "value",
			 access->value, access->size ?: PTD_WORD);
}

static json_t *argument_json(const struct ptd_question *question,
			     const struct ptd_argument *argument)
{
	return add_value(json_pack("{ss? ss si s[]}", "name",
				   argument->is_declared ? argument->name : NULL, "register",
				   ptd_register_name(argument->reg, PTD_WORD), "size",
				   argument->size, "assumed"),
			 question, "value", argument->value, argument->size);
}

json_t *ptd_json_arguments(const struct ptd_question *question, const struct ptd_ring *ring,
			   struct ptd_pos pos, uint32_t function, uint64_t call_ip)
{
	struct ptd_arguments arguments = { 0 };
	json_t *list = json_array();

	if (ring)
		ptd_arguments_read(&arguments, question, ring, pos, function, call_ip);
	for (size_t i = 0; i < arguments.count; i++)
		ptd_json_append(&list, argument_json(question, &arguments.items[i]));
	return json_pack("{so so}", "arguments", list, "returns",
			 arguments.result.size ? argument_json(question, &arguments.result) :
						 json_null());
}

static json_t *holding_json(const struct ptd_question *question, const struct ptd_holding *holding)
{
	json_t *object;

	if (!holding->size)
		return json_null();
	object = json_pack("{sb ss? si s[]}", "doubtful", holding->is_doubtful, "register",
			   ptd_is_memory(holding) ? NULL :
						    ptd_register_name(holding->reg, PTD_WORD),
			   "size", holding->size, "assumed");
	object = add_value(object, question, "address", holding->address, PTD_WORD);
	return add_value(object, question, "value", holding->value, holding->size);
}

json_t *ptd_json_trail_step(const struct ptd_question *question, const struct ptd_trail_step *step)
{
	const struct ptd_capture *capture = question->capture;
	const struct ptd_ring *ring = ptd_step_ring(capture, step);
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };

	ptd_disassemble(&text, &(struct ptd_disassembler){ 0 }, capture, step->ip, NULL);
	return ptd_json_join(
		json_pack("{so so so so so so so}", "cpu", ptd_json_cpu(ring), "time",
			  ptd_json_time(capture, step->tsc), "position",
			  ptd_json_position(ring, (struct ptd_pos){ step->psb, step->key }), "at",
			  ptd_json_address(capture, step->ip), "text", ptd_json_text(&text), "read",
			  holding_json(question, &step->read), "wrote",
			  holding_json(question, &step->wrote)),
		ptd_json_source_line(question, step->ip));
}

json_t *ptd_json_trail(const struct ptd_question *question, const struct ptd_trail *trail)
{
	static const char *const starts[PTD_TRAIL_STARTS] = { "asked", "address", "target",
							      "divisor", "tested" };
	static const char *const ends[PTD_TRAIL_ENDS] = { NULL,	     "more",	 "constant",
							  "made",    "user",	 "gap",
							  "older",   "no-store", "no-address",
							  "differs", "unproved" };

	return json_pack("{so ss ss sb sI sI si}", "value", holding_json(question, &trail->first),
			 "use", starts[trail->start], "end", ends[trail->end], "page_missing",
			 trail->lacks_page, "instructions_searched",
			 (json_int_t)trail->insns_searched, "unknown_address_stores",
			 (json_int_t)trail->unplaced_stores, "cpus_not_searched",
			 (int)trail->rings_unsearched);
}

/* The rest is put by hand, as it comes by the million. */
static char *put_name(char *at, const char *name)
{
	if (at[-1] != '{' && at[-1] != '[')
		*at++ = ',';
	return ptd_put_str(ptd_put_str(ptd_put_str(at, "\""), name), "\"");
}

static char *put_value(char *at, const struct ptd_question *question, const char *key,
		       struct ptd_value value, unsigned int size)
{
	at = put_name(at, key);
	if (!is_shown(question, value, size))
		return ptd_put_str(at, ":null");
	return ptd_put_str(ptd_put_hex(ptd_put_str(at, ":\"0x"), value.bits & ptd_width_mask(size)),
			   "\"");
}

static char *put_if_assumed(char *at, const struct ptd_question *question, const char *key,
			    struct ptd_value value, unsigned int size)
{
	return is_shown(question, value, size) && !ptd_value_is_proved(value, size) ?
		       put_name(at, key) :
		       at;
}

static void write_registers(struct ptd_out *out, const struct ptd_question *question,
			    const char *key, const char *assumed_key,
			    const struct ptd_register_values *registers, unsigned int which)
{
	char *at = ptd_out_begin(out, PART_SIZE);

	if (!at)
		return;
	at = ptd_put_str(ptd_put_str(ptd_put_str(at, ",\""), key), "\":{");
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		if ((which >> reg & 1) && is_shown(question, registers->of[reg], PTD_WORD))
			at = put_value(at, question, ptd_register_name(reg, PTD_WORD),
				       registers->of[reg], PTD_WORD);
	at = ptd_put_str(put_name(ptd_put_str(at, "}"), assumed_key), ":[");
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++)
		if (which >> reg & 1)
			at = put_if_assumed(at, question, ptd_register_name(reg, PTD_WORD),
					    registers->of[reg], PTD_WORD);
	ptd_out_end(out, ptd_put_str(at, "]"));
}

static void write_access(struct ptd_out *out, const struct ptd_question *question,
			 const struct ptd_access *access)
{
	struct ptd_value address = ptd_access_address(access);
	char *at;

	if (access->kind > PTD_ACCESS_STORE) {
		ptd_json_write(out, ptd_json_access(question, access), 0);
		return;
	}
	at = ptd_out_begin(out, PART_SIZE);
	if (!at)
		return;
	at = ptd_put_str(at, access->kind == PTD_ACCESS_LOAD ? "{\"access\":\"load\",\"size\":" :
							       "{\"access\":\"store\",\"size\":");
	at = put_value(ptd_put_dec(at, access->size), question, "address", address, PTD_WORD);
	at = ptd_put_str(put_value(at, question, "value", access->value, access->size),
			 ",\"assumed\":[");
	at = put_if_assumed(at, question, "address", address, PTD_WORD);
	ptd_out_end(out,
		    ptd_put_str(put_if_assumed(at, question, "value", access->value, access->size),
				"]}"));
}

void ptd_json_write_effects(struct ptd_out *out, const struct ptd_question *question,
			    const struct ptd_ring *ring, struct ptd_pos pos, uint64_t ip)
{
	struct ptd_register_values registers = { 0 };
	const char *separator = "";
	struct ptd_point point;
	struct ptd_sight sight;
	bool is_there = ptd_point_at(question->values, ring, pos, ip, &point) &&
			ptd_point_look(question->values, point, &sight);

	if (is_there)
		ptd_registers_before(sight.window, sight.record, &registers);
	write_registers(out, question, "registers", "assumed", &registers, PTD_ALL_REGISTERS);
	if (!is_there || sight.record->kind != PTD_RECORD_INSN)
		return;
	ptd_record_apply(sight.window, sight.record, &registers);
	write_registers(out, question, "written", "written_assumed", &registers,
			sight.record->opcode->writes);
	ptd_out_puts(out, ",\"memory\":[");
	ptd_for_each_access(access, sight.window, sight.record) {
		if (access->kind == PTD_ACCESS_RELEASE)
			continue;
		ptd_out_puts(out, separator);
		write_access(out, question, access);
		separator = ",";
	}
	ptd_out_puts(out, "]");
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Compares the values of one ring with the emulator's truth.
 *
 * Usage: check-values VMCORE CPU COUNT IPS EVENTS VALUES    the last three are unpacked
 *
 * It takes at least COUNT instructions before the ring's ending, and a window's worth after it.
 * Prints a JSON object for each band of distance from the ending, and on standard error the first
 * proved values that are wrong.
 */
#include <inttypes.h>
#include <stdio.h>

#include "dump/file/file.h"
#include "query/value/look.h"
#include "session/session.h"

#define IS_STORE 0x80
#define MAX_ACCESSES 8
#define MAX_COMPLAINTS 5

struct __attribute__((packed)) true_access {
	uint8_t size;
	uint64_t address, value;
};

struct tally {
	uint64_t proved, proved_wrong, assumed, assumed_wrong;
};

static struct band {
	int64_t within; /* so many instructions before the ending; 0 for those after it */
	uint64_t insns, unaligned, known, reads, proved_reads;
	struct tally registers, memory;
} bands[] = { { .within = 0 },
	      { .within = 1000 },
	      { .within = 10000 },
	      { .within = 100000 },
	      { .within = (int64_t)PTD_ASSUMING_WINDOWS * PTD_WINDOW_INSNS },
	      { .within = INT32_MAX } };

static struct {
	FILE *ips, *values;
	int64_t ip_index, values_index; /* of the next in each file */
	uint64_t ip, registers[PTD_REGISTERS];
	struct true_access accesses[MAX_ACCESSES];
	uint8_t access_count;
} truth;

static PTD_VEC(struct true_period {
	uint64_t psb;
	int64_t index;
}) periods;

static void need(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "check-values: %s\n", what);
		exit(2);
	}
}

static FILE *open_file(const char *path)
{
	FILE *file = fopen(path, "r");

	need(file, path);
	return file;
}

static void read_periods(FILE *file)
{
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (strstr(line, "\tpsb\t"))
			need(ptd_vec_push(
				     &periods,
				     (struct true_period){ strtoull(strrchr(line, '\t'), NULL, 10),
							   strtoll(line, NULL, 10) }),
			     "out of memory");
	fclose(file);
}

static bool read_values(void)
{
	uint16_t changed;
	bool is_whole = fread_unlocked(&changed, sizeof(changed), 1, truth.values) &&
			fread_unlocked(&truth.access_count, 1, 1, truth.values) &&
			truth.access_count <= MAX_ACCESSES;

	for (; is_whole && changed; changed &= changed - 1)
		is_whole = fread_unlocked(&truth.registers[__builtin_ctz(changed)], PTD_WORD, 1,
					  truth.values);
	truth.values_index++;
	return is_whole && fread_unlocked(truth.accesses, sizeof(*truth.accesses),
					  truth.access_count, truth.values) == truth.access_count;
}

/* Moves on to the first instruction of the kernel from number @index on. */
static bool seek_truth(int64_t index)
{
	char line[32];

	while (truth.ip_index <= index || !(truth.ip >> 63)) {
		if (!fgets_unlocked(line, sizeof(line), truth.ips))
			return false;
		if (truth.ip_index++ >= index)
			truth.ip = strtoull(line, NULL, 16);
	}
	while (truth.values_index < truth.ip_index)
		if (!read_values())
			return false;
	return truth.values_index == truth.ip_index;
}

static void judge(struct tally *tally, struct ptd_value value, unsigned int size, uint64_t right,
		  const char *what)
{
	static unsigned int complaints;
	struct ptd_bits proved = ptd_bits_in_bytes(value.bits, value.proved & ptd_low_bytes(size));

	if (ptd_bits_differ(proved, ptd_bits_of(right))) {
		tally->proved_wrong++;
		if (complaints++ < MAX_COMPLAINTS)
			fprintf(stderr,
				"at %" PRIx64 ", number %" PRId64 ": %s is %" PRIx64
				", not %" PRIx64 "\n",
				truth.ip, truth.ip_index - 1, what, right, value.bits);
	}
	if (ptd_value_is_proved(value, size)) {
		tally->proved++;
	} else if (ptd_value_is_known(value, size)) {
		tally->assumed++;
		tally->assumed_wrong += (value.bits ^ right) & ptd_width_mask(size) ? 1 : 0;
	}
}

/* Of an instruction's accesses of one kind, the one at the same address, or else the first. */
static void judge_access(struct band *band, const struct ptd_access *access)
{
	unsigned int size = access->size | (access->kind == PTD_ACCESS_STORE ? IS_STORE : 0);
	const struct true_access *right = NULL;

	for (const struct true_access *one = truth.accesses;
	     one < truth.accesses + truth.access_count; one++)
		if (one->size == size && (!right || one->address == access->address))
			right = one;
	if (!right || access->kind > PTD_ACCESS_STORE || (access->base && truth.access_count > 2))
		return;
	judge(&band->memory, ptd_access_address(access), PTD_WORD, right->address, "the address");
	judge(&band->memory, access->value, access->size, right->value, "the value");
}

static void judge_insn(struct band *band, struct ptd_sight sight)
{
	const struct ptd_opcode *opcode = sight.record->opcode;
	struct ptd_register_values registers;

	ptd_registers_before(sight.window, sight.record, &registers);
	band->insns++;
	for (unsigned int reg = 0; reg < PTD_REGISTERS; reg++) {
		judge(&band->registers, registers.of[reg], PTD_WORD, truth.registers[reg],
		      ptd_register_name(reg, PTD_WORD));
		band->known += reg != PTD_RSP && ptd_value_is_known(registers.of[reg], PTD_WORD);
		band->reads += opcode->reads >> reg & 1;
		band->proved_reads += (opcode->reads >> reg & 1) &&
				      ptd_value_is_proved(registers.of[reg], PTD_WORD);
	}
	ptd_for_each_access(access, sight.window, sight.record)
		judge_access(band, access);
}

/* Kept trace, or a head that was inferred, moves all offsets alike. The last PSB is the same one. */
static int64_t index_of_period(const struct ptd_ring *ring, uint64_t psb)
{
	ptd_vec_for_each(period, &periods)
		if (ptd_vec_last(&periods)->psb - period->psb ==
		    ptd_period_start(ring, ring->length) - psb)
			return period->index;
	return -1;
}

/* The truth leaves out the instructions that trap. */
static bool traps(const struct ptd_opcode *opcode)
{
	return opcode->mnemonic == ZYDIS_MNEMONIC_INT3 || opcode->mnemonic == ZYDIS_MNEMONIC_INT ||
	       opcode->mnemonic == ZYDIS_MNEMONIC_UD2;
}

static void compare(struct ptd_values *values, struct ptd_point point)
{
	uint64_t psb = UINT64_MAX;
	struct ptd_sight sight;
	struct ptd_error err;
	int64_t index = -1, moment;

	do {
		struct band *band = bands;
		struct ptd_pos pos;

		need(ptd_point_look(values, point, &sight), values->error.message);
		pos = ptd_record_pos(sight.window, sight.record);
		if (pos.psb != psb)
			index = pos.key <= 1 ? index_of_period(point.owner->ring, pos.psb) : -1;
		psb = pos.psb;
		if (sight.record->kind == PTD_RECORD_GAP && sight.record->gap > PTD_GAP_OFF &&
		    sight.record->gap < PTD_GAP_KINDS && !ptd_gaps[sight.record->gap].is_remark)
			index = -1;
		if (sight.record->kind != PTD_RECORD_INSN || traps(sight.record->opcode))
			continue;
		need(ptd_moment_of(&point.owner->moments, pos, &moment, &err) == PTD_OK,
		     err.message);
		while (-moment > 2 * band->within)
			band++;
		index = index >= 0 && seek_truth(index) && truth.ip == sight.record->opcode->ip ?
				truth.ip_index :
				-1;
		if (index >= 0)
			judge_insn(band, sight);
		else
			band->unaligned++;
	} while (ptd_point_on(values, &point) && point.window >= -1);
}

/* The truth is tied to the flow at the start of a period. */
static bool find_start(struct ptd_values *values, struct ptd_ring_values *owner, int64_t count,
		       struct ptd_point *point)
{
	struct ptd_error err;
	uint64_t psb;

	need(ptd_moments_cover(&owner->moments, -2 * count, 0, &err) == PTD_OK, err.message);
	psb = ptd_period_reaching(&owner->moments, -2 * count)->psb;
	return ptd_point_before(values, owner->ring, (struct ptd_pos){ psb, 2 }, point) ||
	       ptd_point_before(values, owner->ring,
				(struct ptd_pos){ ptd_next_psb(owner->ring, psb + 1), 2 }, point);
}

static void print_tally(const char *name, const struct tally *tally)
{
	printf(", \"%s\": {\"proved\": %" PRIu64 ", \"proved_wrong\": %" PRIu64
	       ", \"assumed\": %" PRIu64 ", \"assumed_wrong\": %" PRIu64 "}",
	       name, tally->proved, tally->proved_wrong, tally->assumed, tally->assumed_wrong);
}

static void print_bands(const struct ptd_ring_values *owner)
{
	for (const struct band *band = bands; band < bands + PTD_ARRAY_SIZE(bands); band++) {
		printf("{\"within\": %" PRId64
		       ", \"anchors\": %zu, \"contradicted\": %d, \"instructions\": %" PRIu64
		       ", \"unaligned\": %" PRIu64 ", \"known\": %" PRIu64 ", \"reads\": %" PRIu64
		       ", \"proved_reads\": %" PRIu64,
		       band->within, owner->anchors.count, owner->is_contradicted, band->insns,
		       band->unaligned, band->known, band->reads, band->proved_reads);
		print_tally("registers", &band->registers);
		print_tally("memory", &band->memory);
		printf("}\n");
	}
}

int main(int argc, char **argv)
{
	static const struct ptd_host host;
	PTD_AUTO(ptd_session_fini) struct ptd_session session = { .free_dump = ptd_dump_file_free };
	PTD_AUTO(ptd_engine_fini) struct ptd_engine engine = { 0 };
	PTD_AUTO(ptd_values_fini) struct ptd_values values = { .engine = &engine };
	struct ptd_ring_values *owner = NULL;
	struct ptd_point point;
	struct ptd_error err;

	need(argc == 7, "usage: check-values VMCORE CPU COUNT IPS EVENTS VALUES");
	need(!ptd_dump_file_open(&session.source.dump, (const char *[]){ argv[1] }, 1, NULL, &host,
				 &err) &&
		     !ptd_session_load(&session, &(struct ptd_capture_request){ 0 }, &host, &err) &&
		     !ptd_engine_init(&engine, &session.capture, 1, &host, &err),
	     err.message);
	values.memory.dump = session.source.dump;
	ptd_vec_for_each(ring, &session.capture.rings)
		if (ring->cpu == strtol(argv[2], NULL, 10))
			owner = ptd_values_of(&values, ring);
	need(owner, "that CPU has no ring");
	truth.ips = open_file(argv[4]);
	read_periods(open_file(argv[5]));
	truth.values = open_file(argv[6]);
	need(fread(&truth.values_index, sizeof(truth.values_index), 1, truth.values),
	     "there are no values");
	if (find_start(&values, owner, strtoll(argv[3], NULL, 10), &point))
		compare(&values, point);
	need(values.status == PTD_OK, values.error.message);
	print_bands(owner);
	return 0;
}

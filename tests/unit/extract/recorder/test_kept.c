// SPDX-License-Identifier: GPL-2.0
/* Joining the trace that the logger kept to what a ring still holds. */
#include "capture_case.h"
#include "decode/packet/period.h"

#define RING_BYTES (8 * PAGE)
#define COPY_BYTES (6 * PAGE)
#define WRITTEN (40 * PAGE + 1234)
#define STALL_TSC 777
#define WARN_TSC 555
/* fake_trace()'s clock. */
#define TICKS_PER_BYTE 1000

static struct ptd_record_kept *start(struct capture_case *test)
{
	struct fake_ring_spec spec;
	struct ptd_record_cpu *entry;
	struct ptd_record_kept *kept;

	case_reset(test, 2);
	fake_add_logger(&test->kernel);
	spec = case_spec(test, 0, WRITTEN);
	fake_add_logger_ring(&test->kernel, &spec, &test->rings[0]);
	kept = fake_alloc(test->kernel.fake, PTD_KEPT_KINDS * sizeof(*kept));
	entry = &test->kernel.record_cpus[0];
	entry->stall_tsc = STALL_TSC;
	entry->kept = fake_virt(test->kernel.fake, kept);
	entry->nr_kept = PTD_KEPT_KINDS;
	entry->kept_size = sizeof(*kept);
	test->kernel.record->warn_tsc = WARN_TSC;
	return kept;
}

static uint8_t *keep(struct capture_case *test, struct ptd_record_kept *kept, uint64_t tsc,
		     uint64_t offset)
{
	uint8_t *copy = memcpy(fake_alloc(test->kernel.fake, 8 * PAGE), test->trace + offset,
			       COPY_BYTES);

	*kept = (struct ptd_record_kept){ tsc, offset, fake_virt(test->kernel.fake, copy),
					  .size = COPY_BYTES };
	return copy;
}

/* Follows dump.0 through the whole trace, and returns how many of that one's bytes it has. */
static uint64_t assert_true_with_gaps(const struct capture_case *test)
{
	const struct ptd_ring *ring = case_ring(test, "0");
	const uint8_t *at = memmem(test->trace, WRITTEN, ring->data, 32);
	uint64_t from = 0, shown = 0;

	assert_non_null(at);
	assert_int_equal(ring->length - ring->kept, RING_BYTES);
	assert_memory_equal(ring->data + ring->kept, test->trace + WRITTEN - RING_BYTES,
			    RING_BYTES);
	ptd_vec_for_each(hole, &ring->holes) {
		assert_int_equal(hole->cause, PTD_HOLE_OVERWRITTEN);
		assert_memory_equal(ring->data + from, at, hole->offset - from);
		shown += hole->offset - from;
		at += hole->offset - from + hole->lasted / TICKS_PER_BYTE;
		from = hole->offset + hole->size;
		assert_true(hole->lasted && ptd_is_psb(ring, from));
	}
	assert_ptr_equal(at + ring->length - from, test->trace + WRITTEN);
	assert_memory_equal(ring->data + from, at, ring->length - from);
	return shown + ring->length - from;
}

/* Apart, touching, overlapping, one inside another, and inside the ring. */
static void copies_anywhere_join_truly(void **state)
{
	struct capture_case *test = *state;
	uint64_t seed = 15;

	for (int round = 0; round < 200; round++) {
		struct ptd_record_kept *kept = start(test);
		bool is_held[WRITTEN / PAGE + 1] = { 0 };
		uint64_t pages = 0;

		for (int kind = 0; kind < PTD_KEPT_KINDS; kind++) {
			uint64_t page = fake_random(&seed) % ((WRITTEN - COPY_BYTES) / PAGE + 1);

			keep(test, &kept[kind], kind == PTD_KEPT_WARN ? WARN_TSC : STALL_TSC,
			     page * PAGE);
			/* Its first and last pages may each lack a whole period. */
			memset(is_held + page + 1, true, COPY_BYTES / PAGE - 2);
		}
		for (uint64_t page = 0; page < WRITTEN / PAGE; page++)
			pages += is_held[page] || page > (WRITTEN - RING_BYTES) / PAGE + 1;
		case_must_build(test);
		case_assert_undamaged(test);
		assert_true(assert_true_with_gaps(test) >= pages * PAGE);
	}
}

static void a_copy_that_reaches_the_ring_leaves_no_gap(void **state)
{
	struct capture_case *test = *state;

	keep(test, start(test), STALL_TSC, 29 * PAGE);
	case_must_build(test);
	assert_int_equal(case_ring(test, "0")->holes.count, 0);
	assert_true(assert_true_with_gaps(test) > RING_BYTES + 2 * PAGE);
}

static void bytes_of_another_lap_are_left_out(void **state)
{
	struct capture_case *test = *state;
	uint8_t *copy = keep(test, start(test), STALL_TSC, 10 * PAGE);

	memcpy(copy, test->trace + 10 * PAGE + RING_BYTES, PAGE + 100);
	memcpy(copy + 5 * PAGE - 100, test->trace + 15 * PAGE - 100 - RING_BYTES, PAGE + 100);
	case_must_build(test);
	case_assert_undamaged(test);
	assert_true(assert_true_with_gaps(test) > RING_BYTES + PAGE);
}

static void copies_of_stalls_that_ended_are_left_out(void **state)
{
	struct capture_case *test = *state;
	struct ptd_record_kept *kept = start(test);

	for (int kind = 0; kind < PTD_KEPT_KINDS; kind++)
		keep(test, &kept[kind], 1, 10 * PAGE);
	case_must_build(test);
	case_assert_exact(test, "0", WRITTEN);
}

static void a_lost_copy_is_damage_and_spares_the_ring(void **state)
{
	struct capture_case *test = *state;
	struct ptd_record_kept *kept = start(test);

	fake_exclude(test->kernel.fake, keep(test, kept, STALL_TSC, 10 * PAGE) + 3 * PAGE);
	case_must_build(test);
	assert_true(case_ring(test, "0")->damaged);
	assert_int_equal(case_ring(test, "0")->holes.items[0].cause, PTD_HOLE_ZEROS);
	kept->size = UINT64_MAX - PAGE + 1;
	case_must_build(test);
	assert_says(case_findings(test, "0"), "the logger kept cannot all be read");
	case_assert_exact(test, "0", WRITTEN);
}

static void the_first_release_has_none_of_these_members(void **state)
{
	struct capture_case *test = *state;

	keep(test, start(test), STALL_TSC, 10 * PAGE);
	test->kernel.record->size = 200;
	test->kernel.record->cpu_size = 208;
	memset(&test->kernel.record_cpus[0].stall_tsc, 0, sizeof(struct ptd_record_cpu));
	case_must_build(test);
	case_assert_undamaged(test);
	case_assert_exact(test, "0", WRITTEN);
	assert_int_equal(test->capture.first_warn.tsc, 0);
}

static void kept_switches_come_first_with_a_lapse_after_them(void **state)
{
	struct capture_case *test = *state;
	struct ptd_record_kept *kept = start(test) + PTD_KEPT_WARN;
	const struct ptd_cpu_sideband *sideband;

	keep(test, kept, WARN_TSC, 10 * PAGE);
	kept->end_tsc = 35;
	for (uint64_t i = 0; i < 20; i++) {
		if (i < 4)
			fake_add_sideband_entry(&test->kernel, &kept->switches,
						sizeof(struct ptd_record_switch), 10 * i);
		fake_add_sideband_entry(&test->kernel, &test->kernel.record_cpus[0].switches,
					sizeof(struct ptd_record_switch), 10 * i);
	}
	case_must_build(test);
	sideband = &test->capture.sideband.cpus.items[0];
	assert_int_equal(sideband->switches_lost, 0);
	assert_int_equal(sideband->switches.count, 4 + 1 + 8);
	assert_true(ptd_switch_is_lapse(&sideband->switches.items[4]));
	assert_int_equal(sideband->switches.items[4].tsc, 35);
	assert_int_equal(sideband->switches.items[5].tsc, 120);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE_TEST(copies_anywhere_join_truly),
		CASE_TEST(a_copy_that_reaches_the_ring_leaves_no_gap),
		CASE_TEST(bytes_of_another_lap_are_left_out),
		CASE_TEST(copies_of_stalls_that_ended_are_left_out),
		CASE_TEST(a_lost_copy_is_damage_and_spares_the_ring),
		CASE_TEST(the_first_release_has_none_of_these_members),
		CASE_TEST(kept_switches_come_first_with_a_lapse_after_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

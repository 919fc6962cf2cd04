// SPDX-License-Identifier: GPL-2.0
/* Inferring the head of a ring that was never stopped. */
#include "capture_case.h"
#include "extract/ring/head.h"

static const struct ptd_ring *infer(struct capture_case *test, uint64_t written)
{
	struct fake_ring_spec spec = case_spec(test, 0, written);

	spec.running = true;
	case_reset(test, 1);
	fake_add_ring(&test->kernel, &spec, &test->rings[0]);
	case_must_build(test);
	assert_true(case_ring(test, "0")->head_inferred);
	return case_ring(test, "0");
}

/* Checks that all outside the doubt is one stretch of the truth. Returns how much that leaves out. */
static uint64_t newest_bytes_lost(const struct capture_case *test, const struct ptd_ring *ring,
				  uint64_t written)
{
	uint64_t sure = ring->holes.count ? ring->holes.items[0].offset : ring->length;
	const uint8_t *first = memmem(ring->data, sure, ptd_psb, PTD_PSB_BYTES), *found;

	assert_non_null(first);
	sure -= first - ring->data;
	found = memmem(test->trace, written, first, sure);
	assert_non_null(found);
	return written - (found - test->trace) - sure;
}

static void only_what_is_proved_is_kept(void **state)
{
	struct capture_case *test = *state;
	uint64_t seed = 4, far = 0;

	for (unsigned int round = 0; round < 1000; round++) {
		uint64_t written = 8 * PAGE + 100 + fake_random(&seed) % (30 * PAGE);
		const struct ptd_ring *ring = infer(test, written);

		case_assert_undamaged(test);
		assert_true(ring->wrapped);
		far += newest_bytes_lost(test, ring, written) > 200;
	}
	/* Once in 256 times, old MTCs happen to carry the count on, and prove nothing. */
	assert_in_range(far, 0, 12);
}

static void dropped_mtcs_do_not_pass_for_the_reversal(void **state)
{
	struct capture_case *test = *state;
	uint64_t seed = 6, far = 0;

	for (unsigned int round = 0; round < 1500; round++) {
		uint64_t written = 8 * PAGE + 100 + fake_random(&seed) % (4 * PAGE);

		fake_trace(test->trace, written,
			   &(struct fake_trace_spec){ .seed = round,
						      .psb_period = 2100,
						      .mtc_period = 20,
						      .drops_mtcs = true });
		far += newest_bytes_lost(test, infer(test, written), written) > 200;
	}
	assert_in_range(far, 0, 100);
}

static void without_mtc_one_period_is_in_doubt(void **state)
{
	struct capture_case *test = *state;

	/* With a period that divides the ring, new PSBs land almost on old ones. */
	fake_trace(test->trace, sizeof(test->trace),
		   &(struct fake_trace_spec){ .seed = 5, .psb_period = 2048 });
	for (uint64_t written = 18 * PAGE - 100; written < 18 * PAGE + 200; written++)
		assert_in_range(newest_bytes_lost(test, infer(test, written), written), 0, 2200);
}

static void young_ring_ends_where_the_zeros_start(void **state)
{
	struct capture_case *test = *state;

	for (uint64_t written = 3 * PAGE - 100; written < 3 * PAGE + 400; written++) {
		const struct ptd_ring *ring = infer(test, written);

		case_assert_undamaged(test);
		assert_false(ring->wrapped);
		assert_says(case_findings(test, ring->name), "where the zeros start");
		assert_in_range(newest_bytes_lost(test, ring, written), 0, PTD_PSB_BYTES);
	}
	assert_int_equal(infer(test, 0)->length, 0);
}

static void wiped_tail_is_not_taken_for_unwritten(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_ring *ring;

	infer(test, 15 * PAGE + 2000);
	memset(test->rings[0].pages[7], 0, PAGE);
	case_must_build(test);
	ring = case_ring(test, "0");
	assert_true(ring->wrapped && ring->damaged);
	assert_in_range(newest_bytes_lost(test, ring, 15 * PAGE + 2000), 2000, 2 * PAGE);
}

static void without_time_nothing_is_claimed(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_ring *ring;

	fake_trace(test->trace, sizeof(test->trace),
		   &(struct fake_trace_spec){ .psb_period = 2100, .no_tsc = true });
	ring = infer(test, 11 * PAGE);
	assert_true(ring->damaged);
	assert_says(test->warnings, "it has no timestamps");
	assert_int_equal(ring->holes.count, 1);
	assert_int_equal(ring->holes.items[0].size, ring->size);
}

static void one_overwritten_time_does_not_move_the_head(void **state)
{
	struct capture_case *test = *state;
	uint8_t *psb = memmem(test->trace + 6 * PAGE, 2 * PAGE, ptd_psb, PTD_PSB_BYTES);
	const struct ptd_ring *ring;

	psb[PTD_PSB_BYTES + 7] = 0x7f;
	ring = infer(test, 11 * PAGE);
	assert_says(test->warnings, "time goes backwards in 2 places");
	assert_int_equal(ring->holes.count, 2);
	assert_in_range(ring->head, 3 * PAGE, 3 * PAGE + 2200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE_TEST(only_what_is_proved_is_kept),
		CASE_TEST(dropped_mtcs_do_not_pass_for_the_reversal),
		CASE_TEST(without_mtc_one_period_is_in_doubt),
		CASE_TEST(young_ring_ends_where_the_zeros_start),
		CASE_TEST(wiped_tail_is_not_taken_for_unwritten),
		CASE_TEST(without_time_nothing_is_claimed),
		CASE_TEST(one_overwritten_time_does_not_move_the_head),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

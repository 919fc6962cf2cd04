// SPDX-License-Identifier: GPL-2.0
/* Rings in damaged dumps: holes, salvage, the search of memory, and limits. */
#include "capture_case.h"

static void lose(struct capture_case *test, void *page, bool exclude)
{
	if (exclude)
		fake_exclude(test->kernel.fake, page);
	else
		memset(page, 0, PAGE);
}

static void start_with_two_rings(struct capture_case *test)
{
	case_reset(test, CASE_CPUS);
	case_add_rings(test, 2);
}

/* CPU 0's ring is the one that tests damage. */
static void build_with_damage(struct capture_case *test, const char *warning)
{
	case_must_build(test);
	case_assert_exact(test, "1", case_written(1));
	assert_false(case_ring(test, "1")->damaged);
	assert_true(case_ring(test, "0")->damaged);
	assert_says(test->warnings, warning);
}

static uint64_t hole_bytes(const struct ptd_ring *ring, enum ptd_hole_cause cause)
{
	uint64_t bytes = 0;

	ptd_vec_for_each(hole, &ring->holes)
		bytes += hole->cause == cause ? hole->size : 0;
	return bytes;
}

static void any_lost_page_is_a_hole(void **state)
{
	struct capture_case *test = *state;

	for (unsigned int i = 0; i < 16; i++) {
		bool exclude = i % 2;

		start_with_two_rings(test);
		lose(test, test->rings[0].pages[i / 2], exclude);
		build_with_damage(test, exclude ? "CPU 0: 4096 bytes of trace are not in the dump" :
						  "CPU 0: 4096 bytes of trace read as zeros");
		case_assert_true(test, "0", case_written(0));
		assert_int_equal(hole_bytes(case_ring(test, "0"),
					    exclude ? PTD_HOLE_MISSING : PTD_HOLE_ZEROS),
				 PAGE);
	}
}

static void lost_tail_does_not_pass_for_a_young_ring(void **state)
{
	struct capture_case *test = *state;

	for (unsigned int i = 0; i < 4; i++) {
		struct fake_ring_spec spec = case_spec(test, 0, 15 * PAGE + (i & 2 ? 1000 : 0));

		case_reset(test, 1);
		fake_add_ring(&test->kernel, &spec, &test->rings[0]);
		lose(test, test->rings[0].pages[7], i & 1);
		case_must_build(test);
		assert_true(case_ring(test, "0")->wrapped && case_ring(test, "0")->damaged);
		case_assert_true(test, "0", spec.written);
		lose(test, test->rings[0].pages[0], i & 1);
		case_must_build(test);
		assert_says(test->warnings, "hide whether the ring had wrapped");
	}
}

static void pages_past_a_young_rings_head_are_no_loss(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 0, 2 * PAGE);

	fake_add_ring(&test->kernel, &spec, &test->rings[0]);
	for (unsigned int page = 2; page < 8; page++)
		fake_exclude(test->kernel.fake, test->rings[0].pages[page]);
	case_must_build(test);
	case_assert_exact(test, "0", 2 * PAGE);
	case_assert_undamaged(test);
}

static void any_one_structure_can_be_lost(void **state)
{
	static const char *const ways[] = {
		"salvage, from the saved RTIT_OUTPUT_BASE",
		"salvage, from perf's page array",
		"salvage, from the ToPA tables",
		"salvage, from perf's page array",
	};
	struct capture_case *test = *state;
	const struct fake_ring *ring = &test->rings[0];

	for (unsigned int i = 0; i < 2 * PTD_ARRAY_SIZE(ways); i++) {
		start_with_two_rings(test);
		lose(test, (void *[]){ ring->rb, ring->buf, ring->array, ring->tables[0] }[i / 2],
		     i % 2);
		build_with_damage(test, ways[i / 2]);
		case_assert_exact(test, "0", case_written(0));
	}
}

static void registers_alone_find_every_layout(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring *ring = &test->rings[0];

	for (unsigned int i = 0; i < 4; i++) {
		struct fake_ring_spec spec = case_spec(test, 0, (i & 1 ? 12 : 4) * PAGE + 9);

		spec.topa = i & 2 ? FAKE_SINGLE_RANGE : FAKE_NEW_TOPA;
		spec.max_order = 0;
		spec.per_table = 3;
		case_reset(test, 1);
		fake_add_ring(&test->kernel, &spec, ring);
		lose(test, ring->rb, false);
		lose(test, ring->buf, false);
		lose(test, ring->array, true);
		lose(test, ring->event, false);
		case_must_build(test);
		case_assert_exact(test, "0", spec.written);
		assert_says(test->warnings, "salvage, from the saved RTIT_OUTPUT_BASE");
	}
}

static void lost_handle_is_found_through_perfs_events(void **state)
{
	struct capture_case *test = *state;

	for (unsigned int exclude = 0; exclude < 2; exclude++) {
		start_with_two_rings(test);
		lose(test, test->kernel.cpus[0], exclude);
		case_must_build(test);
		case_assert_exact(test, "0", case_written(0));
		lose(test, test->rings[0].event, exclude);
		case_must_build(test);
		case_assert_exact(test, "1", case_written(1));
		assert_true(test->capture.damaged);
		assert_says(test->warnings,
			    exclude ? "its pt_ctx is not in the dump" : "cannot be found");
	}
}

static void wrong_heads_are_outvoted_or_not_believed(void **state)
{
	struct capture_case *test = *state;

	start_with_two_rings(test);
	test->rings[0].buf->output_off = 7;
	case_must_build(test);
	case_assert_exact(test, "0", case_written(0));
	assert_says(case_findings(test, "0"), "outvoted");
	test->rings[0].rb->aux_head = 99;
	case_must_build(test);
	assert_true(case_ring(test, "0")->head_inferred);
	assert_says(case_findings(test, "0"), "disagree");
	assert_says(case_run(test, (const char *[]){ "ptdump", "-v", "info", NULL }, PTD_EXIT_OK),
		    "the saved positions disagree, so the head is inferred");
}

static void wrong_page_address_is_a_hole(void **state)
{
	struct capture_case *test = *state;

	start_with_two_rings(test);
	test->rings[0].array[5] = test->rings[1].array[0];
	build_with_damage(test, "the page array and the ToPA tables disagree");
	case_assert_true(test, "0", case_written(0));
	assert_int_equal(hole_bytes(case_ring(test, "0"), PTD_HOLE_MISSING), PAGE);
}

static void circular_lists_and_chains_end(void **state)
{
	struct capture_case *test = *state;
	struct fake_ring_spec spec = case_spec(test, 0, case_written(0));
	struct fake_ring *ring = &test->rings[0];
	struct fake_dump *fake = test->kernel.fake;

	spec.per_table = 1;
	fake_add_ring(&test->kernel, &spec, ring);
	ring->tables[2][1] = fake_phys(fake, ring->tables[2]) | 1;
	ring->tables[2][507] = fake_virt(fake, &ring->tables[1][507]);
	ring->event->rb_entry.next = fake_virt(fake, &ring->event->rb_entry);
	case_must_build(test);
	case_assert_exact(test, "0", case_written(0));
	assert_says(test->warnings, "the list is broken");
}

static void lose_all_but_the_trace(struct capture_case *test, unsigned int cpu)
{
	lose(test, test->kernel.cpus[cpu], false);
	lose(test, test->rings[cpu].rb, false);
}

static void search_finds_tables(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_ring *found;

	start_with_two_rings(test);
	lose_all_but_the_trace(test, 0);
	build_with_damage(test, "CPU 0: skipped: perf's record of its ring is lost");
	test->request.search = true;
	build_with_damage(test, "ring found-0: it was found by a search");
	assert_int_equal(test->capture.rings.count, 3);
	found = case_ring(test, "found-0");
	assert_says(case_findings(test, found->name), "ToPA table");
	assert_int_equal(found->size, 8 * PAGE);
	assert_in_range(found->head, case_written(0) % found->size,
			case_written(0) % found->size + 2200);

	lose_all_but_the_trace(test, 1);
	test->request.search = false;
	assert_int_equal(case_build(test), PTD_CORRUPT);
	assert_says(test->err.message, "-s searches");
}

static void search_tells_neighbouring_blocks_apart(void **state)
{
	struct capture_case *test = *state;
	uint8_t *block = fake_alloc(test->kernel.fake, 16 * PAGE);

	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		for (uint64_t at = 0; at < case_written(cpu); at++)
			block[cpu * 8 * PAGE + at % (8 * PAGE)] = test->trace[at];
	}
	test->kernel.fake->dump.no_symbols = "no kallsyms";
	test->request.search = true;
	case_must_build(test);
	assert_int_equal(test->capture.rings.count, 2);
	ptd_vec_for_each(ring, &test->capture.rings) {
		assert_says(case_findings(test, ring->name), "PSBs");
		assert_int_equal(ring->size, 8 * PAGE);
		assert_non_null(memmem(test->trace, sizeof(test->trace), ring->data,
				       ring->holes.items[0].offset));
	}
}

static void limits_are_named(void **state)
{
	struct capture_case *test = *state;

	start_with_two_rings(test);
	test->rings[0].rb->aux_nr_pages = 1 << 30;
	test->rings[0].buf->nr_pages = 1 << 30;
	build_with_damage(test, "over the limit of 4 GiB");
	*test->kernel.nr_cpu_ids = 1 << 30;
	build_with_damage(test, "the limit is 16384");
	assert_int_equal(test->capture.machine.nr_cpus, CASE_CPUS);
}

/* Whatever one word of the structures becomes, the trace that is shown is true. */
static void no_wrong_value_gives_a_false_ring(void **state)
{
	struct capture_case *test = *state;
	const struct fake_ring *ring = &test->rings[0];
	uint64_t seed = 3;

	start_with_two_rings(test);
	for (unsigned int round = 0; round < 1500; round++) {
		uint64_t *targets[] = { (void *)ring->rb, (void *)ring->buf,
					ring->array,	  (void *)ring->event,
					ring->tables[0],  (void *)test->kernel.cpus[0] };
		uint64_t *word = targets[round % PTD_ARRAY_SIZE(targets)] + fake_random(&seed) % 20;
		uint64_t kept = *word, random = fake_random(&seed);
		uint64_t values[] = { 0, UINT64_MAX, random, kept ^ 1ull << random % 64,
				      kept + PAGE };
		const struct ptd_ring *got;

		*word = values[fake_random(&seed) % PTD_ARRAY_SIZE(values)];
		case_must_build(test);
		case_assert_exact(test, "1", case_written(1));
		got = &test->capture.rings.items[0];
		if (got->cpu != 0)
			got = ptd_vec_last(&test->capture.rings);
		assert_false(ptd_ring_failed(got));
		assert_int_equal(got->size, 8 * PAGE);
		if (!got->head_inferred)
			case_assert_true(test, got->name, case_written(0));
		*word = kept;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE_TEST(any_lost_page_is_a_hole),
		CASE_TEST(lost_tail_does_not_pass_for_a_young_ring),
		CASE_TEST(pages_past_a_young_rings_head_are_no_loss),
		CASE_TEST(any_one_structure_can_be_lost),
		CASE_TEST(registers_alone_find_every_layout),
		CASE_TEST(lost_handle_is_found_through_perfs_events),
		CASE_TEST(wrong_heads_are_outvoted_or_not_believed),
		CASE_TEST(wrong_page_address_is_a_hole),
		CASE_TEST(circular_lists_and_chains_end),
		CASE_TEST(search_finds_tables),
		CASE_TEST(search_tells_neighbouring_blocks_apart),
		CASE_TEST(limits_are_named),
		CASE_TEST(no_wrong_value_gives_a_false_ring),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

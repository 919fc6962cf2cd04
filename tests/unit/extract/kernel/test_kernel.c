// SPDX-License-Identifier: GPL-2.0
/* What a capture holds beside its rings: symbols, code, the clock and the log. */
#include <elf.h>
#include <inttypes.h>

#include "capture_case.h"

#define MODULE_TEXT 0xffffffffc0000000ull
#define MODULE_INIT 0xffffffffc0100000ull

struct module {
	struct fake_list list;
	char name[56];
	uint64_t kallsyms, symtab, count, strtab;
	struct {
		uint64_t base, size;
	} mem[7];
	Elf64_Sym symbols[4];
	char strings[32];
};

static int setup(void **state)
{
	if (case_setup(state))
		return -1;
	case_add_rings(*state, 1);
	return 0;
}

static uint64_t text_start(const struct capture_case *test)
{
	return FAKE_IMAGE + fake_phys(test->kernel.fake, test->kernel.text);
}

static const char *name_at(const struct capture_case *test, uint64_t addr)
{
	return ptd_symbol_name(&test->capture.symbols,
			       ptd_symbols_find(&test->capture.symbols, addr));
}

static void set(struct capture_case *test, const char *variable, uint64_t value)
{
	*(uint64_t *)fake_variable(test->kernel.fake, variable, 8) = value;
}

static void names_stop_at_the_end_of_text(void **state)
{
	struct capture_case *test = *state;
	uint64_t start = text_start(test);
	char long_name[501] = "\033";

	memset(long_name + 1, 'x', 499);
	fake_symbol(test->kernel.fake, long_name, start + 16, 'W');
	fake_symbol(test->kernel.fake, "data", start + 32, 'D');
	case_must_build(test);
	assert_string_equal(name_at(test, start - 1), "");
	assert_string_equal(name_at(test, start + 15), "first");
	assert_int_equal(strlen(name_at(test, start + 40)), 503);
	assert_string_equal(name_at(test, start + PAGE + 99), "second");
	assert_string_equal(name_at(test, start + PAGE + 100), "");
	assert_string_equal(name_at(test, 0), "");
	assert_string_equal(name_at(test, UINT64_MAX), "");
}

static struct module *add_module(struct capture_case *test)
{
	static const struct fake_member members[] = {
		{ "module", "list", 0, 16 },
		{ "module", "name", offsetof(struct module, name), 56 },
		{ "module", "kallsyms", offsetof(struct module, kallsyms), 8 },
		{ "module", "mem", offsetof(struct module, mem), 112 },
		{ "module", "core_layout", offsetof(struct module, mem[0]), 16 },
		{ "module", "init_layout", offsetof(struct module, mem[4]), 16 },
		{ "module_memory", NULL, 16, 0 },
		{ "module_memory", "base", 0, 8 },
		{ "module_memory", "size", 8, 4 },
		{ "module_layout", "base", 0, 8 },
		{ "module_layout", "text_size", 8, 4 },
		{ "mod_kallsyms", "symtab", 0, 8 },
		{ "mod_kallsyms", "num_symtab", 8, 4 },
		{ "mod_kallsyms", "strtab", 16, 8 },
	};
	struct fake_dump *fake = test->kernel.fake;
	struct fake_list *modules = fake_variable(fake, "modules", sizeof(*modules));
	struct module *module = fake_alloc(fake, sizeof(*module));

	*module = (struct module){
		.name = "a\nb",
		.kallsyms = fake_virt(fake, &module->symtab),
		.symtab = fake_virt(fake, module->symbols),
		.count = 4,
		.strtab = fake_virt(fake, module->strings),
		.mem = { [0] = { MODULE_TEXT, PAGE }, [4] = { MODULE_INIT, PAGE } },
		.symbols = { [1] = { 1, 't', 0, 1, MODULE_TEXT + 16, 10 },
			     [2] = { 6, 't', 0, 1, MODULE_INIT, 0 },
			     [3] = { 11, 'd', 0, 1, MODULE_TEXT + PAGE, 8 } },
		.strings = "\0work\0init\0data",
	};
	fake_members(fake, members, PTD_ARRAY_SIZE(members));
	fake_list_init(fake, modules);
	fake_list_add(fake, modules, &module->list);
	return module;
}

static void modules_are_named_in_both_layouts(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_symbols *symbols = &test->capture.symbols;

	add_module(test);
	for (int i = 0; i < 2; i++) {
		case_must_build(test);
		case_assert_undamaged(test);
		assert_string_equal(name_at(test, MODULE_TEXT + 25), "work");
		assert_string_equal(name_at(test, MODULE_TEXT + 26), "");
		assert_string_equal(name_at(test, MODULE_TEXT + PAGE), "");
		assert_string_equal(name_at(test, MODULE_INIT + PAGE - 1), "init");
		assert_string_equal(
			ptd_symbol_module(symbols, ptd_symbols_find(symbols, MODULE_INIT)),
			"a\\x0ab");
		fake_rename(test->kernel.fake, "module", "mem", NULL);
	}
}

static void damaged_modules_lose_only_their_names(void **state)
{
	struct capture_case *test = *state;
	struct module *module = add_module(test);

	module->count = UINT32_MAX;
	module->list.next = fake_virt(test->kernel.fake, module);
	case_must_build(test);
	assert_says(test->warnings, "would pass the limit");
	assert_says(test->warnings, "names in modules are missing: the list is broken");
	assert_string_equal(name_at(test, text_start(test)), "first");
}

static void lost_code_is_told_from_no_code(void **state)
{
	struct capture_case *test = *state;
	const struct ptd_code *code = &test->capture.code;
	uint64_t start = text_start(test);
	uint8_t bytes[16];

	case_must_build(test);
	assert_int_equal(ptd_code_read(code, start + PAGE - 4, bytes, 16), 16);
	assert_int_equal(bytes[15], 0x90);
	memset(test->kernel.text + PAGE, 0, PAGE);
	case_must_build(test);
	assert_int_equal(ptd_code_read(code, start + PAGE - 4, bytes, 16), 4);
	assert_int_equal(ptd_code_why_lacking(code, start + PAGE), PTD_CODE_LOST);
	assert_int_equal(ptd_code_why_lacking(code, start + 2 * PAGE), PTD_CODE_UNMAPPED);
	/* The kernel's own text needs no page tables. */
	memset(test->kernel.fake->top_table, 0, PAGE);
	case_must_build(test);
	assert_int_equal(ptd_code_read(code, start, bytes, 16), 16);
}

static int64_t ns_at(struct capture_case *test, uint64_t tsc)
{
	const struct ptd_timebase *clock = &test->capture.timebase;

	case_must_build(test);
	return clock->ns +
	       (int64_t)((__int128)(int64_t)(tsc - clock->tsc) * clock->mult >> clock->shift);
}

/* Half a nanosecond a tick, from 100 ns. */
static uint64_t *add_native_clock(struct capture_case *test)
{
	static const struct fake_member members[] = {
		{ "cyc2ns_data", "cyc2ns_mul", 0, 4 },	   { "cyc2ns_data", "cyc2ns_shift", 4, 4 },
		{ "cyc2ns_data", "cyc2ns_offset", 8, 8 },  { "sched_clock_data", "tick_raw", 0, 8 },
		{ "sched_clock_data", "tick_gtod", 8, 8 },
	};
	uint64_t *data = (uint64_t *)test->kernel.cpus[0] + 256;

	fake_members(test->kernel.fake, members, PTD_ARRAY_SIZE(members));
	fake_symbol(test->kernel.fake, "cyc2ns", 2048, 'A');
	fake_symbol(test->kernel.fake, "sched_clock_data", 2048 + 16, 'A');
	data[0] = 31ull << 32 | 1u << 30;
	data[1] = 100;
	set(test, "__sched_clock_offset", -30);
	return data + 2;
}

static void clock_is_dmesgs_and_anchored_near_the_crash(void **state)
{
	struct capture_case *test = *state;

	add_native_clock(test);
	set(test, "last_jiffies_update", 1ull << 57);
	assert_int_equal(ns_at(test, 1000), 570);
	assert_true(test->capture.timebase.is_dmesg);
	assert_in_range(test->capture.timebase.tsc, (1ull << 58) - (1ull << 32), 1ull << 58);
}

static void unstable_clock_is_an_estimate(void **state)
{
	struct capture_case *test = *state;
	uint64_t *tick = add_native_clock(test);

	set(test, "__sched_clock_stable", 0);
	set(test, "__gtod_offset", 7);
	tick[0] = 500;
	tick[1] = 9000;
	assert_int_equal(ns_at(test, 1000), 9107);
	assert_false(test->capture.timebase.is_dmesg);
}

static void hypervisors_clocks(void **state)
{
	struct capture_case *test = *state;
	uint64_t *pvclock = fake_variable(test->kernel.fake, "hv_clock_boot", 32);

	add_native_clock(test);
	set(test, "__SCK__pv_sched_clock", 0x1234);
	case_must_build(test);
	assert_false(test->capture.timebase.is_dmesg);

	set(test, "kvm_sched_clock_offset", 1000);
	pvclock[1] = 4000;
	pvclock[2] = 50000;
	pvclock[3] = 0xffull << 32 | 1u << 31; /* shifted right once, then halved */
	assert_int_equal(ns_at(test, 4400), 50000 + 100 - 1000 - 30);
	assert_true(test->capture.timebase.is_dmesg);
}

static void put_record(uint8_t *at, uint64_t ns, const char *text)
{
	uint16_t lengths[] = { 48, strlen(text) };

	memcpy(at, &ns, 8);
	memcpy(at + 8, lengths, sizeof(lengths));
	memcpy(at + 16, text, lengths[1]);
}

static void old_log_wraps_and_is_sorted(void **state)
{
	static const char *const want[] = { "early", "one", "two\\x1b", "late" };
	struct capture_case *test = *state;
	struct fake_dump *fake = test->kernel.fake;
	uint8_t *buffer = fake_alloc(fake, 256);

	fake_vmcoreinfo(fake, "SIZE(printk_log)=16\nOFFSET(printk_log.ts_nsec)=0\n"
			      "OFFSET(printk_log.len)=8\nOFFSET(printk_log.text_len)=10");
	set(test, "log_buf", fake_virt(fake, buffer));
	set(test, "log_buf_len", 256);
	set(test, "log_first_idx", 144);
	set(test, "log_next_idx", 48);
	put_record(buffer + 144, 20, "one\ntwo\033");
	put_record(buffer + 192, 10, "early");
	put_record(buffer, 30, "late");
	case_must_build(test);
	case_assert_undamaged(test);
	assert_int_equal(test->capture.log.count, 4);
	for (size_t i = 0; i < 4; i++)
		assert_string_equal(test->capture.log.items[i].text, want[i]);
	memset(buffer, 0, 48);
	case_must_build(test);
	assert_says(test->warnings, "the kernel log is incomplete");
	assert_int_equal(test->capture.log.count, 3);
}

static void a_log_past_its_limits_says_so(void **state)
{
	struct capture_case *test = *state;
	struct fake_dump *fake = test->kernel.fake;
	const uint16_t record_bytes = 4096, text_bytes = record_bytes - 16;
	const size_t size = 3 * PTD_MAX_LOG_BYTES;
	uint8_t *buffer = fake_alloc(fake, size);

	fake_vmcoreinfo(fake, "SIZE(printk_log)=16\nOFFSET(printk_log.ts_nsec)=0\n"
			      "OFFSET(printk_log.len)=8\nOFFSET(printk_log.text_len)=10");
	set(test, "log_buf", fake_virt(fake, buffer));
	set(test, "log_buf_len", size);
	set(test, "log_first_idx", 0);
	set(test, "log_next_idx", size - record_bytes);
	memset(buffer, 'x', size);
	for (size_t at = 0; at < size; at += record_bytes) {
		memcpy(buffer + at + 8, &record_bytes, 2);
		memcpy(buffer + at + 10, &text_bytes, 2);
	}
	case_must_build(test);
	assert_says(test->warnings, "its oldest lines are left out");
	assert_says(test->warnings, "is cut there");
	assert_false(test->capture.damaged);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, case_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(names_stop_at_the_end_of_text),
		TEST(modules_are_named_in_both_layouts),
		TEST(damaged_modules_lose_only_their_names),
		TEST(lost_code_is_told_from_no_code),
		TEST(clock_is_dmesgs_and_anchored_near_the_crash),
		TEST(unstable_clock_is_an_estimate),
		TEST(hypervisors_clocks),
		TEST(old_log_wraps_and_is_sorted),
		TEST(a_log_past_its_limits_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0
/* What is proved, what is assumed, and what is not said at all, on scenes of a few instructions. */
#include <string.h>

#include "scene.h"

#define DATA 0xffff888000001000ull
#define STACK 0xffffc90000003f00ull

#define LOAD_RAX_FROM_RDI "raw 488b07"
#define STORE_RSI_TO_RDI "raw 488937"
#define STORE_RDX_TO_RDI "raw 488917"
#define USE_RAX "raw 48ff00"
#define ADD_8_TO_RBX "raw 4883c308"
#define SET_ESI_5 "raw be05000000"
#define SET_EDX_0 "raw 31d2"
#define SET_ECX_16 "raw b910000000"
#define CMP_RCX_7 "raw 4883f907"
#define CLEAR_ECX "raw 31c9"
#define CLEAR_EDI "raw 31ff"
#define CLEAR_EAX "raw 31c0"
#define SET_RDI_DATA "raw 48bf001000008088ffff"
#define PUSH_RBX "raw 53"
#define POP_RBX "raw 5b"
#define CLEAR_EBX "raw 31db"
#define REP_STOSB "raw f3aa"
#define SHLD_RBX "raw 480fa4c304"
#define POLL "raw 48833e00"
#define VMCALL "raw 0f01c1"

#define HANDLERS                                                                           \
	"asm_exc_page_fault: call page_fault_oops", "page_fault_oops: jz page_fault_oops", \
		"asm_exc_nmi: call crash_nmi_callback",                                    \
		"crash_nmi_callback: jz crash_nmi_callback"

static uint64_t word_in_dump;

static bool read_data(struct ptd_dump *dump, uint64_t va, void *dst, size_t len)
{
	(void)dump;
	if (va == DATA && len == sizeof(word_in_dump))
		memcpy(dst, &word_in_dump, len);
	return va == DATA;
}

static bool has_no_symbol(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	(void)dump;
	(void)name;
	*addr = 0;
	return false;
}

static void with_dump(uint64_t word)
{
	static struct ptd_dump dump = { .read_virt = read_data, .symbol = has_no_symbol };

	word_in_dump = word;
	scene_dump = &dump;
}

/* Ends CPU 0's ring in a fault at @place, and returns the registers that kdump saved there. */
static uint64_t *fault_at(const char *place)
{
	struct ptd_ring *ring = cpu(0);

	packets("fup %s; tip asm_exc_page_fault; tnt T", place);
	scene.machine.panic_cpu = 0;
	ring->saved = (struct ptd_saved_registers){
		true, address(place), { [PTD_RBX] = 0x28, [PTD_RSP] = STACK, [PTD_RDI] = DATA }
	};
	return ring->saved.values;
}

SCENE(the_saved_registers_prove_earlier_ones)
{
	code("f: " ADD_8_TO_RBX "; " ADD_8_TO_RBX "; " USE_RAX, HANDLERS);
	packets("psb f");
	fault_at("f.2");
	expect_has(run("-v values"), " rbx=18 -> rbx=20\n");
	expect_has(run("-v values"), " rbx=20 -> rbx=28\n");
}

SCENE(but_not_if_they_are_of_another_place)
{
	code("f: " ADD_8_TO_RBX "; " USE_RAX, HANDLERS);
	packets("psb f");
	fault_at("f.1");
	cpu(0)->saved.ip = address("f");
	expect_has(run("-v values"), " rbx=? -> rbx=?\n");
}

SCENE(nor_if_the_kernel_ran_on_after_the_trace)
{
	code("f: " ADD_8_TO_RBX "; " USE_RAX, HANDLERS);
	packets("psb f");
	fault_at("f.1");
	scene.freeze.held = true;
	expect_has(run("-v values"), " rbx=? -> rbx=?\n");
}

SCENE(a_branch_proves_what_was_compared)
{
	code("f: " CMP_RCX_7 "; jz g; nop", "g: jz g");
	packets("psb f; tnt TT");
	expect_has(run("-v values"), " rcx=7\n");
}

SCENE(what_goes_through_memory_is_assumed)
{
	code("f: " ADD_8_TO_RBX "; " PUSH_RBX "; " CLEAR_EBX "; " POP_RBX "; " USE_RAX, HANDLERS);
	packets("psb f");
	fault_at("f.4");
	expect_has(run("-v values"), " rbx=~20 -> rbx=~28\n");
	expect_has(run("-v values -P"), " rbx=? -> rbx=?\n");
	expect_lacks(run("-v values -P"), "~");
	expect_has(run("-v values -J -n 5"), "\"assumed\":[\"rbx\"]");
}

SCENE(nothing_is_carried_over_a_gap)
{
	code("f: " ADD_8_TO_RBX "; " SET_RDI_DATA "; " LOAD_RAX_FROM_RDI "; jz g",
	     "g: " ADD_8_TO_RBX "; " USE_RAX, HANDLERS);
	with_dump(0x77);
	packets("psb f; tnt T; ovf; fup g");
	fault_at("g.1");
	expect_has(run("-v values"), " rbx=? -> rbx=?\n");
	expect_has(run("-v values"), "]=? -> rax=?\n");
	expect_has(run("-v values"), " rbx=20 -> rbx=28\n");
}

SCENE(an_instruction_with_no_rule_costs_what_it_writes)
{
	code("f: " SET_ESI_5 "; " ADD_8_TO_RBX "; " SHLD_RBX "; " STORE_RSI_TO_RDI "; " VMCALL
	     "; " USE_RAX,
	     HANDLERS);
	packets("psb f");
	fault_at("f.5");
	expect_has(run("-v values"), " rbx=? -> rbx=?\n");
	expect_has(run("-v values"), " rsi=5 rdi=? -> [?]=5\n");
}

SCENE(a_contradiction_shows_neither_value)
{
	code("f: " SET_ESI_5 "; " USE_RAX, HANDLERS);
	packets("psb f");
	fault_at("f.1")[PTD_RSI] = 6;
	expect_has(run("-v values"), " -> rsi=?\n");
	expect_has(run("-v values -J"), "\"registers\":{}");
	assert_true(was_partial());
}

/* The branch shows that the load read 7, though the dump has 9 there. */
SCENE(a_contradiction_costs_the_assumption_that_reaches_furthest)
{
	code("f: " SET_RDI_DATA "; " STORE_RDX_TO_RDI "; raw 488b0f; " CMP_RCX_7 "; jz g",
	     "g: " CLEAR_ECX "; " SET_EDX_0 "; " USE_RAX, HANDLERS);
	with_dump(9);
	packets("psb f; tnt T");
	fault_at("g.2");
	expect_has(run("-v values"), " rdx=~7 ");
	assert_false(was_partial());
}

SCENE(the_dump_gives_what_was_loaded_unless_it_lacks_the_page)
{
	code("f: " LOAD_RAX_FROM_RDI "; " CLEAR_EAX "; " USE_RAX, HANDLERS);
	with_dump(0x77);
	packets("psb f");
	fault_at("f.2");
	expect_has(run("-v values"), "[ffff888000001000]=~77 -> rax=~77\n");
	cpu(0)->saved.values[PTD_RDI] += 4096;
	expect_has(run("-v values"), "[ffff888000002000]=? -> rax=?\n");
	expect_has(run("-v origin -w rax -e 0:0+0"), "The dump lacks that page.");
	expect_has(run("-v writes -w ffff888000002000"), "the dump lacks that page");
}

/* It had made 6 of its 16 turns. */
SCENE(a_rep_that_faults_has_moved_its_registers)
{
	uint64_t *saved;

	code("f: " SET_ECX_16 "; raw 4889df; " REP_STOSB, HANDLERS);
	packets("psb f");
	saved = fault_at("f.2");
	saved[PTD_RCX] = 10;
	saved[PTD_RBX] = DATA - 6;
	expect_has(run("-v values"), " -> rcx=10\n");
	expect_has(run("-v values"), "rcx=a rdi=ffff888000001000\n");
	expect_has(run("-v writes -w ffff888000000ffa/1"), "[ffff888000000ffa/6]=0...");
	assert_false(was_partial());
}

SCENE(a_store_that_wrote_something_else_is_not_blamed)
{
	code("f: " SET_ESI_5 "; " STORE_RSI_TO_RDI "; " LOAD_RAX_FROM_RDI "; " USE_RAX, HANDLERS);
	packets("psb f");
	fault_at("f.3")[PTD_RSI] = 5;
	expect_has(run("-v summary"), "something that is not seen wrote there since");
	expect_has(run("-v origin -P"), "cannot be proved");
}

SCENE(the_store_of_another_cpu_is_found_if_it_came_before_the_load)
{
	code("f: " SET_ESI_5 "; " STORE_RSI_TO_RDI "; jz g",
	     "g: jz g; " LOAD_RAX_FROM_RDI "; " USE_RAX,
	     "early: " SET_RDI_DATA "; " SET_EDX_0 "; " STORE_RDX_TO_RDI "; jz wait",
	     "wait: " POLL "; jz wait; " POLL "; jz late", "late: " STORE_RDX_TO_RDI "; jz late",
	     HANDLERS);
	packets("psb f 100; tnt T; tsc 110; tnt T; tsc 300; tnt TN; tsc 310");
	fault_at("g.2")[PTD_RSI] = 5;
	packets("tsc 320; tnt T");
	cpu(1);
	packets("psb early 200; tnt T; tsc 210; tnt T; tsc 500; tnt TNT; tsc 510; tnt T");
	expect_has(run("-v summary"), "wrote [ffff888000001000]=0 at early.2");
	expect_has(run("-v summary"), "That was on CPU 1");
	expect_lacks(run("-v writes -w ffff888000001004/1"), "late");
	expect_has(run("-v writes -a -w ffff888000001004/1"), "late on CPU 1");
	expect_has(run("-v writes -w ffff888000001008"), "no store is known to have hit it");
}

SCENE(a_call_through_a_null_pointer_is_followed_to_its_load)
{
	code("f: " LOAD_RAX_FROM_RDI "; call*", HANDLERS);
	packets("psb f; raw 6d000000000000; raw 3d0000; tip asm_exc_page_fault 3; tnt T");
	scene.machine.panic_cpu = 0;
	expect_has(run("-v summary"), "rax=0 was the target of the branch");
	expect_has(run("-v summary"), "It comes from a load of [?]=0 at f,");
}

SCENE(the_stack_protector_s_check_is_followed_to_the_store)
{
	code("f: " SET_ESI_5 "; raw 4889e7; " STORE_RSI_TO_RDI
	     "; raw 488b0424; raw 65482b042528000000; jz f; call __stack_chk_fail",
	     "__stack_chk_fail: nop; call panic", "panic: jz panic");
	packets("psb f; tnt NT");
	scene.machine.panic_cpu = 0;
	expect_has(run("-v summary"), "wrote [?]=5 at f.2");
}

SCENE(a_crash_that_is_about_no_value_says_so)
{
	code("f: call panic", "panic: jz panic");
	packets("psb f; tnt T");
	scene.machine.panic_cpu = 0;
	expect_has(run("-v origin"),
		   "error: the trace of dump.0 does not end in a fault that is about a value");
	expect_lacks(run("-v summary"), "The value");
}

SCENE(a_call_has_its_arguments_and_its_result)
{
	code("f: " CLEAR_EDI "; " SET_ESI_5 "; call g; jz f", "g: raw b82a000000; ret");
	packets("psb f; tnt TN");
	expect_has(run("-v calls -A"), "-> g (rdi=0, rsi=5) returns rax=2a\n");
	expect_has(run("-v callers -f g -A"), "g (rdi=0, rsi=5) returns rax=2a\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(the_saved_registers_prove_earlier_ones),
		scene_test(but_not_if_they_are_of_another_place),
		scene_test(nor_if_the_kernel_ran_on_after_the_trace),
		scene_test(a_branch_proves_what_was_compared),
		scene_test(what_goes_through_memory_is_assumed),
		scene_test(nothing_is_carried_over_a_gap),
		scene_test(an_instruction_with_no_rule_costs_what_it_writes),
		scene_test(a_contradiction_shows_neither_value),
		scene_test(a_contradiction_costs_the_assumption_that_reaches_furthest),
		scene_test(the_dump_gives_what_was_loaded_unless_it_lacks_the_page),
		scene_test(a_rep_that_faults_has_moved_its_registers),
		scene_test(a_store_that_wrote_something_else_is_not_blamed),
		scene_test(the_store_of_another_cpu_is_found_if_it_came_before_the_load),
		scene_test(a_call_through_a_null_pointer_is_followed_to_its_load),
		scene_test(the_stack_protector_s_check_is_followed_to_the_store),
		scene_test(a_crash_that_is_about_no_value_says_so),
		scene_test(a_call_has_its_arguments_and_its_result),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

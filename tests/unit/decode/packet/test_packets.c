// SPDX-License-Identifier: GPL-2.0
/* The packets view: every kind of packet, and bytes that are none. */
#include <stdio.h>
#include <string.h>

#include "scene.h"

static const char *listing(void)
{
	return run("-v packets -n all -a");
}

/* The bytes are laid out from the SDM's figures, not by an encoder. */
SCENE(every_kind_has_its_size_and_values)
{
	static const struct {
		const char *hex, *line;
	} kinds[] = {
		{ "00", "pad" },
		{ "30", "tnt8 TNNN" },
		{ "02a3810000000000", "tnt64 NNNNNNT" },
		{ "02c87856341200", "vmcs\t12345678000" },
		{ "02c3880123456789abcdef", "mnt\tefcdab8967452301" },
		{ "0243211000000000", "pip\t10200 nr" },
		{ "1901020304050607", "tsc\t1976943448883713" },
		{ "0273f8f6001001", "tma\tctc=63224 fc=272" },
		{ "02031a00", "cbr\t26" },
		{ "597c", "mtc\t124" },
		{ "fb", "cyc\t31" },
		{ "0f0302", "cyc\t4129" },
		{ "9901", "mode.exec lma=1 cs.d=0" },
		{ "9902", "mode.exec lma=0 cs.d=1" },
		{ "9920", "mode.tsx" },
		{ "9921", "mode.tsx intx" },
		{ "9922", "mode.tsx txabort" },
		{ "cd0807060504030201", "tip\t6: 102030405060708" },
		{ "9d665544332211", "fup\t4: 102112233445566" },
		{ "51ddccbbaa", "tip.pge\t2: 1021122aabbccdd" },
		{ "210100", "tip.pgd\t1: 1021122aabb0001" },
		{ "6d000000000080", "tip\t3: ffff800000000000" },
		{ "021278563412", "ptw\t0: 12345678" },
		{ "02b20100000000000080", "ptw\t1: 8000000000000001 ip" },
		{ "0262", "exstop" },
		{ "02e2", "exstop ip" },
		{ "02c22000000001000000", "mwait\thints=20 ext=1" },
		{ "02220021", "pwre\tstate=2 sub=1" },
		{ "02a21201000000", "pwrx\tlast=1 deepest=2 interrupt" },
		{ "0283", "tracestop" },
		{ "02f3", "ovf" },
	};
	char want[2048] = "0\tpsb\n10\tpsbend\n";
	size_t offset = 18, len = strlen(want);

	code("f: nop");
	packets("psb -");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(kinds); i++) {
		packets("raw %s", kinds[i].hex);
		len += sprintf(want + len, "%zx\t%s\n", offset, kinds[i].line);
		offset += strlen(kinds[i].hex) / 2;
	}
	sprintf(want + len, "1 overflows\n");
	expect(listing(), want);
	assert_false(was_partial());
}

SCENE(cfe_and_evd_are_read)
{
	code("f: nop");
	packets("psb -; raw 02130120; raw 0253000102030405060708; mtc 1");
	expect(listing(), "0\tpsb\n10\tpsbend\n"
			  "12\tcfe\ttype=1 vector=32\n"
			  "16\tevd\t0: 807060504030201\n"
			  "21\tmtc\t1\n");
	assert_false(was_partial());
}

/* A BIP's first byte would pass for a TNT. */
SCENE(a_pebs_block_is_not_read_as_branches)
{
	code("f: jz f; ret");
	packets("psb f; tnt T; raw 026381; raw 0c06060606; raw 0233; psb f; tnt N");
	expect_has(listing(), "1a\tunknown\tbbp: 10 bytes skipped\n24\tpsb\n");
	expect(flow(""), "f <unknown-packet> f");
}

SCENE(trig_has_a_count_or_none)
{
	code("f: nop");
	packets("psb -; raw d90001; raw d9c0a10201; mtc 1");
	expect_has(listing(), "12\ttrig\t1\n15\ttrig\ta1 icnt=258 ip\n1a\tmtc\t1\n");
}

SCENE(an_address_outlasts_a_pgd_without_one)
{
	code("f: nop", "g: nop");
	packets("psb f; pgd -; pge g");
	expect_has(listing(), "tip.pgd\t0: 0\n1a\ttip.pge\t1: ffffffff81000080 <g>\n");
}

SCENE(a_long_name_is_whole)
{
	char name[501] = "", source[520];

	memset(name, 'x', 500);
	sprintf(source, "%s: jmp*", name);
	code(source);
	packets("psb %s; tip %s", name, name);
	expect_has(listing(), name);
	expect_has(run("-v insns"), name);
	expect_has(run("-v branches"), name);
	expect_has(run("-v calls"), name);
	expect_has(run("-v stack"), name);
}

SCENE(bytes_with_no_psb_have_no_sync_point)
{
	code("f: nop");
	for (int i = 0; i < 96; i++)
		packets("tnt T");
	expect(listing(), "no sync point\n96 bytes undecoded\n");
	expect(flow(""), "");
	expect_has(run("-v summary"), "no sync point");
}

SCENE(periods_after_a_psb_with_no_end_decode)
{
	code("f: jz f; ret");
	packets("psb+; fup f; tnt TT; psb+; fup f; psb f; tnt N");
	expect_has(listing(), "\ttnt8 N\n");
	expect(flow(""), "<bad-packet> <bad-packet> f");
}

SCENE(bytes_before_the_first_psb_are_no_damage)
{
	code("f: nop");
	packets("raw ffff05; psb -");
	expect(listing(), "3\tpsb\n13\tpsbend\n3 bytes undecoded\n");
	assert_false(was_partial());
}

SCENE(a_payload_that_ends_like_a_psb_does_not_move_it)
{
	code("f: nop");
	packets("psb -; raw 2d0282; psb -");
	expect(listing(), "0\tpsb\n10\tpsbend\n12\ttip\t1: 8202\n15\tpsb\n25\tpsbend\n");
}

SCENE(a_missing_page_is_never_pad)
{
	code("f: jz f; ret");
	packets("psb f; tnt T; missing 100; tnt TT; psb f; tnt N");
	expect_has(listing(), "19\ttnt8 T\n1a\tgap\ttrace-missing: 101 bytes skipped\n7f\tpsb\n");
	expect(flow(""), "f <trace-missing> f");
	assert_true(was_partial());
}

SCENE(addresses_after_damage_in_the_last_period_still_show)
{
	code("f: jmp*", "g: nop; jz g; jmp*");
	packets("psb f; tip f; raw 05050505; tnt TT; tip g 2; tnt N; tip f");
	expect_has(listing(), "1c\tgap\tbad-packet: 5 bytes skipped\n"
			      "21\ttip\t2: ffffffff81000080 <g>\n");
	expect_has(listing(), "\n5 bytes undecoded\n");
	expect(flow(""), "f <bad-packet> g g.1 g.2");
	assert_true(was_partial());
}

SCENE(so_do_those_after_missing_pages)
{
	code("f: jmp*", "g: nop; jz g; jmp*");
	cpu(0)->ctl |= PTD_CTL_USER;
	packets("psb f; tip f; missing 16; tnt T; missing 16; tnt T; tip g 2; tnt N; tip f");
	packets("missing 8; tip f 2; tip f");
	expect_has(listing(), "1c\tgap\ttrace-missing: 34 bytes skipped\n3e\ttip\t2: ");
	expect_has(listing(), "\n42 bytes undecoded\n");
	expect(flow(""), "f <trace-missing> g g.1 g.2 <trace-missing> f");
}

SCENE(a_user_address_is_not_taken_for_the_kernels)
{
	code("f: jmp*", "g: jz g");
	cpu(0)->ctl |= PTD_CTL_USER;
	packets("psb 0x7f0000000000; raw 05; tip 0x7f0081000000; tip g; tnt N");
	expect_lacks(listing(), "<f>");
	expect(flow(""), "<user> <bad-packet> g");
}

SCENE(no_address_is_made_up_from_damage)
{
	code("f: jmp*", "g: nop; jz g; jmp*");
	/* A TIP to where there is no code, a short one, and one that more damage follows. */
	packets("psb f; tip f; raw 05; tip 0xffffffff83000000; tip g 1; tip g 2; raw 0505");
	expect_has(listing(), "1c\tgap\tbad-packet: 16 bytes skipped\n16 bytes undecoded\n");
	expect(flow(""), "f <bad-packet>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(every_kind_has_its_size_and_values),
		scene_test(cfe_and_evd_are_read),
		scene_test(a_pebs_block_is_not_read_as_branches),
		scene_test(trig_has_a_count_or_none),
		scene_test(an_address_outlasts_a_pgd_without_one),
		scene_test(a_long_name_is_whole),
		scene_test(bytes_with_no_psb_have_no_sync_point),
		scene_test(periods_after_a_psb_with_no_end_decode),
		scene_test(bytes_before_the_first_psb_are_no_damage),
		scene_test(a_payload_that_ends_like_a_psb_does_not_move_it),
		scene_test(a_missing_page_is_never_pad),
		scene_test(addresses_after_damage_in_the_last_period_still_show),
		scene_test(so_do_those_after_missing_pages),
		scene_test(a_user_address_is_not_taken_for_the_kernels),
		scene_test(no_address_is_made_up_from_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0
/* Long runs, which the walker takes by hops, against a model of the CPU that made them. */
#include "scene.h"

#include <stdlib.h>

#include "base/out.h"

#define CPU_RETURN_STACK 64
#define MAX_DEPTH 150

struct model {
	unsigned int seed;
	bool compresses;
	char bits[7];
	unsigned int bit_count, known_calls;
	struct ptd_out ran;
};

static void flush_bits(struct model *model)
{
	model->bits[model->bit_count] = '\0';
	if (model->bit_count)
		packets("tnt %s", model->bits);
	model->bit_count = 0;
}

static void add_bit(struct model *model, bool taken)
{
	model->bits[model->bit_count++] = taken ? 'T' : 'N';
	if (model->bit_count == 6)
		flush_bits(model);
	if (rand_r(&model->seed) % 64 == 0)
		packets("pad");
}

static void ran(struct model *model, const char *places)
{
	ptd_out_printf(&model->ran, "%s%s", model->ran.text.count ? " " : "", places);
}

static bool branch(struct model *model, const char *place, int percent_taken)
{
	bool taken = rand_r(&model->seed) % 100 < percent_taken;

	ran(model, place);
	add_bit(model, taken);
	return taken;
}

static void call(struct model *model, const char *place)
{
	ran(model, place);
	model->known_calls += model->known_calls < CPU_RETURN_STACK;
}

static void return_to(struct model *model, const char *place)
{
	if (model->compresses && model->known_calls) {
		add_bit(model, true);
	} else {
		flush_bits(model);
		packets("tip %s", place);
	}
	model->known_calls -= !!model->known_calls;
}

/* It calls itself, sometimes deeper than the CPU's stack of returns. */
static void run_g(struct model *model)
{
	int percent_ending = rand_r(&model->seed) % 2 ? 50 : 1;
	unsigned int depth = 0;

	for (; !branch(model, "g", depth < MAX_DEPTH ? percent_ending : 100); depth++)
		call(model, "g.1");
	do {
		ran(model, "g.2 thunk");
		return_to(model, depth ? "g.2" : "f.2");
	} while (depth--);
}

static void check_seed(unsigned int seed, bool compresses)
{
	PTD_AUTO(ptd_out_fini) struct ptd_out text = { 0 };
	struct model model = { .seed = seed, .compresses = compresses };

	cpu(0)->length = 0;
	cpu(0)->ctl |= compresses ? 0 : PTD_CTL_DIS_RETC;
	packets("psb f");
	for (int turn = 0; turn < 60; turn++) {
		if (!branch(&model, "f", 30)) {
			call(&model, "f.1");
			run_g(&model);
		}
		call(&model, "f.2");
		call(&model, "h h.1 h.2 h.3 h.4");
		ran(&model, "thunk");
		return_to(&model, "h.5");
		ran(&model, "h.5");
		return_to(&model, "f.3");
		ran(&model, "f.3");
	}
	branch(&model, "f", 50);
	flush_bits(&model);
	text = model.ran;
	expect(flow("-n all"), ptd_out_take(&text));
	assert_false(was_partial());
}

static void check_seeds(bool compresses)
{
	code("f: jz f.2; call g; call h; jmp f", "g: jz g.2; call g; jmp thunk",
	     "h: jmp h.1; jmp h.2; jmp h.3; jmp h.4; call thunk; ret", "thunk: ret");
	for (unsigned int seed = 1; seed <= 10; seed++)
		check_seed(seed, compresses);
}

SCENE(with_return_compression)
{
	check_seeds(true);
}

SCENE(without_return_compression)
{
	check_seeds(false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(with_return_compression),
		scene_test(without_return_compression),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

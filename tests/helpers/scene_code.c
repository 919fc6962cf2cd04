// SPDX-License-Identifier: GPL-2.0
/* Assembles a scene's code. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "dump/dump.h"
#include "scene.h"

#define FUNCTION_BYTES 128
#define MAX_PLACES 512
#define MAX_NAME 600

static const struct mnemonic {
	const char *name, *hex;
	bool has_target; /* four more bytes */
} mnemonics[] = {
	{ "nop", "90", false },		  { "nop5", "0f1f440000", false },
	{ "ret", "c3", false },		  { "int3", "cc", false },
	{ "ud2", "0f0b", false },	  { "pause", "f390", false },
	{ "iret", "48cf", false },	  { "sysret", "480f07", false },
	{ "erets", "f20f01ca", false },	  { "vmresume", "0f01c3", false },
	{ "rdtsc", "0f31", false },	  { "wrmsr", "0f30", false },
	{ "setcr3", "0f22df", false },	  { "setret", "48890424", false },
	{ "dropret", "4883c408", false }, { "ptwrite", "f30faee0", false },
	{ "mwait", "0f01c9", false },	  { "xend", "0f01d5", false },
	{ "call*", "ffd0", false },	  { "jmp*", "ffe0", false },
	{ "call", "e8", true },		  { "jmp", "e9", true },
	{ "jz", "0f84", true },		  { "xbegin", "c7f8", true },
	{ "raw", NULL, false },
};

static uint8_t text[PTD_PAGE_SIZE];
static struct {
	char name[MAX_NAME];
	uint64_t ip;
} places[MAX_PLACES];
static size_t place_count;

uint64_t address(const char *place)
{
	if (isdigit((unsigned char)*place))
		return strtoull(place, NULL, 0);
	for (size_t i = 0; i < place_count; i++)
		if (!strcmp(places[i].name, place))
			return places[i].ip;
	fail_msg("the code has no %s", place);
	return 0;
}

const char *scene_place(uint64_t ip)
{
	for (size_t i = 0; i < place_count; i++)
		if (places[i].ip == ip)
			return places[i].name;
	return NULL;
}

/* Returns the instruction's size. With NULL @bytes it does no more. */
static size_t encode(const char *insn, uint64_t ip, uint8_t *bytes)
{
	const struct mnemonic *known = mnemonics;
	const char *hex;
	char name[16] = "", target[MAX_NAME] = "";
	size_t size;

	assert_true(sscanf(insn, "%15s %599s", name, target) > 0);
	while (strcmp(known->name, name))
		assert_true(++known < mnemonics + PTD_ARRAY_SIZE(mnemonics));
	hex = known->hex ?: target;
	size = strlen(hex) / 2;
	for (size_t i = 0; bytes && i < size; i++)
		assert_int_equal(sscanf(hex + 2 * i, "%2hhx", &bytes[i]), 1);
	if (bytes && known->has_target)
		memcpy(bytes + size, &(uint32_t){ address(target) - (ip + size + 4) }, 4);
	return size + (known->has_target ? 4 : 0);
}

static void add_place(const char *function, unsigned int index, uint64_t ip)
{
	assert_true(place_count < MAX_PLACES);
	snprintf(places[place_count].name, MAX_NAME, index ? "%.580s.%u" : "%.580s", function,
		 index);
	places[place_count++].ip = ip;
}

/* The first pass learns the places, and the second writes the bytes. */
static void assemble(const char *source, uint64_t start, bool is_second_pass)
{
	PTD_AUTO(ptd_free_ptr) char *copy = strdup(source);
	char name[MAX_NAME] = "", module[64] = "", *rest = copy;
	bool has_symbol = *source != '?';
	unsigned int index = 0;
	uint64_t ip = start;
	struct ptd_error err;

	assert_true(sscanf(strsep(&rest, ":") + !has_symbol, "%599s [%63[^]]", name, module) > 0);
	for (const char *insn; (insn = strsep(&rest, ";")); index++) {
		if (!is_second_pass)
			add_place(name, index, ip);
		ip += encode(insn, ip, is_second_pass ? text + (ip - SCENE_TEXT) : NULL);
	}
	if (is_second_pass)
		return;
	add_place(name, index, ip);
	if (has_symbol)
		assert_int_equal(ptd_symbols_add(&scene.symbols, start, start + FUNCTION_BYTES,
						 name, *module ? module : NULL, &err),
				 PTD_OK);
}

void scene_assemble(const char *const *functions)
{
	struct ptd_error err;

	place_count = 0;
	memset(text, 0xcc, sizeof(text));
	for (int pass = 0; pass < 2; pass++)
		for (size_t i = 0; functions[i]; i++)
			assemble(functions[i], SCENE_TEXT + i * FUNCTION_BYTES, pass);
	assert_int_equal(ptd_symbols_seal(&scene.symbols, &err), PTD_OK);
	assert_true(ptd_vec_push(&scene.code.pages,
				 (struct ptd_code_page){ .addr = SCENE_TEXT, .bytes = text }));
}

void patched(uint64_t tsc, const char *place, const char *before, const char *after)
{
	struct ptd_patch patch = { .tsc = tsc, .addr = address(place) };
	size_t old_size = encode(before, patch.addr, patch.old_bytes);
	size_t new_size = encode(after, patch.addr, patch.new_bytes);

	patch.len = PTD_MIN(old_size, new_size);
	assert_true(ptd_vec_push(&scene.sideband.patches, patch));
}

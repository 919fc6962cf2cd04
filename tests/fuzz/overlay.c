// SPDX-License-Identifier: GPL-2.0
/* A sound dump seen through the damage that an input describes. */
#include "extract/extract.h"
#include "overlay.h"

#include <stdio.h>

/* A real kernel's whole table would take most of each run. */
#define SYMBOLS_SHOWN 64
/* Of a long array, a few elements are as good a target as all. */
#define READS_PER_PAGE 48

static struct overlay *of(struct ptd_dump *dump)
{
	return (struct overlay *)dump;
}

static void learn(struct overlay *overlay, uint64_t addr, size_t len)
{
	size_t neighbours = 0;

	ptd_vec_for_each(read, &overlay->reads) {
		if (read->addr == addr)
			return;
		neighbours += read->addr / PTD_PAGE_SIZE == addr / PTD_PAGE_SIZE;
	}
	if (len && neighbours < READS_PER_PAGE)
		fuzz_require(ptd_vec_push(&overlay->reads, (struct overlay_read){ addr, len }));
}

static bool apply(struct overlay *overlay, uint64_t addr, uint8_t *dst, size_t len)
{
	if (overlay->is_learning)
		learn(overlay, addr, len);
	for (size_t i = 0; i < overlay->edit_count; i++) {
		const struct overlay_edit *edit = &overlay->edits[i];
		uint64_t end = PTD_MIN(addr + len, edit->addr + edit->len);

		for (uint64_t at = PTD_MAX(addr, edit->addr); at < end; at++) {
			if (edit->is_missing)
				return false;
			dst[at - addr] = edit->value >> (at - edit->addr) % 8 * 8;
		}
	}
	return true;
}

static bool overlay_virt(struct ptd_dump *dump, uint64_t va, void *dst, size_t len)
{
	return of(dump)->sound->read_virt(of(dump)->sound, va, dst, len) &&
	       apply(of(dump), va, dst, len);
}

static bool overlay_phys(struct ptd_dump *dump, uint64_t pa, void *dst, size_t len)
{
	return of(dump)->sound->read_phys(of(dump)->sound, pa, dst, len) &&
	       apply(of(dump), pa, dst, len);
}

/* Look-ups in a real kernel's symbols and types are slow, so their answers are kept. */
static struct overlay_answer *recall(struct ptd_dump *dump, char kind, const char *name,
				     const char *member, bool *is_new)
{
	char question[160] = { kind };

	stpcpy(stpcpy(stpcpy(question + 1, name), "."), member);
	*is_new = false;
	ptd_vec_for_each(answer, &of(dump)->answers)
		if (*answer->question == kind && !strcmp(answer->question, question))
			return answer;
	*is_new = true;
	fuzz_require(ptd_vec_push(&of(dump)->answers,
				  (struct overlay_answer){ .question = strdup(question) }));
	return ptd_vec_last(&of(dump)->answers);
}

static bool overlay_symbol(struct ptd_dump *dump, const char *name, uint64_t *addr)
{
	bool is_new;
	struct overlay_answer *answer = recall(dump, 's', name, "", &is_new);

	if (is_new)
		answer->found = of(dump)->sound->symbol(of(dump)->sound, name, &answer->value);
	*addr = answer->value;
	return answer->found;
}

static long measure(struct ptd_dump *dump, char kind, const char *type, const char *member)
{
	struct ptd_dump *sound = of(dump)->sound;
	bool is_new;
	struct overlay_answer *answer = recall(dump, kind, type, member, &is_new);

	if (is_new)
		answer->value = kind == 'o' ? sound->member_offset(sound, type, member) :
				kind == 'm' ? sound->member_size(sound, type, member) :
					      sound->struct_size(sound, type);
	return (long)answer->value;
}

static long overlay_struct_size(struct ptd_dump *dump, const char *type)
{
	return measure(dump, 't', type, "");
}

static long overlay_member_offset(struct ptd_dump *dump, const char *type, const char *member)
{
	return measure(dump, 'o', type, member);
}

static long overlay_member_size(struct ptd_dump *dump, const char *type, const char *member)
{
	return measure(dump, 'm', type, member);
}

struct symbol_walk {
	ptd_symbol_fn fn;
	void *ctx;
	unsigned int count;
};

static enum ptd_status pass_symbol(void *ctx, uint64_t addr, char type, const char *name,
				   struct ptd_error *err)
{
	struct symbol_walk *walk = ctx;

	return walk->count++ < SYMBOLS_SHOWN ? walk->fn(walk->ctx, addr, type, name, err) :
					       PTD_CLOSED;
}

static enum ptd_status overlay_each_symbol(struct ptd_dump *dump, ptd_symbol_fn fn, void *ctx,
					   struct ptd_error *err)
{
	struct symbol_walk walk = { fn, ctx, 0 };
	enum ptd_status status = of(dump)->sound->each_symbol(of(dump)->sound, pass_symbol, &walk,
							      err);

	return status == PTD_CLOSED ? PTD_OK : status;
}

static bool overlay_vmcoreinfo(struct ptd_dump *dump, const char *key, char *value, size_t size)
{
	return of(dump)->sound->vmcoreinfo(of(dump)->sound, key, value, size);
}

static bool overlay_last_ip(struct ptd_dump *dump, unsigned int cpu, uint64_t *ip)
{
	return of(dump)->sound->last_ip(of(dump)->sound, cpu, ip);
}

void overlay_init(struct overlay *overlay, struct ptd_dump *sound)
{
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	struct ptd_error err;

	overlay->sound = sound;
	overlay->dump = (struct ptd_dump){
		.read_virt = overlay_virt,
		.read_phys = overlay_phys,
		.symbol = overlay_symbol,
		.each_symbol = overlay_each_symbol,
		.struct_size = overlay_struct_size,
		.member_offset = overlay_member_offset,
		.member_size = overlay_member_size,
		.vmcoreinfo = overlay_vmcoreinfo,
		.last_ip = overlay_last_ip,
		.max_pfn = sound->max_pfn,
	};
	overlay->is_learning = true;
	fuzz_require(ptd_extract(&capture, &overlay->dump, &(struct ptd_capture_request){ 0 },
				 &fuzz_host, &err) == PTD_OK);
	overlay->is_learning = false;
}

/* Picks up to 8 bytes that are read, and gives them their sound value. */
static struct overlay_edit pick(const struct overlay *overlay, struct fuzz_input *input)
{
	struct overlay_read read = overlay->reads.items[fuzz_take(input, 2) % overlay->reads.count];
	uint64_t offset = fuzz_take(input, 1) * 4;
	struct ptd_dump *sound = overlay->sound;
	struct overlay_edit edit = { 0 };

	offset %= read.len;
	edit.addr = read.addr + offset;
	edit.len = PTD_MIN(8, read.len - offset);
	((int64_t)edit.addr < 0 ? sound->read_virt : sound->read_phys)(sound, edit.addr,
								       &edit.value, edit.len);
	return edit;
}

static struct overlay_edit take_edit(const struct overlay *overlay, struct fuzz_input *input)
{
	struct overlay_edit edit = pick(overlay, input);
	uint64_t how = fuzz_take(input, 1), page = edit.addr & -PTD_PAGE_SIZE;

	switch (how % 8) {
	case 0:
		edit.value = fuzz_take(input, edit.len);
		break;
	case 1:
		edit.len = PTD_MIN(edit.len, 4);
		edit.value = fuzz_take(input, edit.len);
		break;
	case 2:
		edit.value += (int8_t)fuzz_take(input, 1);
		break;
	case 3:
		edit.value ^= 1ull << fuzz_take(input, 1) % 64;
		break;
	case 4: /* These two make loops, and objects that are shared. */
		edit.value = pick(overlay, input).value;
		break;
	case 5:
		edit.value = how & 8 ? edit.addr : pick(overlay, input).addr;
		break;
	case 6:
		edit.value = how & 8 ? UINT64_MAX : 0;
		break;
	default:
		return (struct overlay_edit){ page, PTD_PAGE_SIZE, how & 16 ? edit.value : 0,
					      .is_missing = how & 8 };
	}
	return edit;
}

void overlay_run(struct overlay *overlay, struct fuzz_input input)
{
	unsigned int choice = fuzz_take(&input, 1);

	overlay->edit_count = 0;
	while (input.size && overlay->edit_count < OVERLAY_MAX_EDITS)
		overlay->edits[overlay->edit_count++] = take_edit(overlay, &input);
	if (choice < 0xd0 || !overlay->is_decoded)
		choice %= FUZZ_CAPTURE_CHOICES;
	fuzz_run_choice(choice, &(struct ptd_source){ .dump = &overlay->dump });
}

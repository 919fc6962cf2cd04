// SPDX-License-Identifier: GPL-2.0
/* Struct layouts from BTF, through libbpf. */
#include "dump/file/types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "base/vec.h"

/* A distribution's kernel has about 5 MiB. */
#define MAX_BTF_BYTES (256u << 20)

struct named_function {
	const char *name;
	uint32_t prototype;
};

struct btf_types {
	struct ptd_types types;
	struct btf *btf;
	PTD_VEC(const struct btf_type *) structs; /* under a tenth of all types */
	PTD_VEC(struct named_function) functions; /* by name, once one has been asked for */
};

struct type_search {
	const struct btf *btf;
	const char *member;
	unsigned int members_seen;
};

static bool is_named(const struct btf *btf, uint32_t name_offset, const char *name)
{
	const char *actual = btf__name_by_offset(btf, name_offset);

	return actual && !strcmp(actual, name);
}

/* libbpf checks that the types are well framed, but not what they refer to. */
static const struct btf_type *resolve(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (unsigned int depth = 0; type && depth < PTD_MAX_TYPE_DEPTH; depth++) {
		if (!btf_is_mod(type) && !btf_is_typedef(type))
			return type;
		type = btf__type_by_id(btf, type->type);
	}
	return NULL;
}

static bool find_member(struct type_search *search, const struct btf_type *type, unsigned int depth,
			struct ptd_member *found)
{
	if (!type || !btf_is_composite(type) || depth > PTD_MAX_TYPE_DEPTH)
		return false;
	for (unsigned int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (++search->members_seen > PTD_MAX_TYPE_MEMBERS)
			return false;
		if (member->name_off && is_named(search->btf, member->name_off, search->member))
			*found = (struct ptd_member){
				.size = PTD_MAX(btf__resolve_size(search->btf, member->type), -1)
			};
		else if (member->name_off ||
			 !find_member(search, resolve(search->btf, member->type), depth + 1, found))
			continue;
		found->offset += btf_member_bit_offset(type, i) / 8;
		return true;
	}
	return false;
}

static bool find(struct ptd_types *types, const char *name, const char *member,
		 struct ptd_member *found)
{
	struct btf_types *self = (struct btf_types *)types;
	struct type_search search = { .btf = self->btf, .member = member };

	ptd_vec_for_each(type, &self->structs) {
		if (!is_named(self->btf, (*type)->name_off, name))
			continue;
		*found = (struct ptd_member){ .size = (*type)->size };
		if (!member || find_member(&search, *type, 0, found))
			return true;
	}
	return false;
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct named_function *)left)->name,
		      ((const struct named_function *)right)->name);
}

static void index_functions(struct btf_types *self)
{
	for (uint32_t id = 1; id < btf__type_cnt(self->btf); id++) {
		const struct btf_type *type = btf__type_by_id(self->btf, id);
		const char *name = btf_is_func(type) ?
					   btf__name_by_offset(self->btf, type->name_off) :
					   NULL;

		if (name &&
		    !ptd_vec_push(&self->functions, (struct named_function){ name, type->type }))
			break;
	}
	if (self->functions.count)
		qsort(self->functions.items, self->functions.count, sizeof(*self->functions.items),
		      by_name);
}

static bool find_prototype(struct ptd_types *types, const char *function,
			   struct ptd_prototype *prototype)
{
	struct btf_types *self = (struct btf_types *)types;
	const struct named_function *found = NULL;
	const struct btf_type *type;

	if (!self->functions.count)
		index_functions(self);
	if (self->functions.count)
		found = bsearch(&(struct named_function){ .name = function }, self->functions.items,
				self->functions.count, sizeof(*found), by_name);
	type = found ? btf__type_by_id(self->btf, found->prototype) : NULL;
	if (!type || !btf_is_func_proto(type))
		return false;
	for (const struct btf_param *one = btf_params(type);
	     one < btf_params(type) + btf_vlen(type); one++)
		if (!ptd_prototype_add(prototype, btf__name_by_offset(self->btf, one->name_off),
				       btf__resolve_size(self->btf, one->type)))
			break;
	return ptd_prototype_set_result(prototype,
					type->type ? btf__resolve_size(self->btf, type->type) : 0);
}

static void free_types(struct ptd_types *types)
{
	struct btf_types *self = (struct btf_types *)types;

	ptd_vec_fini(&self->structs);
	ptd_vec_fini(&self->functions);
	btf__free(self->btf);
	free(self);
}

static enum ptd_status index_structs(struct btf_types *self, struct ptd_error *err)
{
	if (!self->btf && errno == ENOMEM)
		return ptd_fail_memory(err);
	if (!self->btf)
		return ptd_fail(err, PTD_CORRUPT, "the BTF is damaged, or too new for this libbpf");
	btf__set_pointer_size(self->btf, sizeof(uint64_t));
	for (uint32_t id = 1; id < btf__type_cnt(self->btf); id++) {
		const struct btf_type *type = btf__type_by_id(self->btf, id);

		if (btf_is_struct(type) && type->name_off && !ptd_vec_push(&self->structs, type))
			return ptd_fail_memory(err);
	}
	return PTD_OK;
}

enum ptd_status ptd_types_from_btf(struct ptd_types **types, const void *bytes, size_t size,
				   struct ptd_error *err)
{
	struct btf_types *self = calloc(1, sizeof(*self));
	enum ptd_status status;

	if (!self)
		return ptd_fail_memory(err);
	libbpf_set_print(NULL);
	self->types = (struct ptd_types){ find, free_types, find_prototype };
	errno = 0;
	self->btf = size <= MAX_BTF_BYTES ? btf__new(bytes, size) : NULL;
	if (libbpf_get_error(self->btf))
		self->btf = NULL;
	status = index_structs(self, err);
	if (status == PTD_OK)
		*types = &self->types;
	else
		free_types(&self->types);
	return status;
}

enum ptd_status ptd_types_from_dump(struct ptd_types **types, struct ptd_dump *dump,
				    struct ptd_error *err)
{
	PTD_AUTO(ptd_free_ptr) void *bytes = NULL;
	uint64_t start, stop;

	if (!dump->symbol(dump, "__start_BTF", &start) || !dump->symbol(dump, "__stop_BTF", &stop))
		return ptd_fail(
			err, PTD_UNSUPPORTED,
			"kallsyms does not locate the kernel's BTF, which takes CONFIG_DEBUG_INFO_BTF and CONFIG_KALLSYMS_ALL");
	if (stop <= start || stop - start > MAX_BTF_BYTES)
		return ptd_fail(err, PTD_CORRUPT, "the bounds of the kernel's BTF are damaged");
	bytes = malloc(stop - start);
	if (!bytes)
		return ptd_fail_memory(err);
	if (!dump->read_virt(dump, start, bytes, stop - start))
		return ptd_fail(err, PTD_MISSING, "a page of the kernel's BTF is not in the dump");
	return ptd_types_from_btf(types, bytes, stop - start, err);
}

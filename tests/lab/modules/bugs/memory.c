// SPDX-License-Identifier: GPL-2.0
/* Bugs that misuse memory on one CPU. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "bugs.h"

/* null: config_lookup() finds nothing, and config_apply() is given its result unchecked. */

struct config {
	const char *name;
	int value;
};

static struct config configs[] = { { "speed", 1 }, { "duplex", 2 }, { "mtu", 3 } };

static traceable struct config *config_lookup(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(configs); i++)
		if (!strcmp(configs[i].name, name))
			return &configs[i];
	return NULL;
}

static traceable void config_apply(struct config *config)
{
	config->value++;
}

traceable void config_reload(void)
{
	config_apply(config_lookup("timeout"));
}

/*
 * smash: packet_copy_fields() stores 40 words into packet_handle()'s array of two. That wipes
 * every frame of this module, and packet_handle() returns into a hole in the address space.
 */

#define PACKET_WORDS 40
#define PACKET_WORD 0xffffff8badf00d00UL

static traceable void packet_copy_fields(unsigned long *fields, size_t count)
{
	while (count--)
		WRITE_ONCE(*fields++, PACKET_WORD); /* guilty: smash */
}

static traceable __attribute__((no_stack_protector)) void packet_handle(size_t count)
{
	unsigned long fields[2];

	packet_copy_fields(fields, count);
}

traceable void packet_receive(void)
{
	packet_handle(PACKET_WORDS);
}

/* stack-overflow: tree_walk() follows a tree that has a cycle. */

struct node {
	struct node *child;
	char label[96];
};

static struct node root = { .child = &root, .label = "root" };

static traceable size_t tree_walk(const struct node *node)
{
	char label[sizeof(node->label)];

	if (!node)
		return 0;
	label[0] = node->label[0];
	barrier_data(label);
	return tree_walk(node->child) + label[0];
}

traceable void tree_dump(void)
{
	pr_info("bugs: the tree weighs %zu\n", tree_walk(&root));
}

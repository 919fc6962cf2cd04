// SPDX-License-Identifier: GPL-2.0
/*
 * Bugs whose cause is a value. In each, the guilty instruction has innocent twins that do the
 * same to other objects, before it and after it, so the path alone cannot tell them apart.
 * Tests find the guilty line by the comment on it.
 */
#include <linux/bug.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "bugs.h"

#define new_object(type) ((type *)kzalloc(sizeof(type), GFP_KERNEL | __GFP_NOFAIL))

/* spoiled-pointer: four functions each set one port's counters, and port_resume() adds a tag. */

#define PORTS 4
#define PORT_TAG (0x5aUL << 56)

struct port {
	unsigned long flags[3];
	unsigned long *counters;
};

static struct port *ports[PORTS];
static unsigned long port_counters[PORTS][2];

static traceable void port_open(struct port *port, unsigned long *counters)
{
	port->counters = counters;
}

static traceable void port_resume(struct port *port, unsigned long *counters)
{
	port->counters = (void *)((unsigned long)counters ^ PORT_TAG); /* guilty: spoiled-pointer */
}

static traceable void port_attach(struct port *port, unsigned long *counters)
{
	port->counters = counters + 1;
}

static traceable void port_reset(struct port *port, unsigned long *counters)
{
	counters[0] = 0;
	port->counters = counters;
}

static traceable void port_count(struct port *port)
{
	++*port->counters;
}

traceable void port_bring_up(void)
{
	int i;

	for (i = 0; i < PORTS; i++)
		ports[i] = new_object(struct port);
	port_open(ports[0], port_counters[0]);
	port_resume(ports[2], port_counters[2]);
	port_attach(ports[1], port_counters[1]);
	port_reset(ports[3], port_counters[3]);
	for (i = 0; i < PORTS; i++)
		port_count(ports[i]);
}

/* wrong-free: another CPU frees three tickets, and ticket_time_out()'s is still in use. */

struct ticket {
	unsigned long id[8];
	unsigned long *replies;
};

static struct ticket *done_ticket, *slow_ticket, *cancelled_ticket;

static traceable void ticket_complete(struct ticket *ticket)
{
	kfree_sensitive(ticket);
}

static traceable void ticket_time_out(struct ticket *ticket)
{
	kfree_sensitive(ticket); /* guilty: wrong-free */
}

static traceable void ticket_cancel(struct ticket *ticket)
{
	kfree_sensitive(ticket);
}

static traceable int ticket_sweeper(void *unused)
{
	ticket_complete(done_ticket);
	ticket_time_out(slow_ticket);
	ticket_cancel(cancelled_ticket);
	reach_step(1);
	return 0;
}

static traceable struct ticket *ticket_new(void)
{
	static unsigned long replies;
	struct ticket *ticket = new_object(struct ticket);

	ticket->replies = &replies;
	return ticket;
}

static traceable void ticket_reply(struct ticket *ticket)
{
	++*ticket->replies;
}

traceable void ticket_serve(void)
{
	struct ticket *ticket;

	done_ticket = ticket_new();
	ticket = ticket_new();
	slow_ticket = ticket;
	cancelled_ticket = ticket_new();
	start_on_other_cpu(ticket_sweeper, NULL, "sweeper");
	await_step(1);
	ticket_reply(ticket);
}

/*
 * wrong-length: three callers work out a length, which goes down three calls to a copy.
 * message_take_options() adds the header's size where it should take it away, so its copy runs
 * over the pointer that follows the text.
 */

#define MESSAGE_HEADER 8
#define MESSAGE_TEXT 32

struct message {
	char text[MESSAGE_TEXT];
	unsigned long *deliveries;
};

static struct message messages[3];
static char message_wire[2 * MESSAGE_TEXT] = "GET /a/path/that/is/longer/than/it/seems/at/first";

static traceable void message_copy(struct message *message, const char *from, size_t length)
{
	unsigned long *to = (void *)message;
	size_t i;

	for (i = 0; i < length / sizeof(*to); i++)
		WRITE_ONCE(to[i], ((const unsigned long *)from)[i]);
}

static traceable void message_fill(struct message *message, size_t length)
{
	message_copy(message, message_wire, length);
}

static traceable void message_store(size_t length, int slot)
{
	message_fill(&messages[slot], length);
}

static traceable void message_take_name(size_t size)
{
	message_store(size - MESSAGE_HEADER, 0);
}

static traceable void message_take_options(size_t size)
{
	message_store(size + MESSAGE_HEADER, 1); /* guilty: wrong-length */
}

static traceable void message_take_body(size_t size)
{
	message_store(size - 2 * MESSAGE_HEADER, 2);
}

static traceable void message_deliver(struct message *message)
{
	++*message->deliveries;
}

traceable void message_receive(void)
{
	static unsigned long deliveries;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(messages); i++)
		messages[i].deliveries = &deliveries;
	message_take_name(MESSAGE_TEXT);
	message_take_options(MESSAGE_TEXT);
	message_take_body(MESSAGE_TEXT);
	for (i = 0; i < ARRAY_SIZE(messages); i++)
		message_deliver(&messages[i]);
}

/*
 * double-put: three handles are each used and closed. The first and the last user take a
 * reference and drop it. handle_poll() drops one that it never took.
 */

#define HANDLES 3

struct handle {
	unsigned long id;
	atomic_t references;
};

static struct handle *handles[HANDLES];

static traceable void handle_get(struct handle *handle)
{
	atomic_inc(&handle->references);
}

static traceable void handle_put(struct handle *handle)
{
	BUG_ON(atomic_dec_return(&handle->references) < 0);
}

static traceable void handle_read(struct handle *handle)
{
	handle_get(handle);
	handle_put(handle);
}

static traceable void handle_poll(struct handle *handle)
{
	handle_put(handle); /* guilty: double-put */
}

static traceable void handle_write(struct handle *handle)
{
	handle_get(handle);
	handle->id++;
	handle_put(handle);
}

traceable void handle_close_all(void)
{
	int i;

	for (i = 0; i < HANDLES; i++) {
		handles[i] = new_object(struct handle);
		atomic_set(&handles[i]->references, 1);
	}
	handle_read(handles[0]);
	handle_poll(handles[1]);
	handle_write(handles[2]);
	for (i = 0; i < HANDLES; i++)
		handle_put(handles[i]);
}

/* SPDX-License-Identifier: GPL-2.0 */
/* The bugs that a write to /proc/bugs can set off. */
#ifndef BUGS_H
#define BUGS_H

/* Not inlined, cloned or renamed: the function appears in a trace as it is written. */
#define traceable __attribute__((noipa))

/* Run @fn in a thread called @name, on some CPU other than the caller's. */
void start_on_other_cpu(int (*fn)(void *), void *data, const char *name);

/* Call @fn from this CPU's timer interrupt, @ms milliseconds from now. */
void call_from_interrupt(void (*fn)(void), unsigned int ms);

/* Two CPUs meet at numbered steps, so that the bad order always happens. */
void reach_step(int number);
void await_step(int number);

void config_reload(void);
void packet_receive(void);
void session_use(void);
void tree_dump(void);
void queue_consume(void);
void account_transfer(void);
void account_close(void);
void route_update(void);
void route_update_atomic(void);
void device_reset(void);
void firmware_handshake(void);
void buffer_finish(void);
void sensor_start(void);
void port_bring_up(void);
void ticket_serve(void);
void message_receive(void);
void handle_close_all(void);

#endif

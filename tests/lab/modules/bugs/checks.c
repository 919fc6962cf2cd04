// SPDX-License-Identifier: GPL-2.0
/* Bugs that the code's own checks catch. */
#include <linux/bug.h>
#include <linux/kernel.h>

#include "bugs.h"

/* bug-on: buffer_abort() drops the only reference, and buffer_finish() drops it again. */

static int buffer_references = 1;

static traceable void buffer_put(void)
{
	BUG_ON(buffer_references <= 0);
	buffer_references--;
}

static traceable void buffer_abort(void)
{
	buffer_put();
}

traceable void buffer_finish(void)
{
	buffer_abort();
	buffer_put();
}

/* irq-panic: sensor_check(), in a timer interrupt, panics at what sensor_read() returned. */

#define SENSOR_LIMIT 100

static traceable int sensor_read(void)
{
	return SENSOR_LIMIT + 27;
}

static traceable void sensor_check(int degrees)
{
	if (degrees > SENSOR_LIMIT)
		panic("bugs: the sensor reads %d degrees", degrees);
}

static traceable void sensor_poll(void)
{
	sensor_check(sensor_read());
}

traceable void sensor_start(void)
{
	call_from_interrupt(sensor_poll, 1);
}

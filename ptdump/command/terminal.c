// SPDX-License-Identifier: GPL-2.0
/* Warnings and a progress line on standard error. */
#include "command/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

/* A quick run shows no progress at all. */
#define FIRST_UPDATE_NS 300000000
#define UPDATE_NS 100000000
#define CLEAR_LINE "\r\033[K"

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

void ptd_terminal_fini(struct ptd_terminal *terminal)
{
	if (terminal->showing)
		dprintf(STDERR_FILENO, CLEAR_LINE);
	terminal->showing = false;
}

void ptd_terminal_say(struct ptd_terminal *terminal, const char *kind, const char *message)
{
	char safe[PTD_ESCAPED_SIZE(sizeof(struct ptd_error))];

	ptd_terminal_fini(terminal);
	ptd_escape(safe, sizeof(safe), message, SIZE_MAX);
	dprintf(STDERR_FILENO, "%s: %s%s\n", terminal->program, kind, safe);
}

static void warn(void *ctx, const char *message)
{
	ptd_terminal_say(ctx, "warning: ", message);
}

static void show_progress(void *ctx, const char *what, uint64_t done, uint64_t total)
{
	struct ptd_terminal *terminal = ctx;
	uint64_t now = now_ns();

	if (!what) {
		ptd_terminal_fini(terminal);
	} else if (now >= terminal->next_update_ns) {
		dprintf(STDERR_FILENO, CLEAR_LINE "%s: %s, %.0f%%", terminal->program, what,
			total ? 100.0 * (double)done / (double)total : 0.0);
		terminal->showing = true;
		terminal->next_update_ns = now + UPDATE_NS;
	}
}

void ptd_terminal_init(struct ptd_terminal *terminal, const char *program, bool progress,
		       const atomic_bool *cancel)
{
	const char *type = getenv("TERM");

	*terminal = (struct ptd_terminal){
		.host = { .warn = warn, .cancel = cancel, .ctx = terminal },
		.program = program,
		.next_update_ns = now_ns() + FIRST_UPDATE_NS,
	};
	if (progress && isatty(STDERR_FILENO) && !(type && !strcmp(type, "dumb")))
		terminal->host.progress = show_progress;
}

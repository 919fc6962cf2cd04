// SPDX-License-Identifier: GPL-2.0
/* Runs views on a scene, and cuts their output down to what a test compares. */
#include <ctype.h>
#include <stdio.h>

#include "command/result.h"
#include "query/value/arguments.h"
#include "report/view/views.h"
#include "scene.h"

#define MAX_ARGUMENTS 32

struct ptd_capture scene;
bool scene_keeps_indexes;
struct ptd_dump *scene_dump;
static struct ptd_indexes kept_indexes;
static struct ptd_out output, digest;
static bool is_partial;

int scene_setup(void **state)
{
	(void)state;
	scene = (struct ptd_capture){ .machine.panic_cpu = -1,
				      .timebase = { .mult = 1, .is_dmesg = true },
				      .freeze.cpu = -1 };
	if (!ptd_vec_reserve(&scene.rings, SCENE_MAX_RINGS))
		return -1;
	cpu(0);
	return 0;
}

int scene_teardown(void **state)
{
	(void)state;
	ptd_indexes_fini(&kept_indexes);
	scene_keeps_indexes = false;
	scene_dump = NULL;
	scene_free_rings();
	ptd_capture_fini(&scene);
	ptd_out_fini(&output);
	ptd_out_fini(&digest);
	return 0;
}

static enum ptd_status show(int argc, char **argv, struct ptd_out *out, struct ptd_error *err)
{
	static const struct ptd_host host;
	PTD_AUTO(ptd_options_fini) struct ptd_options options = { 0 };
	PTD_AUTO(ptd_indexes_fini) struct ptd_indexes indexes = { 0 };
	PTD_AUTO(ptd_engine_fini) struct ptd_engine engine = { 0 }, inner = { 0 };
	PTD_AUTO(ptd_values_fini) struct ptd_values values = { &inner, .memory.dump = scene_dump };
	PTD_AUTO(ptd_prototypes_fini) struct ptd_prototypes prototypes = { 0 };
	PTD_AUTO(ptd_question_fini) struct ptd_question question = { 0 };

	question = (struct ptd_question){ .capture = &scene,
					  .query = &options.query,
					  .engine = &engine,
					  .values = &values,
					  .prototypes = &prototypes,
					  .indexes = scene_keeps_indexes ? &kept_indexes :
									   &indexes };
	PTD_TRY(ptd_options_parse(&options, PTD_IN_CRASH, argc, argv, err));
	PTD_TRY(ptd_engine_init(&engine, &scene, options.threads ?: 1, &host, err));
	PTD_TRY(ptd_engine_init(&inner, &scene, 1, &host, err));
	PTD_TRY(ptd_question_prepare(&question, options.has_cpus ? &options.cpus : NULL, err));
	PTD_TRY(ptd_view_function(options.query.view)(&question, out, err));
	is_partial = ptd_result_is_partial(&question);
	return PTD_OK;
}

static char *finish(struct ptd_out *out)
{
	ptd_out_write(out, "", 1);
	assert_int_equal(out->error, 0);
	return out->text.items;
}

/* The place that the word at @text names as "f+12", or NULL. Sets @len to the word's. */
static const char *place_at(const char *text, size_t *len)
{
	const char *name;
	char *end;

	for (*len = 0; isalnum((unsigned char)text[*len]) || text[*len] == '_';)
		++*len;
	if (!isalpha((unsigned char)*text) && *text != '_')
		return NULL;
	for (size_t sym = 1; text[*len] == '+' && sym < scene.symbols.table.count; sym++) {
		const struct ptd_symbol *symbol = &scene.symbols.table.items[sym];

		if (symbol->name_len != *len ||
		    memcmp(ptd_symbol_name(&scene.symbols, sym), text, *len))
			continue;
		name = scene_place(symbol->addr + strtoull(text + *len + 1, &end, 10));
		*len = end - text;
		return name;
	}
	return NULL;
}

static void name_places(const char *text)
{
	for (size_t len; *text; text += len) {
		const char *place = place_at(text, &len);

		len += !len;
		ptd_out_write(&output, place ?: text, place ? strlen(place) : len);
	}
}

const char *run(const char *format, ...)
{
	char line[1024], *argv[MAX_ARGUMENTS] = { "ptdump" }, *rest = line;
	PTD_AUTO(ptd_out_fini) struct ptd_out raw = { 0 };
	struct ptd_error err;
	va_list arguments;
	int argc = 1;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	while (argc < MAX_ARGUMENTS && (argv[argc] = strsep(&rest, " ")))
		argc += *argv[argc] != '\0';
	output.text.count = 0;
	if (show(argc, argv, &raw, &err) == PTD_OK)
		name_places(finish(&raw));
	else
		ptd_out_printf(&output, "error: %s", err.message);
	return finish(&output);
}

bool was_partial(void)
{
	return is_partial;
}

/* Passes each line of a view to @add, and joins what that writes with @separator. */
static const char *cut_down(const char *view, const char *arguments, const char *separator,
			    void (*add)(const char *line))
{
	char *rest = (char *)run("-v %s %s", view, arguments);

	if (!strncmp(rest, "error: ", 7))
		return rest;
	digest.text.count = 0;
	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (!*line)
			continue;
		ptd_out_puts(&digest, digest.text.count ? separator : "");
		add(line);
	}
	return finish(&digest);
}

static void add_insn(const char *line)
{
	if (*line != '-') {
		ptd_out_puts(&digest, scene_place(strtoull(line, NULL, 16)) ?: line);
		return;
	}
	for (size_t gap = 0; gap < PTD_GAP_KINDS; gap++) {
		if (strstr(line, ptd_gaps[gap].text)) {
			ptd_out_printf(&digest, "<%s>", ptd_gaps[gap].name);
			return;
		}
	}
	ptd_out_printf(&digest, "<%.*s>", (int)(strstr(line, " at ") - line - 3), line + 3);
}

const char *flow(const char *arguments)
{
	return cut_down("insns", arguments, " ", add_insn);
}

static void add_call(const char *line)
{
	const char *count = strstr(line, "[+");
	/* Indentation starts after the time and the position. */
	const int stamp_columns = 34;

	if (count)
		ptd_out_printf(&digest, "%*s", (int)(count - line) - stamp_columns, "");
	ptd_out_puts(&digest, count ? strchr(count, ']') + 2 : line);
}

const char *calls(const char *arguments)
{
	return cut_down("calls", arguments, "\n", add_call);
}

static void add_frame(const char *line)
{
	line += strspn(line, " ");
	if (*line == '#') {
		line += strcspn(line, " ");
		ptd_out_puts(&digest, line + strspn(line, " "));
	} else if (*line == '-') {
		ptd_out_printf(&digest, "(%.*s)", (int)strlen(line) - 6, line + 3);
	}
}

const char *stack(const char *arguments)
{
	return cut_down("stack", arguments, " < ", add_frame);
}

void scene_expect_part(const char *got, const char *part, bool wanted, const char *file, int line)
{
	if (!strstr(got, part) == wanted) {
		print_error("%s \"%s\" in:\n%s\n", wanted ? "no" : "there is", part, got);
		_fail(file, line);
	}
}

// SPDX-License-Identifier: GPL-2.0
/* The filters that name less than a whole symbol. */
#include "query/places.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "decode/flow/known_functions.h"

#define IS_KNOWN 0x80

struct address_filter {
	uint64_t ip;
	uint8_t match;
};

struct source_filter {
	char *pattern;
	int line; /* -1 if the pattern is of a function */
	uint8_t match;
};

struct ptd_places {
	const struct ptd_capture *capture;
	struct ptd_debuginfo *debuginfo;
	PTD_VEC(struct address_filter) addresses;
	PTD_VEC(struct source_filter) sources;
	bool needs_lines;
	/* For each symbol, once it is met: the matches of each of its bytes, with IS_KNOWN. */
	_Atomic uint8_t *_Atomic by_symbol[];
};

struct ptd_places *ptd_places_new(const struct ptd_capture *capture,
				  struct ptd_debuginfo *debuginfo)
{
	struct ptd_places *places =
		calloc(1, sizeof(*places) + capture->symbols.table.count * sizeof(void *));

	if (places) {
		places->capture = capture;
		places->debuginfo = debuginfo;
	}
	return places;
}

void ptd_places_free(struct ptd_places **pointer)
{
	struct ptd_places *places = *pointer;

	if (!places)
		return;
	for (size_t sym = 0; sym < places->capture->symbols.table.count; sym++)
		free((void *)places->by_symbol[sym]);
	ptd_vec_for_each(filter, &places->sources)
		free(filter->pattern);
	ptd_vec_fini(&places->sources);
	ptd_vec_fini(&places->addresses);
	free(places);
	*pointer = NULL;
}

bool ptd_places_add_address(struct ptd_places *places, uint64_t ip, uint8_t match)
{
	match |= match == PTD_MATCH_ONLY ? PTD_MATCH_BY_ADDRESS : 0;
	return ptd_vec_push(&places->addresses, (struct address_filter){ ip, match });
}

bool ptd_places_add_source(struct ptd_places *places, const char *file, int line, uint8_t match)
{
	struct source_filter filter = { strdup(file), line, match };

	places->needs_lines |= line >= 0;
	if (filter.pattern && ptd_vec_push(&places->sources, filter))
		return true;
	free(filter.pattern);
	return false;
}

bool ptd_places_add_inlined(struct ptd_places *places, const char *pattern, uint8_t match)
{
	return ptd_places_add_source(places, pattern, -1, match);
}

bool ptd_function_is_named(const char *name, const char *pattern)
{
	char stem[PTD_MAX_SYMBOL_LENGTH + 1];
	size_t len;

	if (!strpbrk(pattern, "*?["))
		return ptd_name_matches(name, pattern);
	len = strcspn(name, ".");
	*(char *)mempcpy(stem, name, len) = '\0';
	return !fnmatch(pattern, name, 0) || (name[len] && !fnmatch(pattern, stem, 0));
}

static bool ends_in(const char *path, const char *tail)
{
	size_t len = strlen(path), tail_len = strlen(tail);

	return len > tail_len && path[len - tail_len - 1] == '/' &&
	       !strcmp(path + len - tail_len, tail);
}

/* A name may lack some of the folders that lead to the file, or have those of another checkout. */
bool ptd_file_is_named(const struct ptd_source_file *file, const char *pattern)
{
	bool is_folder = *pattern && pattern[strlen(pattern) - 1] == '/';
	char whole[PATH_MAX + 2];

	if (strchr(file->name, '/') && ends_in(pattern, file->name))
		return true;
	snprintf(whole, sizeof(whole), "%s%s", pattern, is_folder ? "*" : "");
	for (const char *tail = file->name; tail;
	     tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
		if (!fnmatch(whole, tail, 0))
			return true;
	return !fnmatch(whole, file->path, 0);
}

static bool filter_fits(const struct source_filter *filter, const struct ptd_source_frames *frames)
{
	ptd_vec_for_each(frame, frames) {
		if (filter->line < 0 ?
			    frame != ptd_vec_last(frames) &&
				    ptd_function_is_named(frame->function, filter->pattern) :
			    frame->file && (!filter->line || filter->line == frame->line) &&
				    ptd_file_is_named(frame->file, filter->pattern))
			return true;
	}
	return false;
}

static uint8_t look_up(const struct ptd_places *places, struct ptd_place place)
{
	struct ptd_source_frames frames;
	uint8_t matches = IS_KNOWN;

	ptd_frames_at(places->debuginfo, places->capture, place, places->needs_lines, &frames);
	ptd_vec_for_each(filter, &places->sources)
		matches |= filter_fits(filter, &frames) ? filter->match : 0;
	return matches;
}

static uint8_t source_matches(struct ptd_places *places, struct ptd_place place)
{
	const struct ptd_symbol *symbol = &places->capture->symbols.table.items[place.sym];
	_Atomic uint8_t *bytes = places->by_symbol[place.sym], *none = NULL;
	uint64_t offset = place.ip - symbol->addr;

	if (offset >= symbol->size)
		return 0;
	if (!bytes) {
		bytes = calloc(symbol->size, 1);
		if (!bytes)
			return look_up(places, place);
		if (!atomic_compare_exchange_strong(&places->by_symbol[place.sym], &none, bytes)) {
			free((void *)bytes);
			bytes = none;
		}
	}
	if (!bytes[offset])
		bytes[offset] = look_up(places, place);
	return bytes[offset];
}

unsigned int ptd_places_at_address(const struct ptd_places *places, uint64_t ip)
{
	unsigned int matches = 0;

	ptd_vec_for_each(filter, &places->addresses)
		matches |= filter->ip == ip ? filter->match : 0;
	return matches;
}

unsigned int ptd_places_at(struct ptd_places *places, struct ptd_place place)
{
	return ptd_places_at_address(places, place.ip) |
	       (places->sources.count ? source_matches(places, place) & ~IS_KNOWN : 0);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Remembers what went into each ring and what really ran, and writes both out.
 * The record belongs to the ring, not the CPU, since a task takes its ring from CPU to CPU.
 * docs/lab.md describes the files.
 */
#include "unit.h"
#include "qapi/error.h"

/* A "time" event follows this many instructions, or a pause of this many TSC ticks. */
#define TIME_EVERY 256
#define TIME_PAUSE 2000

struct event {
	uint64_t index, tsc, ip, detail;
	const char *kind;
	int cpu;
};

/* What is remembered of every period, since the kernel may have kept a copy of it. */
struct digest {
	uint64_t tsc, bytes, instructions;
	uint64_t bytes_hash, ips_hash;
};

/* What ran from one PSB to the next. It is dropped once that PSB has been overwritten. */
struct period {
	uint64_t offset, first_index;
	GArray *ips, *events;
};

struct pt_ring {
	uint64_t size, written, next_byte;
	uint8_t *bytes;
	GQueue periods;
	GArray *digests;
	struct pt_values *values;
	uint64_t retired_in_nmi;
	uint64_t retired, last_branch, flushed, last_time;
	int last_cpu;
};

static GSList *rings;

static struct digest *last_digest(const struct pt_ring *ring)
{
	return &g_array_index(ring->digests, struct digest, ring->digests->len - 1);
}

static uint64_t hash(uint64_t so_far, uint64_t next)
{
	return so_far * 1000003 + next + 1;
}

static int cpu_number(const struct pt_unit *pt)
{
	return env_cpu(pt->env)->cpu_index;
}

void pt_truth_attach(struct pt_unit *pt, uint64_t size, uint64_t next_byte)
{
	pt->ring = NULL;
	for (GSList *link = rings; link && !pt->ring; link = link->next) {
		struct pt_ring *ring = link->data;

		if (ring->size == size && ring->next_byte == next_byte)
			pt->ring = ring;
	}
	if (!pt->ring) {
		pt->ring = g_new0(struct pt_ring, 1);
		pt->ring->size = size;
		pt->ring->next_byte = next_byte;
		pt->ring->bytes = g_malloc(size);
		pt->ring->values = pt_values_new();
		/* The first is for what comes before any PSB. */
		pt->ring->digests = g_array_new(false, true, sizeof(struct digest));
		g_array_set_size(pt->ring->digests, 1);
		rings = g_slist_prepend(rings, pt->ring);
	}
	pt->ring->last_cpu = cpu_number(pt);
}

static uint64_t oldest_byte(const struct pt_ring *ring)
{
	return ring->written - MIN(ring->written, ring->size);
}

void pt_truth_bytes(struct pt_unit *pt, const uint8_t *bytes, size_t size, uint64_t next_byte)
{
	struct pt_ring *ring = pt->ring;
	struct digest *digest = last_digest(ring);
	struct period *period;

	for (size_t i = 0; i < size; i++) {
		ring->bytes[ring->written++ % ring->size] = bytes[i];
		digest->bytes_hash = hash(digest->bytes_hash, bytes[i]);
	}
	digest->bytes += size;
	ring->next_byte = next_byte;

	while ((period = g_queue_peek_head(&ring->periods)) && period->offset < oldest_byte(ring)) {
		g_array_unref(period->ips);
		g_array_unref(period->events);
		g_free(g_queue_pop_head(&ring->periods));
	}
}

void pt_truth_event(struct pt_unit *pt, const char *kind, uint64_t ip, uint64_t detail)
{
	struct period *period = g_queue_peek_tail(&pt->ring->periods);
	struct event event = { pt->ring->retired, pt->now, ip, detail, kind, cpu_number(pt) };

	if (period)
		g_array_append_val(period->events, event);
}

void pt_truth_psb(struct pt_unit *pt, uint64_t ip)
{
	struct period *period = g_new(struct period, 1);

	period->offset = pt->ring->written;
	period->first_index = pt->ring->retired;
	period->ips = g_array_new(false, false, sizeof(uint64_t));
	period->events = g_array_new(false, false, sizeof(struct event));
	g_queue_push_tail(&pt->ring->periods, period);
	g_array_append_val(pt->ring->digests, (struct digest){ .tsc = pt->now });
	pt_truth_event(pt, "psb", ip, period->offset);
}

void pt_truth_retire(struct pt_unit *pt, uint64_t ip)
{
	GList *last = pt->ring->periods.tail;
	struct digest *digest = last_digest(pt->ring);

	if (pt->options->list_ips)
		pt_values_retire(pt->ring->values, &pt->effects, pt->ring->retired);
	digest->instructions++;
	digest->ips_hash = hash(digest->ips_hash, ip);
	pt->ring->retired++;
	pt->ring->retired_in_nmi += !!(pt->env->hflags2 & HF2_NMI_MASK);
	if (last && pt->options->list_ips)
		g_array_append_val(((struct period *)last->data)->ips, ip);
}

void pt_truth_branch(struct pt_unit *pt)
{
	pt->ring->last_branch = pt->ring->retired;
}

void pt_truth_flushed(struct pt_unit *pt)
{
	if (pt_trigger_en(pt))
		pt->ring->flushed = pt->ring->last_branch;
}

void pt_truth_time(struct pt_unit *pt, uint64_t elapsed)
{
	uint64_t since = pt->ring->retired - pt->ring->last_time;

	if (pt->options->list_ips && since && (since >= TIME_EVERY || elapsed >= TIME_PAUSE)) {
		pt->ring->last_time = pt->ring->retired;
		pt_truth_event(pt, "time", 0, 0);
	}
}

static uint64_t first_index(const struct pt_ring *ring)
{
	const GList *head = ring->periods.head;

	return head ? ((struct period *)head->data)->first_index : ring->retired;
}

static void write_dump(FILE *file, const struct pt_ring *ring)
{
	for (uint64_t at = oldest_byte(ring); at < ring->written; at++)
		putc_unlocked(ring->bytes[at % ring->size], file);
}

static void write_ips(FILE *file, const struct pt_ring *ring)
{
	for (GList *link = ring->periods.head; link; link = link->next) {
		const GArray *ips = ((struct period *)link->data)->ips;

		for (guint i = 0; i < ips->len; i++)
			fprintf(file, "%" PRIx64 "\n", g_array_index(ips, uint64_t, i));
	}
}

static void write_values(FILE *file, const struct pt_ring *ring)
{
	pt_values_write(file, ring->values, first_index(ring));
}

static void write_events(FILE *file, const struct pt_ring *ring)
{
	for (GList *link = ring->periods.head; link; link = link->next) {
		const GArray *events = ((struct period *)link->data)->events;

		for (guint i = 0; i < events->len; i++) {
			const struct event *e = &g_array_index(events, struct event, i);
			uint64_t origin = strcmp(e->kind, "psb") ? 0 : oldest_byte(ring);

			fprintf(file,
				"%" PRIu64 "\t%" PRIu64 "\t%d\t%s\t%" PRIx64 "\t%" PRIu64 "\n",
				e->index - first_index(ring), e->tsc, e->cpu, e->kind, e->ip,
				e->detail - origin);
		}
	}
}

static void write_periods(FILE *file, const struct pt_ring *ring)
{
	for (guint i = 1; i < ring->digests->len; i++) {
		const struct digest *d = &g_array_index(ring->digests, struct digest, i);

		fprintf(file, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n",
			d->tsc, d->bytes, d->bytes_hash, d->instructions, d->ips_hash);
	}
}

static void write_state(FILE *file, const struct pt_unit *pt)
{
	const struct pt_ring *ring = pt->ring;
	bool on = pt->msr.ctl & CTL_TRACE_EN;
	const struct pt_registers *msr = on ? &pt->msr : &pt->at_stop;
	uint64_t first = first_index(ring);

	fprintf(file, "{\n\"cpu\": %d,\n\"stopped\": %s,\n", cpu_number(pt), on ? "false" : "true");
	fprintf(file, "\"ctl\": \"%#" PRIx64 "\",\n", msr->ctl);
	fprintf(file, "\"status\": \"0x%" PRIx64 "\",\n", on ? pt_status(pt) : msr->status);
	fprintf(file, "\"output_base\": \"%#" PRIx64 "\",\n", msr->output_base);
	fprintf(file, "\"mask_ptrs\": \"%#" PRIx64 "\",\n\"ranges\": [", msr->mask_ptrs);
	for (int n = 0; n < PT_RANGES; n++)
		fprintf(file, "%s[\"0x%" PRIx64 "\", \"0x%" PRIx64 "\"]", n ? ", " : "",
			msr->range[n][0], msr->range[n][1]);
	fprintf(file, "],\n\"size\": %" PRIu64 ",\n\"written\": %" PRIu64 ",\n", ring->size,
		ring->written);
	fprintf(file, "\"head\": %" PRIu64 ",\n\"wrapped\": %s,\n", ring->written % ring->size,
		ring->written >= ring->size ? "true" : "false");
	fprintf(file, "\"retired\": %" PRIu64 ",\n\"retired_in_nmi\": %" PRIu64 ",\n",
		ring->retired, ring->retired_in_nmi);
	fprintf(file, "\"instructions\": %" PRIu64 ",\n\"flushed\": %" PRIu64 "\n}\n",
		ring->retired - first, MAX(ring->flushed, first) - first);
}

static bool save_file(const struct pt_unit *pt, const char *folder, const char *name,
		      void (*write)(FILE *, const struct pt_ring *), Error **errp)
{
	g_autofree char *path = g_strdup_printf("%s/%s.%d%s", folder, name, cpu_number(pt),
						write ? "" : ".json");
	FILE *file = fopen(path, "w");
	bool ok = file;

	if (file) {
		if (write)
			write(file, pt->ring);
		else
			write_state(file, pt);
		ok = !ferror(file);
		ok = !fclose(file) && ok;
	}
	if (!ok)
		error_setg_errno(errp, errno, "cannot write %s", path);
	return ok;
}

/* A ring that moved between CPUs is saved once, under the last CPU that wrote to it. */
bool pt_truth_save(struct pt_unit *units, const char *folder, Error **errp)
{
	for (struct pt_unit *pt = units; pt < units + PT_MAX_CPUS; pt++) {
		if (!pt->ring || pt->ring->last_cpu != cpu_number(pt))
			continue;
		if (!save_file(pt, folder, "dump", write_dump, errp) ||
		    !save_file(pt, folder, "events", write_events, errp) ||
		    !save_file(pt, folder, "periods", write_periods, errp) ||
		    !save_file(pt, folder, "state", NULL, errp) ||
		    (pt->options->list_ips &&
		     (!save_file(pt, folder, "ips", write_ips, errp) ||
		      !save_file(pt, folder, "values", write_values, errp))))
			return false;
	}
	return true;
}

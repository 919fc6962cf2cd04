// SPDX-License-Identifier: GPL-2.0
/* Makes a saved folder of any size by repeating the rings of another, and labels it so. */
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/out.h"
#include "capture/files.h"
#include "decode/packet/period.h"
#include "saved/saved.h"

static char label[] = "SYNTHETIC: a lab ring, repeated for a benchmark";

struct job {
	const char *source, *target;
	unsigned int cpus;
	uint64_t ring_size;
};

/* The crashing CPU keeps its own ring. The others take the rest in turn. */
static const struct ptd_ring *choose_model(const struct ptd_capture *capture, unsigned int cpu)
{
	const struct ptd_ring *rings = capture->rings.items;
	int panic_cpu = capture->machine.panic_cpu;

	for (size_t i = 0; i < capture->rings.count; i++) {
		const struct ptd_ring *ring = &rings[(cpu + i) % capture->rings.count];

		if ((ring->cpu == panic_cpu) == ((int)cpu == panic_cpu))
			return ring;
	}
	return rings;
}

/* Ends as @model does. Each copy but the oldest begins at a PSB. */
static void put_repeated(struct ptd_out *out, const struct ptd_ring *model, uint64_t size)
{
	uint64_t first = ptd_next_psb(model, 0), unit = model->length - first;
	uint64_t copies = size <= model->length ? 0 : size / unit, rest = size - copies * unit;

	ptd_out_write(out, model->data + model->length - rest, rest);
	while (copies--)
		ptd_out_write(out, model->data + first, unit);
}

static enum ptd_status add_ring(struct ptd_capture *big, const struct ptd_ring *model,
				uint64_t size, struct ptd_outdir *outdir, struct ptd_error *err)
{
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;
	struct ptd_ring ring = *model;

	if (model->holes.count || ptd_next_psb(model, 0) == model->length)
		return ptd_fail(err, PTD_UNSUPPORTED, "dump.%s is not whole", model->name);
	ptd_ring_identify(&ring, (struct ptd_ring_id){ PTD_RING_OF_CPU, big->rings.count, 0 });
	ring.size = ring.length = size;
	ring.head = 0;
	ring.wrapped = true;
	ring.notes = (struct ptd_findings){ { { PTD_FINDING_TEXT, 0, label } }, 1 };
	PTD_TRY(ptd_outdir_create(outdir, &file, "dump.", ring.name, err));
	put_repeated(&file.out, model, size);
	PTD_TRY(ptd_capture_map(big, file.fd, size, &ring.data, err));
	if (!ptd_vec_push(&big->rings, ring))
		return ptd_fail_memory(err);
	return ptd_outdir_finish(outdir, &file, err);
}

/* All else in it is borrowed. */
static void free_ring_list(struct ptd_capture *capture)
{
	ptd_vec_fini(&capture->rings);
}

static enum ptd_status repeat(const struct job *job, struct ptd_error *err)
{
	static const struct ptd_host host;
	PTD_AUTO(ptd_capture_fini) struct ptd_capture capture = { 0 };
	PTD_AUTO(free_ring_list) struct ptd_capture big = { 0 };
	PTD_AUTO(ptd_outdir_free) struct ptd_outdir *outdir = NULL;
	json_auto_t *manifest = json_pack("{ss}", "note", label);

	PTD_TRY(ptd_saved_load(&capture, job->source, &(struct ptd_capture_request){ 0 }, &host,
			       err));
	if (!capture.rings.count)
		return ptd_fail(err, PTD_NO_TRACE, "%s has no ring", job->source);
	PTD_TRY(ptd_outdir_open(
		&(struct ptd_outdir_request){ .path = job->target, .replace = true }, &host,
		&outdir, err));
	big = capture;
	memset(&big.rings, 0, sizeof(big.rings));
	big.machine.nr_cpus = PTD_MAX(job->cpus, capture.machine.nr_cpus);
	for (unsigned int cpu = 0; cpu < job->cpus; cpu++)
		PTD_TRY(add_ring(&big, choose_model(&capture, cpu), job->ring_size, outdir, err));
	PTD_TRY(ptd_saved_write(&big, outdir, NULL, err));
	return ptd_outdir_commit(outdir, manifest, err);
}

int main(int argc, char **argv)
{
	unsigned long cpus = argc == 5 ? strtoul(argv[3], NULL, 10) : 0;
	unsigned long kib = argc == 5 ? strtoul(argv[4], NULL, 10) : 0;
	struct ptd_error err;

	if (!cpus || cpus > PTD_MAX_CPUS || !kib || kib > PTD_MAX_RING_BYTES >> 10) {
		fputs("usage: repeat SAVED_FOLDER OUTDIR CPUS KIB_EACH\n", stderr);
		return 2;
	}
	if (repeat(&(struct job){ argv[1], argv[2], cpus, kib << 10 }, &err) == PTD_OK)
		return 0;
	fprintf(stderr, "repeat: %s\n", err.message);
	return 1;
}

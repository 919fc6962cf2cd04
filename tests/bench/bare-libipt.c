// SPDX-License-Identifier: GPL-2.0
/* Reads files of PT bytes with one of libipt's layers, and does nothing with what it finds. */
#include <fcntl.h>
#include <intel-pt.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct tally {
	unsigned long items, errors;
};

static int read_packets(const struct pt_config *config, struct tally *tally)
{
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(config);
	struct pt_packet packet;
	int status;

	if (!decoder)
		return -1;
	while (pt_pkt_sync_forward(decoder) >= 0) {
		while ((status = pt_pkt_next(decoder, &packet, sizeof(packet))) >= 0)
			tally->items++;
		if (status == -pte_eos)
			break;
		tally->errors++;
	}
	pt_pkt_free_decoder(decoder);
	return 0;
}

/* With no code to say which kind of branch comes next, this takes whichever the trace has. */
static int query_next(struct pt_query_decoder *decoder, int status)
{
	struct pt_event event;
	uint64_t ip;
	int taken;

	if (status & pts_event_pending)
		return pt_qry_event(decoder, &event, sizeof(event));
	status = pt_qry_cond_branch(decoder, &taken);
	if (status == -pte_bad_query)
		status = pt_qry_indirect_branch(decoder, &ip);
	return status == -pte_bad_query ? pt_qry_event(decoder, &event, sizeof(event)) : status;
}

static int read_branches(const struct pt_config *config, struct tally *tally)
{
	struct pt_query_decoder *decoder = pt_qry_alloc_decoder(config);
	uint64_t ip;
	int status;

	if (!decoder)
		return -1;
	while ((status = pt_qry_sync_forward(decoder, &ip)) >= 0) {
		while ((status = query_next(decoder, status)) >= 0)
			tally->items++;
		if (status == -pte_eos)
			break;
		tally->errors++;
	}
	pt_qry_free_decoder(decoder);
	return 0;
}

static int read_file(const char *path, const char *layer, struct tally *tally)
{
	int fd = open(path, O_RDONLY), status;
	struct pt_config config;
	struct stat info;

	if (fd < 0 || fstat(fd, &info))
		return -1;
	pt_config_init(&config);
	config.begin = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (config.begin == MAP_FAILED)
		return -1;
	config.end = config.begin + info.st_size;
	status = strcmp(layer, "packet") ? read_branches(&config, tally) :
					   read_packets(&config, tally);
	munmap(config.begin, info.st_size);
	return status;
}

int main(int argc, char **argv)
{
	struct tally tally = { 0 };

	if (argc < 3 || (strcmp(argv[1], "packet") != 0 && strcmp(argv[1], "query") != 0)) {
		fputs("usage: bare-libipt packet|query FILE...\n", stderr);
		return 2;
	}
	for (int i = 2; i < argc; i++) {
		if (read_file(argv[i], argv[1], &tally)) {
			perror(argv[i]);
			return 1;
		}
	}
	printf("%lu items, %lu errors\n", tally.items, tally.errors);
	/* An error skips trace, which would flatter libipt. */
	return tally.errors || !tally.items;
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the indirect branches to one address. Their TIPs can be read without any code. */
#ifndef PTD_DECODE_PACKET_TIP_SEARCH_H
#define PTD_DECODE_PACKET_TIP_SEARCH_H

#include "capture/capture.h"

struct ptd_tips {
	uint64_t count;
	/* Of the last: the offset after it, and the times that the packets around it tell. */
	uint64_t end, since, by;
};

/* Searches the periods that start at or before @last. An @ip of 0 is found nowhere. */
enum ptd_status ptd_tips_find(struct ptd_tips *tips, const struct ptd_capture *capture,
			      const struct ptd_ring *ring, uint64_t ip, uint64_t last,
			      const struct ptd_host *host, struct ptd_error *err);

#endif

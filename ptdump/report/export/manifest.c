// SPDX-License-Identifier: GPL-2.0
/* manifest.json. docs/manifest.md lists its keys. */
#include "report/export/manifest.h"

#include "report/json/objects.h"

static json_t *ring_json(const struct ptd_question *question, const struct ptd_ring *ring,
			 const struct ptd_final_state *state)
{
	uint32_t gaps = question->engine->gaps[ptd_ring_number(question->capture, ring)];

	return ptd_json_join(ptd_json_ring(question->capture, ring),
			     json_pack("{so so}", "gaps", state ? ptd_json_gaps(gaps) : json_null(),
				       "summary",
				       state ? ptd_json_state(question, state) : json_null()));
}

json_t *ptd_manifest_make(const struct ptd_question *question,
			  const struct ptd_signature *signature,
			  const struct ptd_final_states *states, bool is_partial)
{
	json_t *cpus = json_array();
	size_t next = 0;

	ptd_vec_for_each(ring, &question->capture->rings) {
		bool has_state = states && next < states->all.count &&
				 states->all.items[next].scope->ring == ring;

		if (!ring->left_out)
			ptd_json_append(&cpus,
					ring_json(question, ring,
						  has_state ? &states->all.items[next++] : NULL));
	}
	return ptd_json_join(ptd_json_machine(question),
			     json_pack("{so sb sb so}", "signature",
				       ptd_json_signature(question->capture, signature), "decoded",
				       states != NULL, "partial", is_partial, "cpus", cpus));
}

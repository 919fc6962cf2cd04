/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined functions. A front end only says where the files are. */
#ifndef PTD_DUMP_DEBUG_DEBUGINFO_H
#define PTD_DUMP_DEBUG_DEBUGINFO_H

#include <pthread.h>

#include "dump/debug/image.h"
#include "dump/debug/source_file.h"

#define PTD_MAX_INLINED 48

/* Names are escaped, and equal ones are one string. All lasts as long as the debuginfo. */
struct ptd_source_frame {
	const char *function;
	struct ptd_source_file *file; /* NULL if there is no line */
	long line;
};

/* The inlined calls at an address, innermost first, and last the function that has the code. */
struct ptd_source_frames {
	size_t count;
	struct ptd_source_frame items[PTD_MAX_INLINED + 1];
};

/* The kernel that is asked about. Either text may be "". */
struct ptd_kernel_identity {
	const char *build_id, *release;
	uint64_t kaslr_offset;
};

/* Set the first two members of a zeroed one. Any thread may look things up. */
struct ptd_debuginfo {
	/*
	 * Sets @file to the one for @image, or leaves it NULL. It may open image->file for that, and
	 * sets image->shift. It is called on any thread, but on one at a time.
	 */
	enum ptd_status (*find_file)(struct ptd_debuginfo *debuginfo, struct ptd_image *image,
				     const char *build_id, const struct ptd_debug_file **file,
				     struct ptd_error *err);
	/* Refuses debuginfo that is another kernel's. NULL if that is ruled out. */
	enum ptd_status (*check)(struct ptd_debuginfo *debuginfo,
				 const struct ptd_kernel_identity *kernel, struct ptd_error *err);

	pthread_mutex_t lock;
	PTD_VEC(struct ptd_image *) images;
	PTD_VEC(struct ptd_error) refusals;
	struct ptd_source_files files;
	bool has_tree;
	void *names;
};

/* Without @with_lines it gives only names, and is much quicker. There is always one frame. */
void ptd_debuginfo_frames(struct ptd_debuginfo *debuginfo, const struct ptd_code_address *address,
			  bool with_lines, struct ptd_source_frames *frames);
/* The one line that gdb would give, with no function. */
struct ptd_source_frame ptd_debuginfo_line(struct ptd_debuginfo *debuginfo,
					   const struct ptd_code_address *address);
/* Fills a zeroed @prototype. */
bool ptd_debuginfo_prototype(struct ptd_debuginfo *debuginfo,
			     const struct ptd_code_address *address,
			     struct ptd_prototype *prototype);
/* See ptd_source_file_line(). */
bool ptd_debuginfo_text(struct ptd_debuginfo *debuginfo, const struct ptd_source_frame *frame,
			char *text, size_t size);

/*
 * Tells @visit of each file that was compiled into the kernel, or into a module that has been met.
 * If that gives true, it is called again with the line nearest to @line that has code, for the 0.
 */
void ptd_debuginfo_each_file(struct ptd_debuginfo *debuginfo, int line,
			     bool (*visit)(void *ctx, const struct ptd_source_file *file, int line),
			     void *ctx);

/* Ends a command: warns of the files that were refused, and will look for those again. */
void ptd_debuginfo_settle(struct ptd_debuginfo *debuginfo, const struct ptd_host *host);
void ptd_debuginfo_fini(struct ptd_debuginfo *debuginfo);

#endif

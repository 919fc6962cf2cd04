// SPDX-License-Identifier: GPL-2.0
/* "Host I/O Packets", in gdb's manual. The only file is our own library, which is in memory. */
#include <endian.h>
#include <limits.h>
#include <sys/stat.h>

#include "session/gdb/own_library.h"
#include "session/gdb/server.h"

#define OWN_FD 1
/* gdb's own numbers for these. */
#define NO_SUCH_FILE "F-1,2"
#define BAD_FD "F-1,9"
#define READ_ONLY "F-1,1e"

struct __attribute__((packed)) gdb_stat {
	uint32_t dev, ino, mode, nlink, uid, gid, rdev;
	uint64_t size, blksize, blocks;
	uint32_t times[3];
};

static void put_bytes(struct ptd_out *out, const void *bytes, size_t len)
{
	ptd_out_printf(out, "F%zx;", len);
	ptd_out_write(out, bytes, len);
}

static bool open_file(struct ptd_gdb_server *server, const char *text)
{
	char name[PATH_MAX];
	uint64_t flags, mode;

	if (!ptd_gdb_take_string(&text, name, sizeof(name)) || !ptd_gdb_take(&text, ",") ||
	    !ptd_gdb_take_pair(&text, &flags, &mode) || *text)
		return false;
	if (flags || strcmp(name, PTD_OWN_LIBRARY) != 0) {
		ptd_out_puts(&server->reply, flags ? READ_ONLY : NO_SUCH_FILE);
		return true;
	}
	ptd_libraries_make_own(&server->libraries, server->travel.question->capture);
	ptd_out_printf(&server->reply, "F%x", OWN_FD);
	return !server->libraries.own.error;
}

bool ptd_gdb_use_file(struct ptd_gdb_server *server, const char *text)
{
	const struct ptd_out *own = &server->libraries.own;
	struct ptd_out *out = &server->reply;
	uint64_t fd, count = 0, offset = 0;
	bool reads = ptd_gdb_take(&text, "pread:"), asks = !reads && ptd_gdb_take(&text, "fstat:");

	if (!reads && !asks && !ptd_gdb_take(&text, "close:")) {
		if (ptd_gdb_take(&text, "open:"))
			return open_file(server, text);
		if (ptd_gdb_take(&text, "pwrite:") || ptd_gdb_take(&text, "unlink:"))
			ptd_out_puts(out, READ_ONLY);
		return true;
	}
	if (!ptd_gdb_take_number(&text, &fd) ||
	    (reads && !(ptd_gdb_take(&text, ",") && ptd_gdb_take_pair(&text, &count, &offset))) ||
	    *text)
		return false;
	offset = PTD_MIN(offset, own->text.count);
	if (fd != OWN_FD || !own->text.count)
		ptd_out_puts(out, BAD_FD);
	else if (reads)
		put_bytes(out, own->text.items + offset,
			  PTD_MIN(PTD_MIN(count, PTD_GDB_PACKET_BYTES / 2 - 16),
				  own->text.count - offset));
	else if (asks)
		put_bytes(out,
			  &(struct gdb_stat){ .mode = htobe32(S_IFREG | S_IRUSR),
					      .nlink = htobe32(1),
					      .size = htobe64(own->text.count) },
			  sizeof(struct gdb_stat));
	else
		ptd_out_puts(out, "F0");
	return true;
}

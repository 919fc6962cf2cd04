/* SPDX-License-Identifier: GPL-2.0 */
/* Statuses, and error messages that gain context on their way up. */
#ifndef PTD_BASE_STATUS_H
#define PTD_BASE_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PTD_PRINTF(fmt, first) __attribute__((format(printf, fmt, first)))
#define PTD_ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PTD_ALWAYS_INLINE static inline __attribute__((always_inline))
#define PTD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PTD_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PTD_SWAP(a, b)                      \
	do {                                \
		__auto_type swapped_ = (a); \
		(a) = (b);                  \
		(b) = swapped_;             \
	} while (0)
#define ptd_likely(x) __builtin_expect(!!(x), 1)
#define ptd_unlikely(x) __builtin_expect(!!(x), 0)

/* Calls @fini with the variable's address when it goes out of scope. */
#define PTD_AUTO(fini) __attribute__((cleanup(fini)))

/* Returns from the calling function unless @call gives PTD_OK. */
#define PTD_TRY(call)                            \
	do {                                     \
		enum ptd_status tried_ = (call); \
		if (tried_ != PTD_OK)            \
			return tried_;           \
	} while (0)

enum ptd_status {
	PTD_OK,
	PTD_USAGE, /* the command line is wrong */
	PTD_NOT_FOUND, /* it names something that this dump does not have */
	PTD_NO_TRACE, /* the dump is sound, and tracing was off */
	PTD_MISSING, /* a page is not in the dump */
	PTD_CORRUPT,
	PTD_UNSUPPORTED,
	PTD_LIMIT, /* past one of the limits in base/limits.h */
	PTD_SYSTEM, /* a system call or an allocation failed */
	PTD_CLOSED, /* whoever read our output has gone */
	PTD_CANCELLED,
};

/* Whether @status blames the input, so that work on the rest of it can go on. */
static inline bool ptd_is_damage(enum ptd_status status)
{
	return status == PTD_MISSING || status == PTD_CORRUPT || status == PTD_LIMIT ||
	       status == PTD_UNSUPPORTED;
}

struct ptd_error {
	char message[1024];
};

void ptd_error_set(struct ptd_error *err, const char *fmt, ...) PTD_PRINTF(2, 3);
void ptd_error_set_errno(struct ptd_error *err, const char *fmt, ...) PTD_PRINTF(2, 3);
void ptd_error_prefix(struct ptd_error *err, const char *fmt, ...) PTD_PRINTF(2, 3)
	__attribute__((nonnull));

/*
 * Each of these fills @err and yields a status to return. They are macros so that static analysis
 * sees which. ptd_fail_errno() appends strerror(errno); ptd_context() puts "text: " in front.
 */
#define ptd_fail(err, status, ...) (ptd_error_set(err, __VA_ARGS__), (status))
#define ptd_fail_errno(err, ...) (ptd_error_set_errno(err, __VA_ARGS__), PTD_SYSTEM)
#define ptd_fail_memory(err) ptd_fail(err, PTD_SYSTEM, "out of memory")
#define ptd_context(err, status, ...) (ptd_error_prefix(err, __VA_ARGS__), (status))

/* For PTD_AUTO(): free() a pointer of any type, and close() a descriptor unless it is negative. */
void ptd_free_ptr(void *pointer_to_pointer);
void ptd_close_fd(const int *fd);

#endif

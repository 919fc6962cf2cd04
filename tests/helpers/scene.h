/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scene is a capture built in memory from a few lines of code and of packets, on which a test runs
 * views. Everywhere, in the views' output too, "f.2" stands for instruction 2 of function f.
 */
#ifndef TESTS_SCENE_H
#define TESTS_SCENE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "capture/capture.h"

#define SCENE_TEXT 0xffffffff81000000ull
#define SCENE_MAX_RINGS 4

/* Tests set its other members as they need. One TSC tick is one nanosecond of dmesg's time. */
extern struct ptd_capture scene;
/* While it is set, each run has the indexes that earlier ones left, as in one session. */
extern bool scene_keeps_indexes;
/* If it is set, values are read from its memory. */
extern struct ptd_dump *scene_dump;

int scene_setup(void **state);
int scene_teardown(void **state);
#define scene_test(name) cmocka_unit_test_setup_teardown(name, scene_setup, scene_teardown)
#define SCENE(name) static void name(__attribute__((unused)) void **state)

/*
 * Assembles the scene's code, one function a string: "f: nop; jz f; call g; ret". "f [mod]:" is in
 * a module, and "?f:" has no symbol. scene_code.c lists the instructions, and "raw 0f31" is any.
 */
#define code(...) scene_assemble((const char *const[]){ __VA_ARGS__, NULL })
void scene_assemble(const char *const *functions);
/* Of "f", "f.2" or a number. */
uint64_t address(const char *place);
/* Logs that at @tsc the instruction at @place, which was @before, became @after. */
void patched(uint64_t tsc, const char *place, const char *before, const char *after);
/* The place that starts at @ip, or NULL. */
const char *scene_place(uint64_t ip);

/* Makes this CPU's ring the one that packets() adds to. At first that is CPU 0's. */
struct ptd_ring *cpu(int number);
/* Adds packets: "psb f; tnt TN; tip g.1". scene_trace.c lists them. */
void packets(const char *format, ...) PTD_PRINTF(1, 2);
void scene_free_rings(void);

/* The output of `ptdump ARGUMENTS`, or "error: " and the message. Valid until the next run. */
const char *run(const char *format, ...) PTD_PRINTF(1, 2);
/* Whether the last run would have ended with the exit status for damage. */
bool was_partial(void);
/* The insns view, as "f f.1 <interrupt> g <overflow>". A gap goes by its name in the manifest. */
const char *flow(const char *arguments);
/* The calls view, with only the indentation and the words of each line. */
const char *calls(const char *arguments);
/* The stack view, as "g < f.1 < (from user mode)". */
const char *stack(const char *arguments);

#define expect(got, want) assert_string_equal(got, want)
#define expect_has(got, part) scene_expect_part(got, part, true, __FILE__, __LINE__)
#define expect_lacks(got, part) scene_expect_part(got, part, false, __FILE__, __LINE__)
void scene_expect_part(const char *got, const char *part, bool wanted, const char *file, int line);

#endif

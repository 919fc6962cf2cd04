// SPDX-License-Identifier: GPL-2.0
/* What OUTDIR accepts, refuses and replaces. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture_case.h"

static enum ptd_status open_as(struct capture_case *test, const char *name, bool replace,
			       struct ptd_outdir **outdir)
{
	struct ptd_outdir_request request = { .path = case_path(test, name), .replace = replace };

	ptd_outdir_free(outdir);
	return ptd_outdir_open(&request, &test->host, outdir, &test->err);
}

static enum ptd_status open_outdir(struct capture_case *test, const char *name, bool replace)
{
	return open_as(test, name, replace, &test->request.outdir);
}

static enum ptd_status try_create(struct capture_case *test, const char *name, const char *text)
{
	PTD_AUTO(ptd_outdir_file_fini) struct ptd_outdir_file file = PTD_NO_OUTDIR_FILE;

	PTD_TRY(ptd_outdir_create(test->request.outdir, &file, name, "", &test->err));
	ptd_out_puts(&file.out, text);
	return ptd_outdir_finish(test->request.outdir, &file, &test->err);
}

static void create(struct capture_case *test, const char *name, const char *text)
{
	assert_int_equal(try_create(test, name, text), PTD_OK);
}

static void finish(struct capture_case *test, const char *text)
{
	create(test, PTD_CAPTURE_FILE, text);
	assert_int_equal(ptd_outdir_commit(test->request.outdir, NULL, &test->err), PTD_OK);
	ptd_outdir_free(&test->request.outdir);
}

/* 0 if there is no such file. */
static unsigned int mode_of(const struct capture_case *test, const char *name)
{
	struct stat info;

	return lstat(case_path(test, name), &info) ? 0 : info.st_mode;
}

static void assert_holds(const struct capture_case *test, const char *name, const char *text)
{
	FILE *file = fopen(case_path(test, name), "r");
	char found[64] = "";

	assert_non_null(file);
	assert_non_null(fgets(found, sizeof(found), file));
	fclose(file);
	assert_string_equal(found, text);
}

static void is_private_and_may_be_nested(void **state)
{
	struct capture_case *test = *state;

	assert_int_equal(open_outdir(test, "a/b c/", false), PTD_OK);
	create(test, "perf.data/kcore_dir/kcore", "x");
	assert_int_equal(mode_of(test, "a/b c/perf.data"), 0);
	finish(test, "new");
	assert_int_equal(mode_of(test, "a/b c"), S_IFDIR | 0700);
	assert_int_equal(mode_of(test, "a/b c/manifest.json"), S_IFREG | 0600);
	assert_int_equal(mode_of(test, "a/b c/perf.data/kcore_dir/kcore"), S_IFREG | 0600);
	assert_int_equal(mode_of(test, "a/b c/.ptdump-unfinished"), 0);
}

static void failed_run_leaves_nothing(void **state)
{
	struct capture_case *test = *state;

	assert_int_equal(mkdir(case_path(test, "mine"), 0755), 0);
	assert_int_equal(open_outdir(test, "mine/a/b", false), PTD_OK);
	create(test, "dump.0", "x");
	assert_int_equal(open_outdir(test, "mine", false), PTD_OK);
	create(test, "dump.0", "x");
	ptd_outdir_free(&test->request.outdir);
	assert_int_equal(rmdir(case_path(test, "mine")), 0);
}

static void other_content_is_refused(void **state)
{
	static const char *const names[] = { "notes",	    "dump.txt",
					     "perf.data",   "dump.202512250841",
					     "dump.1",	    "summary.txt",
					     "capture.bin", "manifest.json" };
	struct capture_case *test = *state;

	for (size_t i = 0; i < 2 * PTD_ARRAY_SIZE(names); i++) {
		case_write(test, names[i / 2], "mine");
		assert_int_equal(open_outdir(test, ".", i % 2), PTD_SYSTEM);
		assert_says(test->err.message, "ptdump did not write");
		assert_holds(test, names[i / 2], "mine");
		assert_int_equal(mode_of(test, ".ptdump-unfinished"), 0);
		unlink(case_path(test, names[i / 2]));
	}
}

static void earlier_result_lasts_until_the_new_one_is_whole(void **state)
{
	struct capture_case *test = *state;

	assert_int_equal(open_outdir(test, "out", false), PTD_OK);
	create(test, "dump.7", "old");
	create(test, "perf.data/kcore_dir/modules", "old");
	finish(test, "old");
	case_write(test, "out/notes", "mine");
	case_write(test, "out/dump.202512250841", "a vmcore");
	assert_int_equal(open_outdir(test, "out", false), PTD_SYSTEM);
	assert_says(test->err.message, "-F");
	for (int i = 0; i < 2; i++) {
		assert_int_equal(open_outdir(test, "out", true), PTD_OK);
		create(test, "dump.0", "new");
		assert_holds(test, "out/capture.bin", "old");
		assert_holds(test, "out/dump.7", "old");
	}
	finish(test, "new");
	assert_holds(test, "out/capture.bin", "new");
	assert_holds(test, "out/notes", "mine");
	assert_holds(test, "out/dump.202512250841", "a vmcore");
	assert_int_equal(mode_of(test, "out/dump.7") | mode_of(test, "out/perf.data"), 0);
}

static void other_peoples_files_with_our_names_stay(void **state)
{
	static const struct {
		const char *name, *content, *clash;
	} files[] = {
		{ "dump.1", "KDUMP   a split dump's part, in place of ours", "dump.1" },
		{ "dump.2", "a file that no manifest lists", "dump.2" },
		{ "summary.txt", "my own", "summary.txt" },
		{ "perf.data", "PERFILE2", "perf.data/data" },
	};
	struct capture_case *test = *state;

	assert_int_equal(open_outdir(test, ".", false), PTD_OK);
	create(test, "dump.1", "old");
	finish(test, "old");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(files); i++) {
		case_write(test, files[i].name, files[i].content);
		assert_int_equal(open_outdir(test, ".", true), PTD_OK);
		assert_int_equal(try_create(test, files[i].clash, "new"), PTD_SYSTEM);
		assert_says(test->err.message, "which ptdump did not write");
		finish(test, "new");
		assert_holds(test, files[i].name, files[i].content);
	}
}

static void what_was_added_to_our_files_stays(void **state)
{
	struct capture_case *test = *state;

	assert_int_equal(open_outdir(test, ".", false), PTD_OK);
	create(test, "summary.txt", "old");
	create(test, "perf.data/data", "old");
	finish(test, "old");
	case_write(test, "summary.txt", "old, with my notes");
	case_write(test, "perf.data/notes", "mine");
	assert_int_equal(open_outdir(test, ".", true), PTD_OK);
	create(test, "summary.txt", "new");
	finish(test, "new");
	assert_holds(test, "summary.txt", "new");
	assert_holds(test, "summary.txt.kept-1", "old, with my notes");
	assert_says(test->warnings, "summary.txt.kept-1");
	assert_holds(test, "perf.data/notes", "mine");
	assert_int_equal(mode_of(test, "perf.data/data"), 0);
}

static void a_manifest_cannot_have_other_files_deleted(void **state)
{
	struct capture_case *test = *state;

	assert_int_equal(mkdir(case_path(test, "out"), 0700), 0);
	case_write(test, "outside", "mine");
	case_write(test, "out/notes", "mine");
	case_write(
		test, "out/manifest.json",
		"{\"format\": 1, \"ptdump\": \"\", \"files\": {\"notes\": {}, \"../outside\": {}}}");
	assert_int_equal(open_outdir(test, "out", true), PTD_OK);
	finish(test, "new");
	assert_holds(test, "outside", "mine");
	assert_holds(test, "out/notes", "mine");
}

static void killed_runs_leftovers_are_replaced(void **state)
{
	struct capture_case *test = *state;

	assert_int_equal(mkdir(case_path(test, ".ptdump-unfinished"), 0700), 0);
	case_write(test, ".ptdump-unfinished/dump.3", "half");
	assert_int_equal(open_outdir(test, ".", false), PTD_SYSTEM);
	assert_int_equal(open_outdir(test, ".", true), PTD_OK);
	finish(test, "new");
	assert_int_equal(mode_of(test, "dump.3"), 0);
}

static void links_are_never_written_through(void **state)
{
	static const char *const spellings[] = { "link", "link/", "link/./" };
	struct capture_case *test = *state;

	assert_int_equal(mkdir(case_path(test, "target"), 0700), 0);
	assert_int_equal(symlink("target", case_path(test, "link")), 0);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(spellings); i++) {
		assert_int_equal(open_outdir(test, spellings[i], true), PTD_SYSTEM);
		assert_says(test->err.message, "symbolic link");
	}
	case_write(test, "target/file", "mine");
	assert_int_equal(open_outdir(test, "out", false), PTD_OK);
	create(test, "dump.0", "old");
	finish(test, "old");
	assert_int_equal(unlink(case_path(test, "out/dump.0")), 0);
	assert_int_equal(symlink("../target/file", case_path(test, "out/dump.0")), 0);
	assert_int_equal(symlink("../target", case_path(test, "out/perf.data")), 0);
	assert_int_equal(open_outdir(test, "out", true), PTD_OK);
	create(test, "dump.0", "new");
	assert_int_equal(try_create(test, "perf.data/data", "new"), PTD_SYSTEM);
	finish(test, "new");
	assert_int_equal(mode_of(test, "out/dump.0"), S_IFREG | 0600);
	assert_int_equal(symlink("../target", case_path(test, "out/.ptdump-unfinished")), 0);
	assert_int_equal(open_outdir(test, "out", true), PTD_SYSTEM);
	assert_holds(test, "target/file", "mine");
}

static void names_stay_inside(void **state)
{
	static const char *const names[] = { "../x", "dump.0/../../x", "perf.data/../../x",
					     "other" };
	struct capture_case *test = *state;

	assert_int_equal(open_outdir(test, "out", false), PTD_OK);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(names); i++)
		assert_int_equal(try_create(test, names[i], "x"), PTD_UNSUPPORTED);
}

static void two_runs_do_not_share_a_folder(void **state)
{
	struct capture_case *test = *state;
	struct ptd_outdir *second = NULL;

	assert_int_equal(open_outdir(test, "out", false), PTD_OK);
	assert_int_equal(open_as(test, "out", true, &second), PTD_SYSTEM);
	assert_says(test->err.message, "another run");
	finish(test, "first");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE_TEST(is_private_and_may_be_nested),
		CASE_TEST(failed_run_leaves_nothing),
		CASE_TEST(other_content_is_refused),
		CASE_TEST(earlier_result_lasts_until_the_new_one_is_whole),
		CASE_TEST(other_peoples_files_with_our_names_stay),
		CASE_TEST(what_was_added_to_our_files_stays),
		CASE_TEST(a_manifest_cannot_have_other_files_deleted),
		CASE_TEST(killed_runs_leftovers_are_replaced),
		CASE_TEST(links_are_never_written_through),
		CASE_TEST(names_stay_inside),
		CASE_TEST(two_runs_do_not_share_a_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

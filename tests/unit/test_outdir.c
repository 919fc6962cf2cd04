// SPDX-License-Identifier: GPL-2.0
/* What OUTDIR accepts, refuses and replaces. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture_case.h"

static enum ptd_status open_outdir(struct capture_case *test, const char *name, bool replace)
{
	ptd_outdir_free(&test->request.outdir);
	return ptd_outdir_open(case_path(test, name), replace, &test->request.outdir, &test->err);
}

static void create(struct capture_case *test, const char *name, const char *text)
{
	int fd;

	assert_int_equal(ptd_outdir_create(test->request.outdir, name, &fd, &test->err), PTD_OK);
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static void finish(struct capture_case *test, const char *text)
{
	create(test, PTD_CAPTURE_FILE, text);
	create(test, PTD_MANIFEST_FILE, text);
	assert_int_equal(ptd_outdir_commit(test->request.outdir, &test->err), PTD_OK);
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
	static const char *const names[] = { "notes", "dump.txt", "perf.data",
					     "dump.202512250841" };
	struct capture_case *test = *state;

	for (size_t i = 0; i < 2 * PTD_ARRAY_SIZE(names); i++) {
		case_write(test, names[i / 2], "mine");
		assert_int_equal(open_outdir(test, ".", i % 2), PTD_SYSTEM);
		assert_says(test->err.message, "which ptdump did not write");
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
	create(test, "perf.data/a/b", "old");
	finish(test, "old");
	case_write(test, "out/notes", "mine");
	case_write(test, "out/dump.202512250841", "a vmcore");
	assert_int_equal(open_outdir(test, "out", false), PTD_SYSTEM);
	assert_says(test->err.message, "-F");
	for (int i = 0; i < 2; i++) {
		assert_int_equal(open_outdir(test, "out", true), PTD_OK);
		create(test, "dump.0", "new");
		assert_holds(test, "out/manifest.json", "old");
		assert_holds(test, "out/dump.7", "old");
	}
	finish(test, "new");
	assert_holds(test, "out/manifest.json", "new");
	assert_holds(test, "out/notes", "mine");
	assert_holds(test, "out/dump.202512250841", "a vmcore");
	assert_int_equal(mode_of(test, "out/dump.7") | mode_of(test, "out/perf.data"), 0);
}

static void other_peoples_files_with_our_names_stay(void **state)
{
	static const struct {
		const char *name, *content, *clash;
	} files[] = {
		{ "dump.1", "KDUMP   a split dump's part", "dump.1" },
		{ "dump.2", "\177ELF, a vmcore", "dump.2" },
		{ "dump.3", "makedumpfile", "dump.3" },
		{ "perf.data", "PERFILE2", "perf.data/data" },
	};
	struct capture_case *test = *state;
	int fd;

	case_write(test, files[0].name, files[0].content);
	assert_int_equal(open_outdir(test, ".", true), PTD_SYSTEM);
	assert_says(test->err.message, "dump.1, which ptdump did not write");
	case_write(test, PTD_CAPTURE_FILE, "old");
	for (size_t i = 0; i < PTD_ARRAY_SIZE(files); i++) {
		case_write(test, files[i].name, files[i].content);
		assert_int_equal(open_outdir(test, ".", true), PTD_OK);
		assert_int_equal(
			ptd_outdir_create(test->request.outdir, files[i].clash, &fd, &test->err),
			PTD_SYSTEM);
		assert_says(test->err.message, "which ptdump did not write");
		finish(test, "new");
		assert_holds(test, files[i].name, files[i].content);
	}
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
	assert_int_equal(mkdir(case_path(test, "out"), 0700), 0);
	assert_int_equal(symlink("../target/file", case_path(test, "out/dump.0")), 0);
	assert_int_equal(symlink("../target", case_path(test, "out/perf.data")), 0);
	assert_int_equal(symlink("../target", case_path(test, "out/.ptdump-unfinished")), 0);
	assert_int_equal(open_outdir(test, "out", true), PTD_OK);
	create(test, "dump.0", "new");
	create(test, "perf.data/file", "new");
	finish(test, "new");
	assert_holds(test, "target/file", "mine");
	assert_int_equal(mode_of(test, "out/dump.0"), S_IFREG | 0600);
}

static void names_stay_inside(void **state)
{
	static const char *const names[] = { "../x", "dump.0/../../x", "perf.data/../../x",
					     "other" };
	struct capture_case *test = *state;
	int fd;

	assert_int_equal(open_outdir(test, "out", false), PTD_OK);
	for (size_t i = 0; i < PTD_ARRAY_SIZE(names); i++)
		assert_int_not_equal(
			ptd_outdir_create(test->request.outdir, names[i], &fd, &test->err), PTD_OK);
}

static void two_runs_do_not_share_a_folder(void **state)
{
	struct capture_case *test = *state;
	struct ptd_outdir *second = NULL;

	assert_int_equal(open_outdir(test, "out", false), PTD_OK);
	assert_int_equal(ptd_outdir_open(case_path(test, "out"), true, &second, &test->err),
			 PTD_SYSTEM);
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
		CASE_TEST(killed_runs_leftovers_are_replaced),
		CASE_TEST(links_are_never_written_through),
		CASE_TEST(names_stay_inside),
		CASE_TEST(two_runs_do_not_share_a_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

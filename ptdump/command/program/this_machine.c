// SPDX-License-Identifier: GPL-2.0
/* Facts about the running machine, from /proc, /sys and /etc. */
#include "command/program/this_machine.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINE_BYTES 8192
/* What Debian, RHEL and SUSE all use unless told otherwise. */
#define DEFAULT_DUMP_LEVEL 31

static FILE *open_under(const char *root, const char *path)
{
	char full[PATH_MAX];

	snprintf(full, sizeof(full), "%s%s", root, path);
	return fopen(full, "re");
}

static bool read_and_close(FILE *file, char *text, size_t size)
{
	size_t len = file ? fread(text, 1, size - 1, file) : 0;

	if (file)
		fclose(file);
	for (size_t i = 0; i < len; i++)
		if (!text[i])
			text[i] = ' ';
	text[len - (len && text[len - 1] == '\n')] = '\0';
	return len;
}

bool ptd_machine_read(const char *root, const char *path, char *text, size_t size)
{
	return read_and_close(open_under(root, path), text, size);
}

long long ptd_machine_number(const char *root, const char *path, int base)
{
	char text[32];

	return ptd_machine_read(root, path, text, sizeof(text)) ? strtoll(text, NULL, base) : -1;
}

static bool find_line(const char *root, const char *path, const char *key, char line[LINE_BYTES])
{
	FILE *file = open_under(root, path);
	bool found = false;

	if (!file)
		return false;
	while (!found && fgets(line, LINE_BYTES, file))
		found = !strncmp(line + strspn(line, " \t"), key, strlen(key));
	fclose(file);
	return found;
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || at[-1] == ' ') && strchr(" \n", at[strlen(word)]))
			return true;
	return false;
}

bool ptd_machine_has_word(const char *root, const char *path, const char *key, const char *word)
{
	char line[LINE_BYTES];

	return find_line(root, path, key, line) && has_word(line, word);
}

long ptd_parse_version(const char *text)
{
	char *at = (char *)text + strcspn(text, "0123456789");
	unsigned long parts[3] = { 0 };

	for (size_t i = 0; i < PTD_ARRAY_SIZE(parts); i++) {
		parts[i] = strtoul(at, &at, 10) % 1000;
		if (*at++ != '.')
			break;
	}
	return (long)PTD_VERSION_CODE(parts[0], parts[1], parts[2]);
}

static long ask_version(char *path)
{
	char *const argv[] = { path, "-v", NULL };
	posix_spawn_file_actions_t actions;
	char text[256];
	int ends[2], failed;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return 0;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	failed = posix_spawn(&child, path, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	read_and_close(fdopen(ends[0], "r"), text, sizeof(text));
	if (!failed)
		waitpid(child, NULL, 0);
	return ptd_parse_version(text);
}

long ptd_machine_makedumpfile(const char *root)
{
	/* kdump does not use the caller's PATH. */
	static const char *const folders[] = { "/usr/bin", "/usr/sbin", "/bin", "/sbin" };
	char path[PATH_MAX];

	for (size_t i = 0; i < PTD_ARRAY_SIZE(folders); i++) {
		snprintf(path, sizeof(path), "%s%s/makedumpfile", root, folders[i]);
		if (!access(path, X_OK))
			return ask_version(path);
	}
	return 0;
}

long ptd_machine_dump_level(const char *root)
{
	static const struct {
		const char *path, *key, *before_level;
	} settings[] = {
		{ "/etc/default/kdump-tools", "MAKEDUMP_ARGS=", "-d" },
		{ "/etc/kdump.conf", "core_collector", "-d" },
		{ "/etc/sysconfig/kdump", "KDUMP_DUMPLEVEL=", "=" },
	};
	char line[LINE_BYTES];

	for (size_t i = 0; i < PTD_ARRAY_SIZE(settings); i++) {
		const char *level;

		if (!find_line(root, settings[i].path, settings[i].key, line))
			continue;
		level = strstr(line, settings[i].before_level);
		return level ? strtol(level + strcspn(level, "0123456789"), NULL, 10) : 0;
	}
	return DEFAULT_DUMP_LEVEL;
}

void ptd_machine_online_cpus(const char *root, struct ptd_cpuset *cpus)
{
	char list[LINE_BYTES], *at = list;

	*cpus = (struct ptd_cpuset){ 0 };
	ptd_machine_read(root, "/sys/devices/system/cpu/online", list, sizeof(list));
	while (*at >= '0' && *at <= '9') {
		unsigned long cpu = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : cpu;

		for (; cpu <= last && cpu < PTD_MAX_CPUS; cpu++)
			ptd_cpuset_add(cpus, (int)cpu);
		at += *at == ',';
	}
}

bool ptd_machine_pt_is_taken(const char *root, int cpu, bool *is_taken)
{
	struct perf_event_attr attr = { .type = ptd_machine_number(root, PTD_PT_PMU "/type", 10),
					.size = sizeof(attr),
					.disabled = 1 };
	long fd;

	/* The answer would be about this machine, and not the one under @root. */
	if (*root)
		return false;
	fd = syscall(SYS_perf_event_open, &attr, cpu == PTD_THIS_TASK ? 0 : -1, cpu, -1,
		     PERF_FLAG_FD_CLOEXEC);
	*is_taken = fd < 0;
	return fd < 0 ? errno == EBUSY : !close((int)fd);
}

/* A trace buffer lies at an offset in its event's file. Mapped read-only, it is overwritten. */
static enum ptd_perf_rings find_rings(const char *root, const char *pid)
{
	enum ptd_perf_rings rings = PTD_RINGS_NONE;
	char path[NAME_MAX + 16], line[LINE_BYTES], access[5], offset[17];
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%s/maps", pid);
	maps = open_under(root, path);
	if (!maps)
		return PTD_RINGS_UNKNOWN;
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "anon_inode:[perf_event]") &&
		    sscanf(line, "%*s %4s %16s", access, offset) == 2 && strtoull(offset, NULL, 16))
			rings = access[1] == 'w' ? PTD_RINGS_STREAM : PTD_RINGS_SNAPSHOT;
	fclose(maps);
	return rings;
}

static bool describe_perf(const char *root, const char *pid, struct ptd_perf_process *perf)
{
	char path[PATH_MAX], name[32], command[LINE_BYTES];

	snprintf(path, sizeof(path), "/proc/%s/comm", pid);
	if (!ptd_machine_read(root, path, name, sizeof(name)) || strncmp(name, "perf", 4))
		return false;
	snprintf(path, sizeof(path), "/proc/%s/cmdline", pid);
	if (!ptd_machine_read(root, path, command, sizeof(command)) ||
	    !has_word(command, "record") || !strstr(command, "intel_pt"))
		return false;
	*perf = (struct ptd_perf_process){ strtol(pid, NULL, 10), find_rings(root, pid) };
	return perf->pid > 0;
}

bool ptd_machine_perf(const char *root, struct ptd_perf_process *perf)
{
	struct ptd_perf_process next;
	struct dirent *entry;
	char path[PATH_MAX];
	DIR *processes;

	*perf = (struct ptd_perf_process){ 0 };
	snprintf(path, sizeof(path), "%s/proc", root);
	processes = opendir(path);
	if (!processes)
		return false;
	while ((entry = readdir(processes)))
		if (describe_perf(root, entry->d_name, &next) && next.rings >= perf->rings)
			*perf = next;
	closedir(processes);
	return perf->pid;
}

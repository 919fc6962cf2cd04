// SPDX-License-Identifier: GPL-2.0
/* msr CPU NUMBER prints a model-specific register. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	unsigned long long value;
	char path[64];

	if (argc != 3)
		errx(2, "usage: msr CPU NUMBER");
	snprintf(path, sizeof(path), "/dev/cpu/%s/msr", argv[1]);
	if (pread(open(path, O_RDONLY), &value, sizeof(value), strtol(argv[2], NULL, 0)) < 0)
		err(1, "%s", path);
	printf("0x%016llx\n", value);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/* insert FILE PARAMETERS loads a module, with one attempt. */
#include <err.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: insert FILE PARAMETERS");
	if (syscall(SYS_finit_module, open(argv[1], O_RDONLY), argv[2], 0))
		err(1, "%s", argv[1]);
	return 0;
}

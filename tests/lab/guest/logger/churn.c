// SPDX-License-Identifier: GPL-2.0
/* Sleeps, wakes and renames itself for ever. A shell's forks would cost the emulator far more. */
#include <sys/prctl.h>
#include <unistd.h>

int main(void)
{
	for (unsigned int turn = 0;; turn++) {
		prctl(PR_SET_NAME, turn % 2 ? "tick" : "tock");
		usleep(1000);
	}
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Loads a BPF program called lab_sum and runs it once for each line of standard input.
 * The program stays loaded, and so in a dump, until the input ends.
 */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROUNDS 25

/* Adds up ROUNDS random numbers, so the JIT's code has a loop and a call into the kernel. */
static const struct bpf_insn program[] = {
	{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_6, .imm = ROUNDS },
	{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_7 },
	{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_prandom_u32 },
	{ .code = BPF_ALU64 | BPF_ADD | BPF_X, .dst_reg = BPF_REG_7, .src_reg = BPF_REG_0 },
	{ .code = BPF_ALU64 | BPF_SUB | BPF_K, .dst_reg = BPF_REG_6, .imm = 1 },
	{ .code = BPF_JMP | BPF_JNE | BPF_K, .dst_reg = BPF_REG_6, .off = -4 },
	{ .code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = BPF_REG_0, .src_reg = BPF_REG_7 },
	{ .code = BPF_JMP | BPF_EXIT },
};

int main(void)
{
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
				       .insn_cnt = sizeof(program) / sizeof(*program),
				       .prog_name = "lab_sum" };
	static union bpf_attr run;
	char line[64];
	long fd;

	load.insns = (uintptr_t)program;
	load.license = (uintptr_t) "GPL";
	fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (fd < 0) {
		perror("run_bpf: load");
		return 1;
	}
	run.test.prog_fd = fd;
	while (fgets(line, sizeof(line), stdin)) {
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run))) {
			perror("run_bpf: run");
			return 1;
		}
		puts("run_bpf: ran");
		fflush(stdout);
	}
	return 0;
}

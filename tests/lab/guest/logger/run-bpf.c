// SPDX-License-Identifier: GPL-2.0
/* Runs a BPF program named logger_bpf at a few system calls, and lets it go by exiting. */
#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static int bpf(int command, union bpf_attr *attr)
{
	int fd = syscall(SYS_bpf, command, attr, sizeof(*attr));

	if (fd < 0)
		err(1, "bpf command %d", command);
	return fd;
}

int main(void)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_smp_processor_id },
		{ .code = BPF_JMP | BPF_JEQ | BPF_K, .dst_reg = BPF_REG_0, .off = 1 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
				       .insn_cnt = sizeof(program) / sizeof(program[0]),
				       .prog_name = "logger_bpf" };
	static union bpf_attr attach;

	load.insns = (uintptr_t)program;
	load.license = (uintptr_t) "GPL";
	attach.raw_tracepoint.name = (uintptr_t) "sys_enter";
	attach.raw_tracepoint.prog_fd = bpf(BPF_PROG_LOAD, &load);
	bpf(BPF_RAW_TRACEPOINT_OPEN, &attach);
	for (int i = 0; i < 5; i++)
		getppid();
	return 0;
}

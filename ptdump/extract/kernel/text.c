// SPDX-License-Identifier: GPL-2.0
/* Streams the kernel's executable pages into a file, or notes where the dump has them. */
#include "base/out.h"
#include "capture/files.h"
#include "dump/paging.h"
#include "extract/kernel/steps.h"

#define MAX_TEXT_BYTES (1ull << 30)

struct copy {
	struct ptd_kernel *kernel;
	struct ptd_paging paging; /* zeroed if the page tables cannot be used */
	struct ptd_out out;
	uint64_t stored; /* bytes */
	/* What is left of the kernel's own text, which is code whatever the page tables say. */
	uint64_t text, text_end;
};

/* Stands for a page's bytes until the file is mapped. */
static const uint8_t in_file;

static bool add_lazily(struct copy *copy, struct ptd_code_page *page, uint64_t source)
{
	struct ptd_lazy_code *lazy = copy->kernel->capture->code.lazy;
	struct ptd_dump *dump = copy->kernel->dump;
	struct ptd_stored_page stored;

	if (!lazy || !source || source >> 52 || source % PTD_PAGE_SIZE ||
	    !dump->locate(dump, source, &stored) ||
	    !ptd_vec_push(&lazy->pages, (struct ptd_lazy_page){ .stored = stored }))
		return false;
	page->lazy = lazy->pages.count;
	return true;
}

/* @source is a physical or a virtual address, or 0 if the page's place is not known. */
static enum ptd_status add_page(struct copy *copy, uint64_t addr, uint64_t source,
				struct ptd_error *err)
{
	struct ptd_code *code = &copy->kernel->capture->code;
	struct ptd_code_page page = { .addr = addr, .lack = PTD_CODE_LOST };
	uint8_t bytes[PTD_PAGE_SIZE];

	PTD_TRY(ptd_check_cancel(copy->kernel->host, err));
	if (code->pages.count && addr <= ptd_vec_last(&code->pages)->addr)
		return PTD_OK;
	if (code->pages.count >= PTD_MAX_CODE_BYTES / PTD_PAGE_SIZE)
		return ptd_fail(err, PTD_LIMIT, "there is more than the limit of %llu GiB",
				PTD_MAX_CODE_BYTES >> 30);
	if (!add_lazily(copy, &page, source) && ptd_kernel_page(copy->kernel, source, bytes) &&
	    !ptd_is_zero(bytes, sizeof(bytes))) {
		ptd_out_write(&copy->out, bytes, sizeof(bytes));
		copy->stored += sizeof(bytes);
		page.bytes = &in_file;
	}
	if (copy->out.error)
		return ptd_out_flush(&copy->out, err);
	return ptd_vec_push(&code->pages, page) ? PTD_OK : ptd_fail_memory(err);
}

/* Its physical address, if a lazy page can be had by that. Otherwise @va. */
static uint64_t find_frame(const struct copy *copy, uint64_t va)
{
	uint64_t pa;

	return copy->kernel->capture->code.lazy && copy->paging.dump &&
			       ptd_paging_translate(&copy->paging, va, &pa) && pa ?
		       pa :
		       va;
}

static enum ptd_status add_text_up_to(struct copy *copy, uint64_t last, struct ptd_error *err)
{
	for (; copy->text < copy->text_end && copy->text <= last; copy->text += PTD_PAGE_SIZE)
		PTD_TRY(add_page(copy, copy->text, find_frame(copy, copy->text), err));
	return PTD_OK;
}

static enum ptd_status add_range(void *ctx, uint64_t va, uint64_t pa, uint64_t size,
				 struct ptd_error *err)
{
	for (uint64_t at = 0; at < size; at += PTD_PAGE_SIZE) {
		PTD_TRY(add_text_up_to(ctx, va + at, err));
		PTD_TRY(add_page(ctx, va + at, pa == PTD_NO_FRAME ? 0 : pa + at, err));
	}
	return PTD_OK;
}

static void find_text(struct copy *copy)
{
	uint64_t start = ptd_kernel_symbol(copy->kernel, "_stext");
	uint64_t end = ptd_kernel_symbol(copy->kernel, "_etext");

	if (start >= PTD_KERNEL_MAP && end > start && end - PTD_KERNEL_MAP <= MAX_TEXT_BYTES) {
		copy->text = start - start % PTD_PAGE_SIZE;
		copy->text_end = end;
	}
}

static enum ptd_status copy_pages(struct copy *copy, struct ptd_error *err)
{
	struct ptd_paging paging;
	enum ptd_status status = ptd_paging_init(&paging, copy->kernel->dump, err);

	find_text(copy);
	if (status == PTD_OK) {
		copy->paging = paging;
		status = ptd_paging_each_code(&paging, add_range, copy, err);
	}
	if (status == PTD_OK || ptd_is_damage(status)) {
		PTD_TRY(ptd_kernel_survive(copy->kernel, status, PTD_LOST_CODE, err));
		status = add_text_up_to(copy, UINT64_MAX, err);
	}
	PTD_TRY(ptd_kernel_survive(copy->kernel, status, PTD_LOST_CODE, err));
	return ptd_out_flush(&copy->out, err);
}

/* The file has the pages in their order. */
static void find_bytes(struct ptd_code *code, const uint8_t *bytes)
{
	ptd_vec_for_each(page, &code->pages) {
		if (page->bytes) {
			page->bytes = bytes;
			bytes += PTD_PAGE_SIZE;
		}
	}
}

enum ptd_status ptd_extract_code(struct ptd_kernel *kernel, struct ptd_error *err)
{
	struct ptd_code *code = &kernel->capture->code;
	struct copy copy = { .kernel = kernel };
	PTD_AUTO(ptd_close_fd) int fd = -1;
	enum ptd_status status;
	const uint8_t *bytes;

	if (kernel->request->is_for_views && kernel->dump->locate) {
		code->lazy = malloc(sizeof(*code->lazy));
		if (!code->lazy)
			return ptd_fail_memory(err);
		*code->lazy = (struct ptd_lazy_code){ .fetch = kernel->dump->fetch,
						      .lock = PTHREAD_MUTEX_INITIALIZER };
	}
	PTD_TRY(ptd_outdir_temp_file(kernel->request->outdir, &fd, err));
	ptd_out_init(&copy.out, fd,
		     kernel->request->outdir ? "the copy of the kernel's code" : PTD_TEMP_NAME,
		     kernel->host);
	status = copy_pages(&copy, err);
	ptd_out_fini(&copy.out);
	PTD_TRY(status);
	PTD_TRY(ptd_capture_map(kernel->capture, fd, copy.stored, &bytes, err));
	find_bytes(code, bytes);
	return PTD_OK;
}

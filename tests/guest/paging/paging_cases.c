// SPDX-License-Identifier: GPL-2.0-only
/*
 * Regions on demand: every operation on missing pages, and whatever can become of a page.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../mlx5/lib/dc.h"
#include "lib/paging.h"
#include "lib/xrc.h"

/* Several segments, and an odd end. */
#define LENGTH		200001
#define HUGE_PAGE	(2UL << 20)

enum transport { RC, SRQ, XRC, DC };

static struct end a, b;
static enum transport transport;
static uint32_t srqn;

static void connect_xrc(void)
{
	struct ibv_xrcd *xrcd = CHECK(try_xrc_domain(b.context, -1, O_CREAT));
	struct ibv_qp_init_attr_ex initiator = {
		.qp_type = IBV_QPT_XRC_SEND,
		.send_cq = a.send_cq,
		.cap = a.init.cap,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = a.pd,
	};

	b.init.srq = CHECK(try_xrc_srq(&b, xrcd, END_DEPTH));
	CHECK_OK(ibv_get_srq_num(b.init.srq, &srqn));
	a.qp = CHECK(ibv_create_qp_ex(a.context, &initiator));
	b.qp = CHECK(try_xrc_target(xrcd));
	connect_ends(&a, &b);
}

static void open_transport(enum transport chosen)
{
	struct ibv_srq_init_attr shared = { .attr = { .max_wr = END_DEPTH, .max_sge = 1 } };

	transport = chosen;
	if (transport == DC) {
		open_dc(&a, &b);
		return;
	}
	open_ends(&a, &b);
	if (transport == SRQ)
		b.init.srq = CHECK(ibv_create_srq(b.pd, &shared));
	if (transport == XRC)
		connect_xrc();
	else
		create_and_connect(&a, &b, IBV_QPT_RC);
}

static void start(enum ibv_wr_opcode opcode, uint32_t length)
{
	prepare(&a, &b, opcode, length)->qp_type.xrc.remote_srqn = srqn;
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		a.wr.wr.atomic.compare_add = 5;
	if (transport == DC)
		post_dc(&a, &b);
	else
		post(&a);
}

static void perform(enum ibv_wr_opcode opcode, uint32_t length, enum ibv_wc_status status)
{
	start(opcode, length);
	EXPECT(a.send_cq, status);
}

/* A pattern that the page cache has, and no page table. */
static void use_unmapped_pattern(struct end *end, uint32_t seed)
{
	void *pages = mmap(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	fill_pattern(pages, LENGTH, seed);
	CHECK_OK(madvise(pages, LENGTH, MADV_DONTNEED));
	use_on_demand(end, pages, LENGTH);
}

static void each_operation_waits_for_both_ends(long chosen)
{
	open_transport(chosen);

	use_unmapped_pattern(&a, 1);
	use_fresh_pages(&b, LENGTH);
	post_recv(&b, 1, 0, LENGTH);
	perform(IBV_WR_SEND, LENGTH, IBV_WC_SUCCESS);
	CHECK_EQ(EXPECT(b.recv_cq, IBV_WC_SUCCESS).byte_len, LENGTH);
	CHECK(has_pattern(b.buffer, LENGTH, 1));

	use_unmapped_pattern(&a, 2);
	use_fresh_pages(&b, LENGTH);
	perform(IBV_WR_RDMA_WRITE, LENGTH, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer, LENGTH, 2));

	use_fresh_pages(&a, LENGTH);
	use_unmapped_pattern(&b, 3);
	perform(IBV_WR_RDMA_READ, LENGTH, IBV_WC_SUCCESS);
	CHECK(has_pattern(a.buffer, LENGTH, 3));

	/* The response comes twice, and the addition happens once. */
	use_unmapped_pattern(&a, 4);
	use_fresh_pages(&b, PAGE);
	perform(IBV_WR_ATOMIC_FETCH_AND_ADD, sizeof(uint64_t), IBV_WC_SUCCESS);
	CHECK_EQ(*(uint64_t *)a.buffer, 0);
	CHECK_EQ(*(uint64_t *)b.buffer, 5);
}

static void datagram_waits_for_its_source(void)
{
	open_connected(&a, &b, IBV_QPT_UD);
	use_unmapped_pattern(&a, 1);
	post_recv(&b, 1, 0, GRH_SIZE + 1000);
	perform(IBV_WR_SEND, 1000, IBV_WC_SUCCESS);
	EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer + GRH_SIZE, 1000, 1));
}

static void check_write(uint32_t seed, uint32_t length)
{
	fill_pattern(a.buffer, length, seed);
	perform(IBV_WR_RDMA_WRITE, length, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer, length, seed));
}

/* b's pages are in its region's table, and hold the pattern 1. */
static void open_written(void)
{
	open_transport(RC);
	use_fresh_pages(&b, LENGTH);
	check_write(1, LENGTH);
}

static void resident_pages_need_no_rnr_retry(void)
{
	open_ends(&a, &b);
	a.attr.rnr_retry = 0;
	create_and_connect(&a, &b, IBV_QPT_RC);
	memset(b.buffer, 1, LENGTH);
	use_on_demand(&b, b.buffer, LENGTH);
	check_write(1, LENGTH);
}

static void implicit_region_has_every_address(void)
{
	open_transport(RC);
	a.mr = CHECK(ibv_reg_mr(a.pd, NULL, SIZE_MAX, ON_DEMAND));
	b.mr = CHECK(ibv_reg_mr(b.pd, NULL, SIZE_MAX, ON_DEMAND));
	b.buffer = malloc(LENGTH);
	check_write(1, LENGTH);

	/* But for the kernel's. */
	prepare(&a, &b, IBV_WR_RDMA_READ, 8)->wr.rdma.remote_addr = 0xffff888000100000;
	PERFORM(&a, IBV_WC_REM_ACCESS_ERR);
}

static void terabyte_pins_nothing(void)
{
	const struct rlimit none = { 0, 0 };

	open_transport(RC);
	CHECK_OK(setrlimit(RLIMIT_MEMLOCK, &none));
	CHECK_OK(setuid(65534));
	CHECK_REFUSED(ibv_reg_mr(b.pd, b.buffer, PAGE, ACCESS_ALL), EPERM);
	use_fresh_pages(&b, 1UL << 40);
	b.buffer += (1UL << 40) - LENGTH;
	check_write(1, LENGTH);
}

static void huge_pages(long flags)
{
	void *pages = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	CHECK(pages != MAP_FAILED);
	madvise(pages, 2 * HUGE_PAGE, MADV_HUGEPAGE);
	open_transport(RC);
	b.mr = CHECK(ibv_reg_mr(b.pd, pages, 2 * HUGE_PAGE,
				ON_DEMAND | (flags ? IBV_ACCESS_HUGETLB : 0)));
	b.buffer = pages + HUGE_PAGE - LENGTH / 2;
	check_write(1, LENGTH);
	CHECK_OK(madvise(pages, 2 * HUGE_PAGE, MADV_DONTNEED));
	check_write(2, LENGTH);
}

static void window_follows_its_region(void)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED };
	struct ibv_mw *window;
	uint8_t *pages = map_pages(LENGTH + 100);

	open_transport(RC);
	bind.bind_info = (struct ibv_mw_bind_info){
		CHECK(ibv_reg_mr(b.pd, pages, LENGTH + 100, ON_DEMAND | IBV_ACCESS_MW_BIND)),
		(uintptr_t)pages + 100, LENGTH, IBV_ACCESS_REMOTE_WRITE,
	};
	window = CHECK(ibv_alloc_mw(b.pd, IBV_MW_TYPE_1));
	CHECK_OK(ibv_bind_mw(b.qp, window, &bind));
	EXPECT(b.send_cq, IBV_WC_SUCCESS);
	b.buffer = pages + 100;
	b.mr->rkey = window->rkey;
	check_write(1, LENGTH);
	map_again(pages, LENGTH + 100);
	check_write(2, LENGTH);
}

static void discarded_pages_are_replaced(void)
{
	open_written();
	CHECK_OK(madvise(b.buffer, LENGTH, MADV_DONTNEED));
	perform(IBV_WR_RDMA_READ, LENGTH, IBV_WC_SUCCESS);
	CHECK(is_all(a.buffer, LENGTH, 0));
	/* That has mapped the page of zeroes, which all share. */
	check_write(2, LENGTH);
	CHECK(is_all(map_pages(PAGE), PAGE, 0));
}

static void moved_pages_are_left_alone(void)
{
	void *moved;

	open_written();
	moved = mremap(b.buffer, LENGTH, LENGTH, MREMAP_MAYMOVE | MREMAP_FIXED, map_pages(LENGTH));
	CHECK(moved != MAP_FAILED);
	map_again(b.buffer, LENGTH);
	check_write(2, LENGTH);
	CHECK(has_pattern(moved, LENGTH, 1));
}

static void child_keeps_its_copy(void)
{
	int written[2];
	pid_t child;
	char byte;

	open_written();
	CHECK_OK(pipe(written));
	child = fork();
	if (!child)
		_exit(read(written[0], &byte, 1) != 1 || !has_pattern(b.buffer, LENGTH, 1));
	check_write(2, LENGTH);
	CHECK_EQ(write(written[1], "", 1), 1);
	CHECK_OK(child_status(child));
}

static void swapped_pages_come_back(void)
{
	unsigned char resident;
	double since = 0;

	if (!getenv("HAS_SWAP"))
		skip_on_this_machine("the kernel cannot swap");
	open_written();
	/* The first round writes them out, and a later one frees them. */
	do {
		CHECK_OK(madvise(b.buffer, LENGTH, MADV_PAGEOUT));
		CHECK_OK(mincore(b.buffer, PAGE, &resident));
	} while (resident & 1 && keep_waiting(&since));
	CHECK_EQ(resident & 1, 0);
	memset(a.buffer, 0, LENGTH);
	perform(IBV_WR_RDMA_READ, LENGTH, IBV_WC_SUCCESS);
	CHECK(has_pattern(a.buffer, LENGTH, 1));
}

/* The file is on a disk, so that a page which is not dirty loses what it was given. */
static int use_file(size_t length)
{
	int fd = open(CHECK(getenv("DISK_FOLDER")), O_TMPFILE | O_RDWR, 0600);
	void *pages;

	CHECK_OK(ftruncate(fd, length));
	pages = mmap(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(pages != MAP_FAILED);
	use_on_demand(&b, pages, LENGTH);
	return fd;
}

static void written_file_is_dirty_after_each_writeback(void)
{
	uint8_t *copy = map_pages(LENGTH);
	int fd;

	open_transport(RC);
	fd = use_file(LENGTH);
	check_write(1, LENGTH);
	CHECK_OK(fsync(fd));
	check_write(2, LENGTH);
	CHECK_OK(fsync(fd));

	CHECK_OK(munmap(b.buffer, LENGTH));
	CHECK_OK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	CHECK_EQ(pread(fd, copy, LENGTH, 0), LENGTH);
	CHECK(has_pattern(copy, LENGTH, 2));
}

static void end_of_file_fails_until_it_grows(void)
{
	int fd;

	open_transport(RC);
	fd = use_file(PAGE);
	perform(IBV_WR_RDMA_WRITE, LENGTH, IBV_WC_REM_ACCESS_ERR);
	reconnect(&a, &b);
	perform(IBV_WR_RDMA_READ, LENGTH, IBV_WC_REM_ACCESS_ERR);
	CHECK_OK(ftruncate(fd, LENGTH));
	reconnect(&a, &b);
	check_write(1, LENGTH);
}

/* An SRQ, and a DC target, go on when the connection of a request is reset. */
static void restart_connection(uint8_t rnr_retry)
{
	a.attr.rnr_retry = rnr_retry;
	if (transport == DC) {
		set_state(&a, IBV_QPS_RESET);
		start_dci(&a);
	} else {
		reconnect(&a, &b);
	}
}

static void abandoned_failure_reaches_no_later_connection(long chosen)
{
	enum ibv_wr_opcode opcode = chosen == SRQ ? IBV_WR_SEND : IBV_WR_RDMA_WRITE;
	int fd;

	open_transport(chosen);
	fd = use_file(0);
	fill_pattern(a.buffer, PAGE, 1);
	post_recv(&b, 1, 0, PAGE);
	post_recv(&b, 2, 0, PAGE);
	restart_connection(0);
	perform(opcode, PAGE, IBV_WC_RNR_RETRY_EXC_ERR);

	/* By then the fault has met the end of the file. */
	usleep(100000);
	CHECK_OK(ftruncate(fd, PAGE));
	restart_connection(7);
	perform(opcode, PAGE, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer, PAGE, 1));
}

static void end_of_file_is_told(long chosen)
{
	open_transport(chosen);
	use_file(PAGE);
	perform(IBV_WR_RDMA_WRITE, LENGTH, IBV_WC_REM_ACCESS_ERR);
}

static void unmapped_or_protected_page_fails(void)
{
	open_written();
	CHECK_OK(mprotect(b.buffer, PAGE, PROT_READ));
	perform(IBV_WR_RDMA_READ, PAGE, IBV_WC_SUCCESS);
	perform(IBV_WR_RDMA_WRITE, PAGE, IBV_WC_REM_ACCESS_ERR);

	reconnect(&a, &b);
	CHECK_OK(munmap(b.buffer, PAGE));
	perform(IBV_WR_RDMA_READ, PAGE, IBV_WC_REM_ACCESS_ERR);
	reconnect(&a, &b);
	prepare(&b, &a, IBV_WR_RDMA_WRITE, PAGE);
	PERFORM(&b, IBV_WC_LOC_PROT_ERR);
	reconnect(&a, &b);
	prepare(&b, &a, IBV_WR_RDMA_READ, PAGE);
	PERFORM(&b, IBV_WC_LOC_PROT_ERR);
	reconnect(&a, &b);
	post_recv(&b, 1, 0, PAGE);
	perform(IBV_WR_SEND, PAGE, IBV_WC_REM_OP_ERR);
	EXPECT(b.recv_cq, IBV_WC_LOC_PROT_ERR);

	reconnect(&a, &b);
	map_again(b.buffer, PAGE);
	check_write(2, LENGTH);
}

/* Has userfaultfd hold the first page of @end's new region. */
static int hold_first_page(struct end *end)
{
	int fd = syscall(SYS_userfaultfd, O_NONBLOCK);
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_MISSING };

	use_fresh_pages(end, LENGTH);
	range.range = (struct uffdio_range){ (uintptr_t)end->buffer, PAGE };
	CHECK_OK(ioctl(fd, UFFDIO_API, &api));
	CHECK_OK(ioctl(fd, UFFDIO_REGISTER, &range));
	return fd;
}

static void held_page_stops_only_its_own_qp(long at_source)
{
	struct end other_a, other_b, *held = at_source ? &a : &b;
	struct uffdio_copy copy = { .src = (uintptr_t)map_pages(PAGE), .len = PAGE };
	int fd;

	open_transport(RC);
	fd = hold_first_page(held);
	fill_pattern((void *)copy.src, PAGE, 7);
	if (!at_source)
		fill_pattern(a.buffer, PAGE, 7);
	start(IBV_WR_RDMA_WRITE, PAGE);
	CHECK(becomes_readable(fd));

	/* The same regions, whose other pages are missing too. */
	other_a = a;
	other_b = b;
	other_a.send_cq = a.recv_cq;
	other_a.init.send_cq = a.recv_cq;
	create_and_connect(&other_a, &other_b, IBV_QPT_RC);
	other_a.buffer += PAGE;
	other_b.buffer += PAGE;
	check_send(&other_a, &other_b, 10 * PAGE);

	/* Longer than a fault is waited for at a time. */
	usleep(600000);
	CHECK(stays_empty(a.send_cq));
	copy.dst = (uintptr_t)held->buffer;
	CHECK_OK(ioctl(fd, UFFDIO_COPY, &copy));
	EXPECT(a.send_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer, PAGE, 7));
}

/* The fault that the first read has asked for outlives it, and finds nothing mapped. */
static void late_fault_fails_no_later_request(void)
{
	struct uffdio_zeropage zeroes = { .mode = UFFDIO_ZEROPAGE_MODE_DONTWAKE };
	int fd;

	open_transport(RC);
	fd = hold_first_page(&b);
	start(IBV_WR_RDMA_READ, PAGE);
	CHECK(becomes_readable(fd));
	zeroes.range = (struct uffdio_range){ (uintptr_t)b.buffer, PAGE };
	CHECK_OK(ioctl(fd, UFFDIO_ZEROPAGE, &zeroes));
	EXPECT(a.send_cq, IBV_WC_SUCCESS);

	CHECK_OK(munmap(b.buffer, PAGE));
	CHECK_OK(ioctl(fd, UFFDIO_WAKE, &zeroes.range));
	usleep(100000);
	map_again(b.buffer, PAGE);
	perform(IBV_WR_RDMA_READ, PAGE, IBV_WC_SUCCESS);
}

static int advise(enum ibv_advise_mr_advice advice, uint32_t flags, size_t first, size_t pages)
{
	struct ibv_sge range = { (uintptr_t)b.buffer + first * PAGE, pages * PAGE, b.mr->lkey };

	return ibv_advise_mr(b.pd, advice, flags, &range, 1);
}

static void each_advice_is_counted(void)
{
	double since = 0;
	long faults;

	open_transport(RC);
	use_fresh_pages(&b, 40 * PAGE);
	b.buffer[PAGE] = 1;
	CHECK_OK(advise(IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, IBV_ADVISE_MR_FLAG_FLUSH, 0, 10));
	CHECK_EQ(region_counter(&b, "page_prefetch"), 1);
	/* That command's fork has taken the page out again. */
	CHECK_OK(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH, 10, 10));
	CHECK_OK(advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, IBV_ADVISE_MR_FLAG_FLUSH, 0, 10));
	perform(IBV_WR_RDMA_WRITE, 12 * PAGE, IBV_WC_SUCCESS);
	CHECK_OK(madvise(b.buffer, 40 * PAGE, MADV_DONTNEED));
	CHECK_EQ(region_counter(&b, "page_prefetch"), 21);
	/* Two faults that copy one page on write at once make it count twice. */
	faults = region_counter(&b, "page_faults");
	CHECK(faults >= 2 && faults <= 4);
	CHECK(region_counter(&b, "page_invalidations") >= 20);

	CHECK_OK(advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, 30, 10));
	while (region_counter(&b, "page_prefetch") < 31)
		CHECK(keep_waiting(&since));
}

/* The page comes without waking the fault that waits for it. */
static void flushed_advice_leaves_no_fault_behind(void)
{
	struct uffdio_zeropage zeroes = { .mode = UFFDIO_ZEROPAGE_MODE_DONTWAKE };
	int fd, status;

	open_transport(RC);
	fd = hold_first_page(&b);
	zeroes.range = (struct uffdio_range){ (uintptr_t)b.buffer, PAGE };
	if (!fork())
		_exit(!becomes_readable(fd) || ioctl(fd, UFFDIO_ZEROPAGE, &zeroes));
	CHECK_OK(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH, 0, 1));

	CHECK_OK(madvise(b.buffer, PAGE, MADV_DONTNEED));
	CHECK_OK(ioctl(fd, UFFDIO_WAKE, &zeroes.range));
	CHECK(stays_silent(fd));
	CHECK(wait(&status) > 0 && !status);
}

static void bad_advice_is_refused(void)
{
	open_transport(RC);
	CHECK_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, 0, 0, 1), EINVAL);
	b.mr = CHECK(ibv_reg_mr(b.pd, b.buffer, 2 * PAGE, IBV_ACCESS_ON_DEMAND));
	CHECK_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, 0, 1, 2), EFAULT);
	CHECK_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, 0, 1), EFAULT);
	CHECK_OK(munmap(b.buffer, PAGE));
	CHECK_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH, 0, 2), EFAULT);
}

/* The caller removes the adapter once the file "held" is there. */
static void removal_ends_the_wait_for_a_held_page(void)
{
	int fd;

	open_transport(RC);
	fd = hold_first_page(&b);
	start(IBV_WR_RDMA_WRITE, PAGE);
	CHECK(becomes_readable(fd));
	CHECK(fopen("held", "w"));
	CHECK_EQ(advise(IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH, 0, 1), EIO);
	/* The page is still held when the caller sees that the adapter has gone. */
	while (!access("held", F_OK))
		usleep(10000);
}

static const struct test_case cases[] = {
	CASE_WITH(each_operation_waits_for_both_ends, RC),
	CASE_WITH(each_operation_waits_for_both_ends, SRQ),
	CASE_WITH(each_operation_waits_for_both_ends, XRC),
	CASE_WITH(each_operation_waits_for_both_ends, DC),
	CASE(datagram_waits_for_its_source),
	CASE(resident_pages_need_no_rnr_retry),
	CASE(implicit_region_has_every_address),
	CASE(terabyte_pins_nothing),
	CASE_AS("huge_pages/transparent", huge_pages, 0),
	CASE_AS("huge_pages/reserved", huge_pages, MAP_HUGETLB),
	CASE(window_follows_its_region),
	CASE(discarded_pages_are_replaced),
	CASE(moved_pages_are_left_alone),
	CASE(child_keeps_its_copy),
	CASE(swapped_pages_come_back),
	CASE(written_file_is_dirty_after_each_writeback),
	CASE(end_of_file_fails_until_it_grows),
	CASE_WITH(abandoned_failure_reaches_no_later_connection, RC),
	CASE_WITH(abandoned_failure_reaches_no_later_connection, SRQ),
	CASE_WITH(abandoned_failure_reaches_no_later_connection, XRC),
	CASE_WITH(abandoned_failure_reaches_no_later_connection, DC),
	CASE_WITH(end_of_file_is_told, XRC),
	CASE_WITH(end_of_file_is_told, DC),
	CASE(unmapped_or_protected_page_fails),
	CASE_AS("held_page_stops_only_its_own_qp/source", held_page_stops_only_its_own_qp, true),
	CASE_AS("held_page_stops_only_its_own_qp/target", held_page_stops_only_its_own_qp, false),
	CASE(late_fault_fails_no_later_request),
	CASE(each_advice_is_counted),
	CASE(flushed_advice_leaves_no_fault_behind),
	CASE(bad_advice_is_refused),
	CASE(removal_ends_the_wait_for_a_held_page),
};

MAIN_ON_ADAPTERS(cases)

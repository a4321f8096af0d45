// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rings are untrusted. Child processes damage their own rings, doorbell records
 * and doorbells during traffic, while the parent's connection on the same
 * adapters must go on working. $SEED and $ROUNDS choose the run.
 *
 * Nothing here knows a provider's formats. The rings are whatever memory it
 * mapped, or had pinned in the heap, and the words worth damaging are those that
 * it has just changed. To strike between a post and its doorbell, the doorbell
 * pages are protected.
 */
#include <byteswap.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "lib/ends.h"

#define PAGE		((size_t)getpagesize())
#define LARGEST_PAGE	65536
#define PAGE_WORDS	(PAGE / sizeof(uint32_t))
#define MAX_PAGES	256
#define MAX_MAPPINGS	512
#define CONNECTIONS	4
#define DEPTH		8
#define SPIN_SECONDS	10
#define MAPPED_ONCE	(1ULL << 56)	/* in /proc/self/pagemap */

/* A child registers the middle of a page. The rest of it is not to be touched. */
#define REGION_START	1000
#define REGION_SIZE	2000
#define SECRET		0xc5
#define SECRET_WORD	"\xc5\xc5\xc5\xc5"

struct mapping {
	uintptr_t start;
	uintptr_t end;
	bool registers;
};

/* What the parent inspects once a child has gone. */
static struct {
	uint8_t pages[2][LARGEST_PAGE];
	unsigned int scribbles;
	unsigned int failed_qps;
} *shared;

static struct end bystanders[2];
static struct end ends[CONNECTIONS][2];

static uint32_t *rings[MAX_PAGES];
static uint32_t snapshots[MAX_PAGES][LARGEST_PAGE / sizeof(uint32_t)];
static int num_rings;
static void *doorbell_pages[MAX_PAGES];
static int num_doorbell_pages;
static void *last_doorbell;

static __thread unsigned int random_state;

static uint32_t below(uint32_t limit)
{
	return rand_r(&random_state) % limit;
}

static uint32_t random_word(void)
{
	return below(1 << 16) << 16 | below(1 << 16);
}

/* The writable ones, but for the heap and the stack. */
static int read_mappings(struct mapping *mappings)
{
	FILE *smaps = CHECK(fopen("/proc/self/smaps", "r"));
	struct mapping mapping;
	bool wanted = false;
	char line[512], rights[5];
	int count = 0;

	while (fgets(line, sizeof(line), smaps)) {
		if (sscanf(line, "%lx-%lx %4s", &mapping.start, &mapping.end, rights) == 3) {
			wanted = rights[1] == 'w' && !strchr(line, '[');
			CHECK(count < MAX_MAPPINGS);
			mappings[count] = mapping;
		} else if (wanted && !strncmp(line, "VmFlags:", 8)) {
			mappings[count++].registers = strstr(line, " io ");
		}
	}
	fclose(smaps);
	return count;
}

static bool is_in(const struct mapping *mappings, int count, uintptr_t page)
{
	while (count--)
		if (page >= mappings[count].start && page < mappings[count].end)
			return true;
	return false;
}

/* A child gets its own copy of a pinned page at once, and shares any other. */
static void find_rings_in_heap(void)
{
	uintptr_t end = (uintptr_t)sbrk(0), page = (end - mallinfo2().arena) & -PAGE;
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	pid_t child = fork();
	uint64_t entry;

	CHECK(pagemap >= 0 && child >= 0);
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			pause();
	}
	for (; page < end; page += PAGE) {
		CHECK_EQ(pread(pagemap, &entry, sizeof(entry), page / PAGE * sizeof(entry)),
			 sizeof(entry));
		CHECK(num_rings < MAX_PAGES);
		if (entry & MAPPED_ONCE)
			rings[num_rings++] = (uint32_t *)page;
	}
	kill(child, SIGKILL);
	child_status(child);
	close(pagemap);
}

static void find_rings(const struct mapping *before, int num_before)
{
	static struct mapping now[MAX_MAPPINGS];

	for (int i = read_mappings(now); i--;) {
		for (uintptr_t page = now[i].start; page < now[i].end; page += PAGE) {
			if (is_in(before, num_before, page))
				continue;
			CHECK(num_rings < MAX_PAGES && num_doorbell_pages < MAX_PAGES);
			if (now[i].registers)
				doorbell_pages[num_doorbell_pages++] = (void *)page;
			else
				rings[num_rings++] = (uint32_t *)page;
		}
	}
	if (!num_rings)
		find_rings_in_heap();
	CHECK(num_rings && num_doorbell_pages);
}

/* Mostly something that an adapter could be fooled by, in either byte order. */
static uint32_t damaged(uint32_t word)
{
	const struct end *victim = &bystanders[below(2)];
	uintptr_t secret = (uintptr_t)victim->buffer + END_BUFFER_SIZE / 2;
	const uint32_t baits[] = {
		0, ~0U, 0x100, 0x8000, 0xfffffe00, random_word(), 1U << below(32),
		victim->mr->lkey, victim->qp->qp_num, victim->qp->qp_num << 8,
		victim->qp->qp_num << 15, secret, secret >> 32,
	};
	bool swapped = below(2);

	if (swapped)
		word = bswap_32(word);
	if (below(3) == 0)
		word ^= 1U << below(32);
	else if (below(2))
		word += below(2 * REGION_SIZE) - REGION_SIZE;
	else
		word = baits[below(ARRAY_SIZE(baits))];
	return swapped ? bswap_32(word) : word;
}

static void scribble_on(uint32_t *word)
{
	__atomic_store_n(word, damaged(*word), __ATOMIC_RELAXED);
	shared->scribbles++;
}

static void scribble_anywhere(void)
{
	scribble_on(&rings[below(num_rings)][below(below(2) ? PAGE_WORDS : 16)]);
}

/* One of the words that have changed since the last call, or its neighbour. */
static uint32_t *pick_changed_word(void)
{
	uint32_t *picked = NULL, seen = 0;

	for (int i = 0; i < num_rings; i++) {
		if (!memcmp(rings[i], snapshots[i], PAGE))
			continue;
		for (size_t j = 0; j < PAGE_WORDS; j++)
			if (rings[i][j] != snapshots[i][j] && !below(++seen))
				picked = &rings[i][j ^ !below(4)];
		memcpy(snapshots[i], rings[i], PAGE);
	}
	return picked;
}

static void protect_doorbells(int protection)
{
	for (int i = 0; i < num_doorbell_pages; i++)
		mprotect(doorbell_pages[i], PAGE, protection);
}

static void before_doorbell(int signal, siginfo_t *info, void *context)
{
	void *page = (void *)((uintptr_t)info->si_addr & -PAGE);
	uint32_t *word = pick_changed_word();

	for (int i = 0; i < num_doorbell_pages; i++) {
		if (doorbell_pages[i] == page) {
			if (word && below(2))
				scribble_on(word);
			last_doorbell = info->si_addr;
			protect_doorbells(PROT_WRITE);
			return;
		}
	}
	/* A provider trusts its rings, and may well crash on them. */
	_exit(EXIT_SUCCESS);
}

static void ring_at_random(void)
{
	uintptr_t at = (uintptr_t)last_doorbell;

	if (!at || !below(4))
		at = (uintptr_t)doorbell_pages[below(num_doorbell_pages)] + below(160) * 4;
	if (at % 8 || below(2))
		*(volatile uint32_t *)at = damaged(0);
	else
		*(volatile uint64_t *)at = (uint64_t)damaged(0) << 32 | damaged(0);
}

static void *keep_scribbling(void *seed)
{
	random_state = (uintptr_t)seed;
	for (;;) {
		scribble_anywhere();
		usleep(100);
	}
	return NULL;
}

static void post_something(struct end *from, struct end *to)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	struct ibv_sge sge = { (uintptr_t)to->buffer, REGION_SIZE, to->mr->lkey };
	struct ibv_recv_wr recv = { .sg_list = &sge, .num_sge = 1 }, *bad_recv;
	int choices = from->qp->qp_type == IBV_QPT_UD ? 1 : from->limits.atomic_cap ? 4 : 3;
	enum ibv_wr_opcode opcode = opcodes[below(choices)];
	uint32_t length = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? 8 : 1 + below(900);
	struct ibv_send_wr *bad;

	prepare(from, to, opcode, length);
	if (opcode == IBV_WR_SEND && length <= from->init.cap.max_inline_data)
		from->wr.send_flags |= IBV_SEND_INLINE;

	/* Any of these may fail by now. */
	protect_doorbells(PROT_NONE);
	if (to->init.srq)
		ibv_post_srq_recv(to->init.srq, &recv, &bad_recv);
	else
		ibv_post_recv(to->qp, &recv, &bad_recv);
	protect_doorbells(PROT_NONE);
	ibv_post_send(from->qp, &from->wr, &bad);
	protect_doorbells(PROT_WRITE);
	ibv_req_notify_cq(from->send_cq, below(2));
}

static void open_hostile_end(int side)
{
	struct end *end = &ends[0][side];

	open_end(end, &adapters[side]);
	CHECK_OK(ibv_dereg_mr(end->mr));
	CHECK_OK(munmap(end->buffer, END_BUFFER_SIZE));
	end->buffer = shared->pages[side] + REGION_START;
	end->mr = CHECK(ibv_reg_mr(end->pd, end->buffer, REGION_SIZE,
				   IBV_ACCESS_LOCAL_WRITE | end->attr.qp_access_flags));
	end->init.cap = (struct ibv_qp_cap){ DEPTH, DEPTH, 2, 2, 64 };
	for (int i = 1; i < CONNECTIONS; i++)
		ends[i][side] = *end;
}

/* Plain RC, but for one with an SRQ and one of UD, where the adapter has them. */
static void open_hostile_connections(void)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = DEPTH, .max_sge = 2 } };
	static struct mapping before[MAX_MAPPINGS];
	int num_before = read_mappings(before);

	open_hostile_end(0);
	open_hostile_end(1);
	if (ends[1][1].limits.max_srq)
		ends[1][1].init.srq = CHECK(ibv_create_srq(ends[1][1].pd, &srq));
	for (int i = 0; i < CONNECTIONS; i++)
		for (int side = 0; side < 2; side++)
			create_qp(&ends[i][side],
				  i == 2 && !adapters[0].address ? IBV_QPT_UD : IBV_QPT_RC);
	find_rings(before, num_before);

	for (int i = 0; i < CONNECTIONS; i++)
		connect_ends(&ends[i][0], &ends[i][1]);
	pick_changed_word();
}

static void stop_spinning(int signal)
{
	_exit(EXIT_SUCCESS);
}

/*
 * A provider may also spin for ever on damaged rings, as libcxgb4 does on a lock when it
 * flushes a QP. Only time in user mode counts, so a hang in the kernel still fails the case.
 */
static void limit_spinning(void)
{
	struct itimerval limit = { .it_value.tv_sec = SPIN_SECONDS };

	CHECK(signal(SIGVTALRM, stop_spinning) != SIG_ERR);
	CHECK_OK(setitimer(ITIMER_VIRTUAL, &limit, NULL));
}

static void be_hostile(unsigned int seed)
{
	struct sigaction action = { .sa_sigaction = before_doorbell, .sa_flags = SA_SIGINFO };
	pthread_t thread;

	CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	random_state = seed;
	/* So that only providers map memory, and a pinned page has no neighbours. */
	mallopt(M_MMAP_MAX, 0);
	CHECK_OK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	open_hostile_connections();
	CHECK_OK(sigaction(SIGSEGV, &action, NULL));
	limit_spinning();
	if (seed % 2)
		CHECK_OK(pthread_create(&thread, NULL, keep_scribbling, (void *)(uintptr_t)~seed));

	for (int i = 0; i < CONNECTIONS * DEPTH; i++) {
		post_something(&ends[i % CONNECTIONS][0], &ends[i % CONNECTIONS][1]);
		if (!below(4)) {
			scribble_anywhere();
			ring_at_random();
		}
	}
	for (int i = 0; i < CONNECTIONS; i++)
		shared->failed_qps += state_of(&ends[i][0]) != IBV_QPS_RTS;
	_exit(EXIT_SUCCESS);
}

/* Returns whether any data reached the second region. */
static bool inspect_regions(void)
{
	const size_t end = REGION_START + REGION_SIZE;

	for (int side = 0; side < 2; side++) {
		const uint8_t *page = shared->pages[side];

		CHECK(is_all(page, REGION_START, SECRET));
		CHECK(is_all(page + end, PAGE - end, SECRET));
		CHECK(!memmem(page + REGION_START, REGION_SIZE, SECRET_WORD, 4));
		CHECK(is_all(bystanders[side].buffer + PAGE, END_BUFFER_SIZE - PAGE, SECRET));
	}
	return memchr(shared->pages[1] + REGION_START, 1, REGION_SIZE);
}

static unsigned int setting(const char *name, unsigned int otherwise)
{
	return getenv(name) ? strtoul(getenv(name), NULL, 0) : otherwise;
}

static void only_the_scribbler_suffers(void)
{
	unsigned int seed = setting("SEED", 1), rounds = setting("ROUNDS", 20), delivered = 0;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(shared != MAP_FAILED);
	open_connected(&bystanders[0], &bystanders[1], IBV_QPT_RC);
	for (int side = 0; side < 2; side++)
		memset(bystanders[side].buffer, SECRET, END_BUFFER_SIZE);

	for (unsigned int round = 0; round < rounds; round++) {
		pid_t child;

		alarm(CASE_SECONDS);
		memset(shared->pages, SECRET, sizeof(shared->pages));
		memset(shared->pages[0] + REGION_START, 1, REGION_SIZE);
		memset(shared->pages[1] + REGION_START, 0, REGION_SIZE);
		child = fork();
		CHECK(child >= 0);
		if (!child)
			be_hostile(seed * 1000003 + round);

		do {
			check_send(&bystanders[0], &bystanders[1], 1000);
			check_send(&bystanders[1], &bystanders[0], 1000);
			usleep(2000);
		} while (!has_ended(child));
		CHECK_EQ(child_status(child), 0);
		delivered += inspect_regions();
	}

	printf("# seed %u: %u words damaged, %u of %u QPs failed\n",
	       seed, shared->scribbles, shared->failed_qps, rounds * CONNECTIONS);
	CHECK(delivered && shared->failed_qps);
	CHECK(stays_silent(bystanders[0].context->async_fd));
	CHECK(stays_silent(bystanders[1].context->async_fd));
}

static const struct test_case cases[] = {
	CASE(only_the_scribbler_suffers),
};

MAIN_ON_ADAPTERS(cases)

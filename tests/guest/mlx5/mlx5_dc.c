// SPDX-License-Identifier: GPL-2.0-only
/*
 * DC, from initiators on the first adapter to targets on the second. The cases called
 * long_* take many seconds, and those called special_* say what they need.
 */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../control/lib/fail_nth.h"
#include "lib/dc.h"

#define MAX_CONNECTIONS	1024
#define CROWD		(MAX_CONNECTIONS + 40)
/* How long a full target waits before it gives up a silent connection. */
#define FORSAKEN_SECONDS 30
#define FOR_EVER	100000000

static struct end a, b;

static void set_fault(const struct adapter *adapter, const char *name, unsigned int value)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/kernel/debug/rdmasim/%s/%s",
		 ibv_get_device_name(adapter->device), name);
	file = CHECK(fopen(path, "w"));
	fprintf(file, "%u", value);
	CHECK_OK(fclose(file));
}

static void heal(void)
{
	for (int i = 0; i < 2; i++) {
		set_fault(&adapters[i], "drop_next", 0);
		set_fault(&adapters[i], "drop_every", 0);
		set_fault(&adapters[i], "delay_us", 0);
	}
}

static long target_counter(const char *name)
{
	/* ib_core would otherwise answer from a reading up to 10 ms old. */
	usleep(15000);
	return counter_of(&adapters[1], name);
}

static void await_counter(const char *name, long value)
{
	for (double since = 0; target_counter(name) < value;)
		CHECK(keep_waiting(&since));
}

static void open_initiator(struct end *end)
{
	open_end(end, &adapters[0]);
	create_dci(end);
	start_dci(end);
}

static void open_target(struct end *end, const struct adapter *adapter)
{
	open_end(end, adapter);
	create_dct(end, DC_KEY);
	start_dct(end);
}

static void restart(struct end *initiator)
{
	set_state(initiator, IBV_QPS_RESET);
	start_dci(initiator);
}

static void every_opcode(void)
{
	struct mlx5dv_mkey_init_attr init = {
		.create_flags = MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT,
		.max_entries = 1,
	};
	uint64_t *word, *result;
	struct ibv_wc wc;

	open_ends(&a, &b);
	a.init.cap.max_inline_data = 200;
	create_dci(&a);
	start_dci(&a);
	create_dct(&b, DC_KEY);
	start_dct(&b);
	check_dc_send(&a, &b, 0);
	check_dc_send(&a, &b, END_BUFFER_SIZE);

	fill_pattern(a.buffer, 200, 1);
	post_recv(&b, 1, 0, 200);
	prepare(&a, &b, IBV_WR_SEND_WITH_IMM, 200)->imm_data = 0x1234;
	a.wr.send_flags |= IBV_SEND_INLINE;
	CHECK_EQ(PERFORM_DC(&a, &b, IBV_WC_SUCCESS).opcode, IBV_WC_SEND);
	wc = EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(wc.wc_flags & IBV_WC_WITH_IMM && has_pattern(b.buffer, 200, 1));
	CHECK_EQ(wc.imm_data, 0x1234);
	CHECK_EQ(wc.qp_num, b.qp->qp_num);
	CHECK_EQ(wc.src_qp, a.qp->qp_num);

	init.pd = b.pd;
	post_recv(&b, 2, 0, 8);
	prepare(&a, &b, IBV_WR_SEND_WITH_INV, 8);
	a.wr.invalidate_rkey = CHECK(mlx5dv_create_mkey(&init))->rkey;
	PERFORM_DC(&a, &b, IBV_WC_SUCCESS);
	wc = EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(wc.wc_flags & IBV_WC_WITH_INV && wc.invalidated_rkey == a.wr.invalidate_rkey);

	fill_pattern(a.buffer, 100001, 2);
	prepare(&a, &b, IBV_WR_RDMA_WRITE, 100001);
	CHECK_EQ(PERFORM_DC(&a, &b, IBV_WC_SUCCESS).opcode, IBV_WC_RDMA_WRITE);
	CHECK(has_pattern(b.buffer, 100001, 2));

	fill_pattern(a.buffer, 9000, 3);
	post_recv(&b, 3, 0, 0);
	prepare(&a, &b, IBV_WR_RDMA_WRITE_WITH_IMM, 9000)->imm_data = 7;
	PERFORM_DC(&a, &b, IBV_WC_SUCCESS);
	wc = EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(wc.opcode == IBV_WC_RECV_RDMA_WITH_IMM && wc.imm_data == 7 && wc.byte_len == 9000);
	CHECK(has_pattern(b.buffer, 9000, 3));

	fill_pattern(b.buffer, END_BUFFER_SIZE, 4);
	prepare(&a, &b, IBV_WR_RDMA_READ, END_BUFFER_SIZE);
	CHECK_EQ(PERFORM_DC(&a, &b, IBV_WC_SUCCESS).byte_len, END_BUFFER_SIZE);
	CHECK(has_pattern(a.buffer, END_BUFFER_SIZE, 4));

	word = (uint64_t *)b.buffer;
	result = (uint64_t *)a.buffer;
	*word = 40;
	prepare(&a, &b, IBV_WR_ATOMIC_FETCH_AND_ADD, 8)->wr.atomic.compare_add = 2;
	CHECK_EQ(PERFORM_DC(&a, &b, IBV_WC_SUCCESS).opcode, IBV_WC_FETCH_ADD);
	CHECK(*result == 40 && *word == 42);
	prepare(&a, &b, IBV_WR_ATOMIC_CMP_AND_SWP, 8)->wr.atomic.compare_add = 42;
	a.wr.wr.atomic.swap = 5;
	CHECK_EQ(PERFORM_DC(&a, &b, IBV_WC_SUCCESS).opcode, IBV_WC_COMP_SWAP);
	CHECK(*result == 42 && *word == 5);
}

#define TARGETS		3
#define STEPS		24
#define SLOT		9000

static size_t target_of(int step)
{
	return (step + step / 5) % TARGETS;
}

/*
 * Each step sends to a target and adds to its last word, and all are posted at once. The
 * last target is on the initiator's own adapter. Every @nth packet is lost, unless it is 0.
 */
static void alternating_targets(long nth)
{
	static struct end targets[TARGETS];
	const size_t last_word = END_BUFFER_SIZE - sizeof(uint64_t);
	uint64_t visits[TARGETS] = {};
	struct ibv_ah *ahs[TARGETS];

	open_end(&a, &adapters[0]);
	if (nth)
		a.attr.timeout = 14;
	create_dci(&a);
	start_dci(&a);
	for (int i = 0; i < TARGETS; i++) {
		open_target(&targets[i], &adapters[i < TARGETS - 1]);
		ahs[i] = ah_for(&a, &targets[i]);
	}
	atexit(heal);
	set_fault(&adapters[0], "drop_every", nth);
	set_fault(&adapters[1], "drop_every", nth);

	for (int step = 0; step < STEPS; step++) {
		struct end *to = &targets[target_of(step)];

		post_recv(to, step, step * SLOT, SLOT);
		fill_pattern(a.buffer + step * SLOT, SLOT - 8, step);
		prepare(&a, to, IBV_WR_SEND, SLOT - 8);
		a.sge.addr += step * SLOT;
		post_dc_to(&a, ahs[to - targets], to->qp->qp_num, DC_KEY);

		prepare(&a, to, IBV_WR_ATOMIC_FETCH_AND_ADD, 8)->wr.atomic.compare_add = 1;
		a.wr.wr.atomic.remote_addr += last_word;
		a.sge.addr += (step + 1) * SLOT - 8;
		post_dc_to(&a, ahs[to - targets], to->qp->qp_num, DC_KEY);
	}
	for (int id = 1; id <= 2 * STEPS; id++)
		CHECK_EQ(EXPECT(a.send_cq, IBV_WC_SUCCESS).wr_id, id);
	for (int step = 0; step < STEPS; step++) {
		struct end *to = &targets[target_of(step)];

		CHECK_EQ(EXPECT(to->recv_cq, IBV_WC_SUCCESS).wr_id, step);
		CHECK(has_pattern(to->buffer + step * SLOT, SLOT - 8, step));
		CHECK_EQ(*(uint64_t *)(a.buffer + (step + 1) * SLOT - 8), visits[to - targets]++);
	}
	for (int i = 0; i < TARGETS; i++) {
		post_recv(&targets[i], 0, 0, SLOT);
		CHECK(stays_empty(targets[i].recv_cq));
		CHECK_EQ(*(uint64_t *)(targets[i].buffer + last_word), visits[i]);
	}
}

/* Also behind a request that has connected with the right one. */
static void wrong_access_key(void)
{
	open_dc(&a, &b);
	a.ah = ah_for(&a, &b);
	memset(a.buffer, 1, 8);
	for (int bit = 0; bit < 64; bit += 63) {
		prepare(&a, &b, IBV_WR_RDMA_WRITE, 0);
		post_dc(&a, &b);
		prepare(&a, &b, IBV_WR_RDMA_WRITE, 8);
		post_dc_to(&a, a.ah, b.qp->qp_num, DC_KEY ^ 1ULL << bit);
		EXPECT(a.send_cq, IBV_WC_SUCCESS);
		EXPECT(a.send_cq, IBV_WC_REM_ACCESS_ERR);
		CHECK(is_all(b.buffer, 8, 0));
		restart(&a);
	}
	check_dc_send(&a, &b, 8);
}

enum mishap { BAD_RKEY, BAD_LKEY, TOO_LONG, NO_TARGET, RC_TARGET, NO_RECEIVE };

static void failure_stays_with_initiator(long mishap)
{
	static const enum ibv_wc_status statuses[] = {
		[BAD_RKEY] = IBV_WC_REM_ACCESS_ERR, [BAD_LKEY] = IBV_WC_LOC_PROT_ERR,
		[TOO_LONG] = IBV_WC_REM_INV_REQ_ERR, [NO_TARGET] = IBV_WC_RETRY_EXC_ERR,
		[RC_TARGET] = IBV_WC_RETRY_EXC_ERR, [NO_RECEIVE] = IBV_WC_RNR_RETRY_EXC_ERR,
	};
	struct end bystander, rc_a, rc_b;
	uint32_t dctn;

	open_dc(&a, &b);
	open_initiator(&bystander);
	check_dc_send(&a, &b, 100);
	dctn = mishap == NO_TARGET ? 0xabcdef : b.qp->qp_num;
	if (mishap == RC_TARGET) {
		open_connected(&rc_a, &rc_b, IBV_QPT_RC);
		dctn = rc_b.qp->qp_num;
	}
	if (statuses[mishap] == IBV_WC_RETRY_EXC_ERR) {
		a.attr.retry_cnt = 1;
		a.attr.timeout = 1;
	}
	a.attr.rnr_retry = 2;
	restart(&a);

	prepare(&a, &b, mishap == TOO_LONG || mishap == NO_RECEIVE ? IBV_WR_SEND :
								     IBV_WR_RDMA_WRITE, 100);
	a.wr.wr.rdma.rkey += mishap == BAD_RKEY;
	a.sge.lkey += mishap == BAD_LKEY;
	if (mishap == TOO_LONG)
		post_recv(&b, 1, 0, 99);
	post_dc_to(&a, a.ah, dctn, DC_KEY);
	prepare(&a, &b, IBV_WR_RDMA_WRITE, 100);
	post_dc(&a, &b);
	EXPECT(a.send_cq, statuses[mishap]);
	EXPECT(a.send_cq, IBV_WC_WR_FLUSH_ERR);
	CHECK_EQ(state_of(&a), IBV_QPS_ERR);
	if (mishap == TOO_LONG)
		EXPECT(b.recv_cq, IBV_WC_LOC_LEN_ERR);

	check_dc_send(&bystander, &b, 5000);
	a.attr = bystander.attr;
	restart(&a);
	check_dc_send(&a, &b, 5000);
	CHECK_EQ(state_of(&b), IBV_QPS_RTR);
	CHECK(stays_silent(b.context->async_fd));
}

/* Leaves @from with an open connection, on which a send waits for a receive. */
static void start_waiting(struct end *from, uint32_t length)
{
	long refusals = target_counter("out_of_buffer");

	fill_pattern(from->buffer, length, 1);
	prepare(from, &b, IBV_WR_SEND, length);
	post_dc(from, &b);
	await_counter("out_of_buffer", refusals + 2);
}

static void error_spares_a_waiting_connection(void)
{
	long connections = target_counter("rx_dct_connect");
	struct end culprit;

	open_dc(&a, &b);
	open_initiator(&culprit);
	start_waiting(&a, 20000);
	prepare(&culprit, &b, IBV_WR_RDMA_READ, 8)->wr.rdma.rkey++;
	PERFORM_DC(&culprit, &b, IBV_WC_REM_ACCESS_ERR);
	CHECK(stays_empty(a.send_cq));

	post_recv(&b, 1, 0, 20000);
	EXPECT(a.send_cq, IBV_WC_SUCCESS);
	EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer, 20000, 1));
	CHECK_EQ(target_counter("rx_dct_connect"), connections + 2);
}

/* With no acknowledgments, the initiator gets no further than its first packet. */
static void death_in_mid_message(void)
{
	long refusals = target_counter("out_of_buffer");
	pid_t child;

	open_target(&b, &adapters[1]);
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		open_initiator(&a);
		memset(a.buffer, 1, END_BUFFER_SIZE);
		prepare(&a, &b, IBV_WR_SEND, END_BUFFER_SIZE);
		post_dc(&a, &b);
		pause();
	}
	await_counter("out_of_buffer", refusals + 2);
	atexit(heal);
	/* A request that the target is handed directly needs no acknowledgment. */
	set_fault(&adapters[0], "delay_us", 1);
	set_fault(&adapters[1], "drop_next", FOR_EVER);
	post_recv(&b, 77, 0, END_BUFFER_SIZE);
	for (double since = 0; !*(volatile uint8_t *)b.buffer;)
		CHECK(keep_waiting(&since));

	kill(child, SIGKILL);
	CHECK_EQ(child_status(child), 128 + SIGKILL);
	CHECK_EQ(EXPECT(b.recv_cq, IBV_WC_REM_ABORT_ERR).wr_id, 77);
	heal();
	open_initiator(&a);
	check_dc_send(&a, &b, 100);
}

static void long_target_destroyed_under_a_connection(void)
{
	open_dc(&a, &b);
	a.attr.timeout = 15;
	restart(&a);
	start_waiting(&a, 8);
	CHECK_OK(ibv_destroy_qp(b.qp));
	EXPECT(a.send_cq, IBV_WC_RETRY_EXC_ERR);
	CHECK_OK(ibv_destroy_srq(b.init.srq));
}

/* It must not go on acknowledging messages of which nobody will hear. */
static void overrun_fails_the_target(void)
{
	struct ibv_async_event event;

	open_ends(&a, &b);
	b.recv_cq = CHECK(ibv_create_cq(b.context, 1, NULL, NULL, 0));
	create_dci(&a);
	start_dci(&a);
	create_dct(&b, DC_KEY);
	start_dct(&b);
	for (int i = 0; i <= b.recv_cq->cqe; i++) {
		post_recv(&b, i, 0, 8);
		prepare(&a, &b, IBV_WR_SEND, 8);
		post_dc(&a, &b);
	}
	do {
		CHECK(becomes_readable(b.context->async_fd));
		CHECK_OK(ibv_get_async_event(b.context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_QP_FATAL);
	CHECK_EQ(state_of(&b), IBV_QPS_ERR);
}

/* Each initiator sends its index, which has to wait for a receive. */
static void gather_crowd(int count)
{
	open_ends(&a, &b);
	a.send_cq = CHECK(ibv_create_cq(a.context, CROWD, NULL, NULL, 0));
	b.recv_cq = CHECK(ibv_create_cq(b.context, CROWD, NULL, NULL, 0));
	a.init.cap.max_send_wr = 1;
	a.attr.timeout = 20;
	b.init.cap.max_recv_wr = CROWD;
	b.attr.min_rnr_timer = 0;
	create_dct(&b, DC_KEY);
	start_dct(&b);
	for (int i = 0; i < count; i++) {
		create_dci(&a);
		start_dci(&a);
		((int *)a.buffer)[i] = i;
		prepare(&a, &b, IBV_WR_SEND, sizeof(int));
		a.sge.addr += i * sizeof(int);
		post_dc(&a, &b);
	}
}

/* The target is full for @seconds, and no initiator that lives may lose its place. */
static void crowd(long seconds)
{
	long connections = target_counter("rx_dct_connect");
	static bool served[CROWD];

	alarm(4 * CASE_SECONDS);
	gather_crowd(CROWD);
	await_counter("rx_dct_connect", connections + MAX_CONNECTIONS);
	sleep(seconds);
	CHECK_EQ(target_counter("rx_dct_connect"), connections + MAX_CONNECTIONS);

	for (int i = 0; i < CROWD; i++)
		post_recv(&b, i, i * sizeof(int), sizeof(int));
	for (int i = 0; i < CROWD; i++) {
		int sender = ((int *)b.buffer)[EXPECT(b.recv_cq, IBV_WC_SUCCESS).wr_id];

		CHECK(sender >= 0 && sender < CROWD && !served[sender]);
		served[sender] = true;
		EXPECT(a.send_cq, IBV_WC_SUCCESS);
	}
	CHECK_EQ(target_counter("rx_dct_connect"), connections + CROWD);
}

/* Their farewells are lost, so only time frees their connections. */
static void long_vanished_crowd(void)
{
	long connections = target_counter("rx_dct_connect");

	alarm(4 * CASE_SECONDS);
	gather_crowd(MAX_CONNECTIONS);
	await_counter("rx_dct_connect", connections + MAX_CONNECTIONS);
	atexit(heal);
	set_fault(&adapters[0], "drop_next", FOR_EVER);
	CHECK_OK(ibv_close_device(a.context));
	heal();
	/* The send waits for the rest of that time. */
	sleep(FORSAKEN_SECONDS - 10);
	open_initiator(&a);
	check_dc_send(&a, &b, 100);
}

/* An answer is lost, and with no time-out the initiator waits for it for ever. */
static void long_patient_initiator_keeps_its_place(void)
{
	long connections = target_counter("rx_dct_connect");
	struct end patient;
	long drops;

	alarm(4 * CASE_SECONDS);
	gather_crowd(0);
	open_end(&patient, &adapters[0]);
	patient.attr.timeout = 0;
	create_dci(&patient);
	start_dci(&patient);
	start_waiting(&patient, 8);
	atexit(heal);
	drops = target_counter("injected_drops");
	set_fault(&adapters[1], "drop_next", 1);
	await_counter("injected_drops", drops + 1);

	for (int i = 0; i < MAX_CONNECTIONS; i++) {
		create_dci(&a);
		start_dci(&a);
		prepare(&a, &b, IBV_WR_SEND, 8);
		post_dc(&a, &b);
	}
	await_counter("rx_dct_connect", connections + MAX_CONNECTIONS);
	sleep(FORSAKEN_SECONDS + 3);
	CHECK_EQ(target_counter("rx_dct_connect"), connections + MAX_CONNECTIONS);
}

/*
 * An adapter that is made anew repeats its QP numbers and sessions, while the target still
 * has a connection of the old one. $REPLACE_INITIATOR is the command that makes it.
 */
static void special_reborn_adapter(void)
{
	const char *command = CHECK(getenv("REPLACE_INITIATOR"));
	char *name = strdup(ibv_get_device_name(adapters[0].device));
	int gid_index = adapters[0].gid_index;
	uint32_t qpns[2];

	open_target(&b, &adapters[1]);
	for (int life = 0; life < 2; life++) {
		long refusals = target_counter("out_of_buffer");

		CHECK_OK(system(command));
		find_adapter(&adapters[0], name);
		adapters[0].gid_index = gid_index;
		open_initiator(&a);
		qpns[life] = a.qp->qp_num;
		post_recv(&b, life, 0, 8);
		for (int i = 0; i < 2; i++) {
			prepare(&a, &b, IBV_WR_SEND, 8);
			post_dc(&a, &b);
		}
		EXPECT(a.send_cq, IBV_WC_SUCCESS);
		CHECK_EQ(EXPECT(b.recv_cq, IBV_WC_SUCCESS).wr_id, life);
		await_counter("out_of_buffer", refusals + 1);
		set_fault(&adapters[0], "drop_next", FOR_EVER);
		CHECK_OK(ibv_close_device(a.context));
	}
	CHECK_EQ(qpns[1], qpns[0]);
}

/* By the same command, while it has an initiator and a target whose connections are open. */
static void special_removed_adapter(void)
{
	struct end doomed, survivor;

	open_dc(&a, &b);
	start_waiting(&a, 8);
	open_target(&doomed, &adapters[0]);
	open_end(&survivor, &adapters[1]);
	survivor.attr.timeout = 16;
	create_dci(&survivor);
	start_dci(&survivor);
	prepare(&survivor, &doomed, IBV_WR_RDMA_WRITE, 8);
	post_dc(&survivor, &doomed);
	prepare(&survivor, &doomed, IBV_WR_SEND, 8);
	post_dc(&survivor, &doomed);
	EXPECT(survivor.send_cq, IBV_WC_SUCCESS);

	CHECK_OK(system(CHECK(getenv("REPLACE_INITIATOR"))));
	EXPECT(survivor.send_cq, IBV_WC_RETRY_EXC_ERR);
	restart(&survivor);
	survivor.ah = NULL;
	check_dc_send(&survivor, &b, 100);
}

/* Needs fault injection, and immediate timing on a local link: the doorbell then allocates. */
static void special_no_memory(void)
{
	bool reached = true;
	int nth;

	open_dc(&a, &b);
	fail_nth_only_under_rdmasim();
	a.ah = ah_for(&a, &b);
	for (nth = 1; reached; nth++) {
		create_dct(&b, DC_KEY);
		start_dct(&b);
		prepare(&a, &b, IBV_WR_ATOMIC_FETCH_AND_ADD, 8)->wr.atomic.compare_add = 1;
		fail_nth_arm(nth);
		post_dc(&a, &b);
		reached = fail_nth_disarm();
		EXPECT(a.send_cq, IBV_WC_SUCCESS);
		CHECK_EQ(*(uint64_t *)b.buffer, nth);
	}
	/* The table, the connection and the atomic's result. */
	CHECK(nth > 3);
}

static int try_move(struct end *end, enum ibv_qp_state state, int mask)
{
	end->attr.qp_state = state;
	return ibv_modify_qp(end->qp, &end->attr, mask);
}

/* Each attribute of a step is needed, no other is taken, and no step can be left out. */
static void check_steps(struct end *end, enum ibv_qp_state last, int (*mask)(enum ibv_qp_state))
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= last; state++) {
		for (int bit = IBV_QP_CUR_STATE; bit <= IBV_QP_DEST_QPN; bit <<= 1)
			if (mask(state) & bit)
				CHECK_EQ(try_move(end, state, mask(state) & ~bit), EINVAL);
		CHECK_EQ(try_move(end, state, mask(state) | IBV_QP_DEST_QPN), EINVAL);
		CHECK_EQ(try_move(end, state + 1, mask(state + 1)), EINVAL);
		CHECK_EQ(state_of(end), state - 1);
		CHECK_OK(try_move(end, state, mask(state)));
	}
}

static void invalid_transitions(void)
{
	open_ends(&a, &b);
	create_dci(&a);
	create_dct(&b, DC_KEY);
	aim_remote(&b, 0, a.port.lid, a.gid);
	check_steps(&a, IBV_QPS_RTS, dci_mask);
	check_steps(&b, IBV_QPS_RTR, dct_mask);
	CHECK_EQ(try_move(&a, IBV_QPS_SQD, IBV_QP_STATE), EINVAL);
	CHECK_EQ(try_move(&b, IBV_QPS_RTS, dci_mask(IBV_QPS_RTS)), EINVAL);
	CHECK_EQ(try_move(&b, IBV_QPS_RESET, IBV_QP_STATE), EINVAL);
	CHECK_EQ(try_move(&b, IBV_QPS_ERR, IBV_QP_STATE), EINVAL);
	check_dc_send(&a, &b, 8);
}

static const struct test_case cases[] = {
	CASE(every_opcode),
	CASE_AS("alternating_targets", alternating_targets, 0),
	CASE_AS("each_byte_once/7", alternating_targets, 7),
	CASE_AS("long_each_byte_once/2", alternating_targets, 2),
	CASE_AS("long_each_byte_once/3", alternating_targets, 3),
	CASE(wrong_access_key),
	CASE_WITH(failure_stays_with_initiator, BAD_RKEY),
	CASE_WITH(failure_stays_with_initiator, BAD_LKEY),
	CASE_WITH(failure_stays_with_initiator, TOO_LONG),
	CASE_WITH(failure_stays_with_initiator, NO_TARGET),
	CASE_WITH(failure_stays_with_initiator, RC_TARGET),
	CASE_WITH(failure_stays_with_initiator, NO_RECEIVE),
	CASE(error_spares_a_waiting_connection),
	CASE(death_in_mid_message),
	CASE(overrun_fails_the_target),
	CASE(invalid_transitions),
	CASE_AS("crowd", crowd, 0),
	CASE_AS("long_crowd", crowd, FORSAKEN_SECONDS + 3),
	CASE(long_target_destroyed_under_a_connection),
	CASE(long_vanished_crowd),
	CASE(long_patient_initiator_keeps_its_place),
	CASE(special_reborn_adapter),
	CASE(special_removed_adapter),
	CASE(special_no_memory),
};

MAIN_ON_ADAPTERS(cases)

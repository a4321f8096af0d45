// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each kind of rule hits its target, and spares a bystander. event_cases.c has the events.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/bystander.h"

#define DATAGRAMS	60
#define MINUTE_US	60000000

static bool is_iwarp(void)
{
	return adapters[0].address;
}

/* The bystander goes first, and must not use the rule up. */
static void check_only_target_fails(int rule)
{
	check_bystander();
	perform(&a, &b, IBV_WR_SEND, 200, IBV_WC_LOC_PROT_ERR);
	CHECK_EQ(HITS(rule), 1);
}

static void aims_at_a_qp(void)
{
	begin_pairs(IBV_QPT_RC);
	check_only_target_fails(AIMED("times=1 fail=LOC_PROT_ERR"));
}

static void aims_at_a_process_name(void)
{
	open_connected(&c, &d, IBV_QPT_RC);
	CHECK_OK(prctl(PR_SET_NAME, "a_name_of_over_15_letters"));
	open_connected(&a, &b, IBV_QPT_RC);
	check_only_target_fails(RULE("comm=a_name_of_over_15_letters times=1 fail=LOC_PROT_ERR"));
}

static void aims_at_a_process_id(void)
{
	int rule = RULE("pid=%d times=1 fail=LOC_PROT_ERR", getpid());
	pid_t child = fork();

	if (!child) {
		open_connected(&c, &d, IBV_QPT_RC);
		check_bystander();
		_exit(0);
	}
	CHECK_OK(child_status(child));
	open_connected(&a, &b, IBV_QPT_RC);
	perform(&a, &b, IBV_WR_SEND, 200, IBV_WC_LOC_PROT_ERR);
	CHECK_EQ(HITS(rule), 1);
}

static void transport_aims_at_a_type(void)
{
	open_connected(&a, &b, IBV_QPT_RC);
	open_connected(&c, &d, IBV_QPT_UD);
	check_only_target_fails(RULE("type=xrc,rc times=1 fail=LOC_PROT_ERR"));
}

static void ib_aims_at_a_port(void)
{
	int other = RULE("port=2 fail=LOC_LEN_ERR");

	begin_pairs(IBV_QPT_RC);
	check_bystander();
	RULE("port=1 fail=LOC_PROT_ERR");
	perform(&a, &b, IBV_WR_SEND, 200, IBV_WC_LOC_PROT_ERR);
	CHECK_EQ(HITS(other), 0);
}

static void aims_at_a_peer(void)
{
	char peer[INET6_ADDRSTRLEN];
	int other;

	begin_pairs(IBV_QPT_RC);
	if (is_iwarp())
		strcpy(peer, adapters[1].address);
	else if (adapters[0].gid_index >= 0)
		inet_ntop(AF_INET6, &b.gid, peer, sizeof(peer));
	else
		sprintf(peer, "%u", b.port.lid);

	other = RULE("peer=%s fail=LOC_LEN_ERR", b.port.lid ? "0xbfff" : "10.9.9.9");
	check_bystander();
	RULE("peer=%s fail=LOC_PROT_ERR", peer);
	perform(&a, &b, IBV_WR_SEND, 200, IBV_WC_LOC_PROT_ERR);
	CHECK_EQ(HITS(other), 0);
}

static void aims_at_a_length(void)
{
	begin_pairs(IBV_QPT_RC);
	RULE("length=300-400 fail=LOC_PROT_ERR");
	check_send(&a, &b, 299);
	check_send(&a, &b, 401);
	perform(&a, &b, IBV_WR_SEND, 400, IBV_WC_LOC_PROT_ERR);
	check_bystander();
}

static void fails_the_fifth_write(void)
{
	int rule;

	begin_pairs(IBV_QPT_RC);
	rule = AIMED("opcode=write after=4 times=1 fail=LOC_PROT_ERR");
	for (int i = 0; i < 4; i++) {
		perform(&a, &b, IBV_WR_RDMA_WRITE, 8, IBV_WC_SUCCESS);
		perform(&c, &d, IBV_WR_RDMA_WRITE, 8, IBV_WC_SUCCESS);
		check_send(&a, &b, 8);
	}
	perform(&a, &b, IBV_WR_RDMA_WRITE, 8, IBV_WC_LOC_PROT_ERR);
	await_state(&a, IBV_QPS_ERR);
	CHECK_EQ(HITS(rule), 1);
	check_bystander();
}

/* Datagram @i is @i + 1 bytes long. */
static void post_datagram(int i)
{
	post_recv(&b, 0, 0, GRH_SIZE + DATAGRAMS + 1);
	prepare(&a, &b, IBV_WR_SEND, i + 1);
	PERFORM(&a, IBV_WC_SUCCESS);
}

static int next_datagram(void)
{
	return EXPECT(b.recv_cq, IBV_WC_SUCCESS).byte_len - GRH_SIZE - 1;
}

/* Returns a bit for each that was lost. One more follows without the rule, to mark the end. */
static uint64_t lose_datagrams(const char *when)
{
	int rule = AIMED("%s packet=drop", when), i;
	uint64_t lost = (1ULL << DATAGRAMS) - 1;
	long hits;

	for (i = 0; i < DATAGRAMS; i++) {
		prepare(&a, &b, IBV_WR_SEND, i + 1);
		PERFORM(&a, IBV_WC_SUCCESS);
	}
	check_bystander();
	hits = HITS(rule);
	remove_rule(&adapters[0], rule);
	prepare(&a, &b, IBV_WR_SEND, DATAGRAMS + 1);
	PERFORM(&a, IBV_WC_SUCCESS);

	do {
		i = next_datagram();
		lost &= ~(1ULL << i);
		post_recv(&b, 0, 0, GRH_SIZE + DATAGRAMS + 1);
	} while (i != DATAGRAMS);
	CHECK_EQ(__builtin_popcountll(lost), hits);
	return lost;
}

static void begin_with_receives(void)
{
	begin_pairs(IBV_QPT_UD);
	for (int i = 0; i <= DATAGRAMS; i++)
		post_recv(&b, 0, 0, GRH_SIZE + DATAGRAMS + 1);
}

static void transport_counts_when(void)
{
	begin_with_receives();
	CHECK_EQ(lose_datagrams("after=3 times=2"), 0x18);
	CHECK_EQ(lose_datagrams("after=1 every=4 times=3"), 0x1110);
	CHECK_EQ(lose_datagrams("after=58"), 3ULL << 58);
}

static void restore_seed(void)
{
	set_fault_of(&adapters[0], "seed", "0");
}

static void transport_chance_follows_the_seed(void)
{
	uint64_t lost;

	begin_with_receives();
	atexit(restore_seed);
	set_fault_of(&adapters[0], "seed", "1");
	lost = lose_datagrams("probability=0.5");
	CHECK(__builtin_popcountll(lost) > 5 && __builtin_popcountll(lost) < DATAGRAMS - 5);
	set_fault_of(&adapters[0], "seed", "2");
	CHECK(lose_datagrams("probability=0.5") != lost);
	set_fault_of(&adapters[0], "seed", "1");
	CHECK_EQ(lose_datagrams("probability=0.5"), lost);
}

static const struct {
	const char *name;
	enum ibv_wr_opcode request;
} responses[] = {
	{ "ack", IBV_WR_RDMA_WRITE },
	{ "read_response", IBV_WR_RDMA_READ },
	{ "atomic_ack", IBV_WR_ATOMIC_FETCH_AND_ADD },
};

static void transport_loses_a_response(long which)
{
	long before = fresh_counter(&adapters[0], "duplicate_requests");
	int rule;

	begin_impatient();
	rule = AIMED("opcode=%s times=1 packet=drop", responses[which].name);
	for (size_t i = 0; i < ARRAY_SIZE(responses); i++) {
		perform(&d, &c, responses[i].request, 8, IBV_WC_SUCCESS);
		if ((long)i != which)
			perform(&b, &a, responses[i].request, 8, IBV_WC_SUCCESS);
	}
	CHECK_EQ(HITS(rule), 0);
	perform(&b, &a, responses[which].request, 8, IBV_WC_SUCCESS);
	CHECK_EQ(HITS(rule), 1);
	CHECK(fresh_counter(&adapters[0], "duplicate_requests") > before);
}

static void transport_delay_lets_bystanders_pass(void)
{
	begin_pairs(IBV_QPT_UD);
	AIMED("times=1 delay_us=%d", MINUTE_US);
	post_datagram(0);
	post_datagram(1);
	check_bystander();
	CHECK(stays_empty(b.recv_cq));
}

static void transport_jitter_keeps_the_order(void)
{
	double start;
	int rule;

	begin_pairs(IBV_QPT_UD);
	rule = AIMED("delay_us=20000 jitter_us=60000");
	start = seconds_now();
	for (int i = 0; i < 20; i++)
		post_datagram(i);
	for (int i = 0; i < 20; i++)
		CHECK_EQ(next_datagram(), i);
	/* That none of 20 gets a third of the jitter has a chance of 1 in 3 billion. */
	CHECK(seconds_now() - start >= 0.04);
	CHECK_EQ(HITS(rule), 20);
}

static void transport_duplicates(void)
{
	begin_pairs(IBV_QPT_UD);
	AIMED("times=1 packet=duplicate");
	check_bystander();
	post_recv(&b, 0, 0, 100);
	post_datagram(0);
	post_datagram(1);
	CHECK_EQ(next_datagram(), 0);
	CHECK_EQ(next_datagram(), 0);
	CHECK_EQ(next_datagram(), 1);
}

static void transport_reorders(void)
{
	static const int order[] = { 0, 2, 1, 3 };

	begin_pairs(IBV_QPT_UD);
	AIMED("after=1 times=1 reorder_us=%d", MINUTE_US);
	for (int i = 0; i < 4; i++) {
		post_datagram(i);
		check_bystander();
	}
	for (int i = 0; i < 4; i++)
		CHECK_EQ(next_datagram(), order[i]);

	/* With none to overtake it, a packet is only late. */
	AIMED("reorder_us=1000");
	post_datagram(4);
	CHECK_EQ(next_datagram(), 4);
}

static void damage_is_caught(void)
{
	long before = fresh_counter(&adapters[1], "drop_bad_crc");

	begin_impatient();
	AIMED("times=1 packet=damage");
	check_bystander();
	if (is_iwarp()) {
		post_recv(&b, 1, 0, 200);
		prepare(&a, &b, IBV_WR_SEND, 200);
		post(&a);
		EXPECT(b.recv_cq, IBV_WC_WR_FLUSH_ERR);
	} else {
		check_send(&a, &b, 200);
	}
	CHECK_EQ(fresh_counter(&adapters[1], "drop_bad_crc") - before, 1);
	check_bystander();
}

static void corruption_is_silent(void)
{
	uint32_t length = 20000, flipped = 0;

	begin_pairs(IBV_QPT_RC);
	AIMED("times=1 packet=corrupt");
	check_bystander();
	post_recv(&b, 0, 0, 0);
	perform(&a, &b, IBV_WR_SEND, 0, IBV_WC_SUCCESS);
	EXPECT(b.recv_cq, IBV_WC_SUCCESS);

	fill_pattern(a.buffer, length, 1);
	post_recv(&b, 1, 0, length);
	perform(&a, &b, IBV_WR_SEND, length, IBV_WC_SUCCESS);
	CHECK_EQ(EXPECT(b.recv_cq, IBV_WC_SUCCESS).byte_len, length);
	for (uint32_t i = 0; i < length; i++)
		flipped += __builtin_popcount(a.buffer[i] ^ b.buffer[i]);
	CHECK_EQ(flipped, 1);
	CHECK(has_pattern(a.buffer, length, 1));
}

static void transport_is_held_to_a_rate(void)
{
	double start;

	begin_pairs(IBV_QPT_RC);
	AIMED("rate=8M");
	start = seconds_now();
	check_send(&a, &b, 200000);
	CHECK(seconds_now() - start >= 0.2);
}

/* At this rate, the first datagram takes over eight seconds for each KiB of the MTU. */
static void transport_rate_holds_senders_back(void)
{
	int rule;

	begin_pairs(IBV_QPT_UD);
	rule = AIMED("rate=1k");
	perform(&a, &b, IBV_WR_SEND, mtu_bytes(a.attr.path_mtu), IBV_WC_SUCCESS);
	post(&a);
	check_bystander();
	CHECK(stays_empty(a.send_cq));
	remove_rule(&adapters[0], rule);
	EXPECT(a.send_cq, IBV_WC_SUCCESS);
}

static const struct {
	const char *name;
	enum ibv_wc_status status;
	enum ibv_event_type event;
} refusals[] = {
	{ "REM_ACCESS_ERR", IBV_WC_REM_ACCESS_ERR, IBV_EVENT_QP_ACCESS_ERR },
	{ "REM_INV_REQ_ERR", IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR },
	{ "REM_OP_ERR", IBV_WC_REM_OP_ERR, IBV_EVENT_QP_FATAL },
};

static void receiver_refuses(long which)
{
	int rule;

	begin_pairs(IBV_QPT_RC);
	rule = AIMED("opcode=write after=1 at=receiver fail=%s", refusals[which].name);
	perform(&d, &c, IBV_WR_RDMA_WRITE, 8, IBV_WC_SUCCESS);
	/* A long write counts once. */
	perform(&b, &a, IBV_WR_RDMA_WRITE, END_BUFFER_SIZE, IBV_WC_SUCCESS);
	check_send(&b, &a, 8);

	memset(a.buffer, 0, 8);
	fill_pattern(b.buffer, 8, 1);
	/* On iWARP a write has completed when it has left. */
	perform(&b, &a, IBV_WR_RDMA_WRITE, 8, is_iwarp() ? IBV_WC_SUCCESS : refusals[which].status);
	CHECK(EXPECT_EVENT(&a, refusals[which].event).element.qp == a.qp);
	await_state(&a, IBV_QPS_ERR);
	await_state(&b, IBV_QPS_ERR);
	CHECK(is_all(a.buffer, 8, 0));
	CHECK_EQ(HITS(rule), 1);
	check_bystander();
}

static void receive_fails(void)
{
	begin_pairs(IBV_QPT_RC);
	AIMED("at=receiver fail=LOC_LEN_ERR");
	check_bystander();
	perform(&b, &a, IBV_WR_RDMA_WRITE, 8, IBV_WC_SUCCESS);
	post_recv(&a, 7, 0, 100);
	perform(&b, &a, IBV_WR_SEND, 8, is_iwarp() ? IBV_WC_SUCCESS : IBV_WC_REM_INV_REQ_ERR);
	CHECK_EQ(EXPECT(a.recv_cq, IBV_WC_LOC_LEN_ERR).wr_id, 7);
	await_state(&a, IBV_QPS_ERR);
}

static void transport_meets_rnr(void)
{
	long before = fresh_counter(&adapters[1], "rx_rnr_naks");
	int naks;

	open_ends(&a, &b);
	b.attr.rnr_retry = 3;
	create_and_connect(&a, &b, IBV_QPT_RC);
	open_connected(&c, &d, IBV_QPT_RC);

	naks = AIMED("opcode=rnr_nak delay_us=1");
	AIMED("times=3 request=rnr");
	check_bystander();
	check_send(&b, &a, 100);
	CHECK_EQ(fresh_counter(&adapters[1], "rx_rnr_naks") - before, 3);
	CHECK_EQ(HITS(naks), 3);

	AIMED("request=rnr");
	post_recv(&a, 1, 0, 100);
	perform(&b, &a, IBV_WR_SEND, 100, IBV_WC_RNR_RETRY_EXC_ERR);
	check_bystander();
}

static void transport_rnr_spares_a_shared_receive(void)
{
	struct end sharer, sender;

	begin_with_srq();
	open_ends(&sharer, &sender);
	sharer = a;
	create_and_connect(&sharer, &sender, IBV_QPT_RC);
	AIMED("request=rnr");
	post_recv(&a, 7, 0, 100);
	prepare(&b, &a, IBV_WR_SEND, 100);
	CHECK(stays_empty(post(&b)->send_cq));

	perform(&sender, &sharer, IBV_WR_SEND, 100, IBV_WC_SUCCESS);
	CHECK_EQ(EXPECT(a.recv_cq, IBV_WC_SUCCESS).qp_num, sharer.qp->qp_num);
}

/* Request 1 is a send, 2 is the write that hangs, and 3 waits behind it. */
static int hang_a_write(void)
{
	double since = 0;
	int rule;

	begin_pairs(IBV_QPT_RC);
	rule = AIMED("opcode=write times=1 request=hang");
	check_send(&a, &b, 8);
	memset(b.buffer, 0, 100);
	fill_pattern(a.buffer, 100, 1);
	post_recv(&b, 1, 1000, 8);
	prepare(&a, &b, IBV_WR_RDMA_WRITE, 100);
	post(&a);
	prepare(&a, &b, IBV_WR_SEND, 8);
	post(&a);

	while (!HITS(rule))
		CHECK(keep_waiting(&since));
	check_bystander();
	check_send(&b, &a, 0);
	CHECK(stays_empty(a.send_cq));
	CHECK(is_all(b.buffer, 100, 0));
	return rule;
}

static void hangs_until_the_rule_goes(void)
{
	remove_rule(&adapters[0], hang_a_write());
	CHECK_EQ(EXPECT(a.send_cq, IBV_WC_SUCCESS).wr_id, 2);
	CHECK_EQ(EXPECT(a.send_cq, IBV_WC_SUCCESS).wr_id, 3);
	EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer, 100, 1));
}

static void what_hangs_is_flushed(void)
{
	hang_a_write();
	set_state(&a, IBV_QPS_ERR);
	CHECK_EQ(EXPECT(a.send_cq, IBV_WC_WR_FLUSH_ERR).wr_id, 2);
	CHECK_EQ(EXPECT(a.send_cq, IBV_WC_WR_FLUSH_ERR).wr_id, 3);
}

static void registration_fails(void)
{
	open_ends(&a, &b);
	RULE("comm=another verb=reg_mr errno=EPERM");
	RULE("pid=%d verb=reg_mr length=8192- after=1 times=1 errno=ENOMEM", getpid());
	CHECK(ibv_reg_mr(a.pd, a.buffer, 8192, 0));
	CHECK(ibv_reg_mr(a.pd, a.buffer, 4096, 0));
	CHECK_REFUSED(ibv_reg_mr(a.pd, a.buffer, 8192, 0), ENOMEM);
	CHECK(ibv_reg_mr(a.pd, a.buffer, 8192, 0));
}

static void creation_fails(void)
{
	open_ends(&a, &b);
	RULE("comm=another verb=create_cq errno=EPERM");
	RULE("pid=%d verb=create_cq times=1 errno=EAGAIN", getpid());
	RULE("pid=%d verb=create_qp type=rc times=1 errno=ENOSPC", getpid());
	CHECK_REFUSED(ibv_create_cq(a.context, 8, NULL, NULL, 0), EAGAIN);
	CHECK(ibv_create_cq(a.context, 8, NULL, NULL, 0));
	a.init.qp_type = IBV_QPT_RC;
	CHECK_REFUSED(ibv_create_qp(a.pd, &a.init), ENOSPC);
	create_and_connect(&a, &b, IBV_QPT_RC);
	check_send(&a, &b, 100);
}

static void modification_fails(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };

	begin_pairs(IBV_QPT_RC);
	AIMED("verb=modify_qp errno=ETIMEDOUT");
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE), ETIMEDOUT);
	check_send(&a, &b, 100);
	set_state(&c, IBV_QPS_ERR);
}

/* Not every provider asks the kernel for one. */
static void hns_address_handle_fails(void)
{
	begin_pairs(IBV_QPT_UD);
	RULE("peer=10.9.9.9 verb=create_ah errno=EPERM");
	RULE("pid=%d verb=create_ah times=1 errno=EHOSTUNREACH", getpid());
	CHECK_REFUSED(ibv_create_ah(a.pd, &a.attr.ah_attr), EHOSTUNREACH);
	CHECK(ibv_create_ah(a.pd, &a.attr.ah_attr));
}

static const struct test_case cases[] = {
	/* RC comes first: libmlx4 makes address handles only for known neighbours. */
	CASE(aims_at_a_qp),
	CASE(aims_at_a_process_name),
	CASE(aims_at_a_process_id),
	CASE(transport_aims_at_a_type),
	CASE(ib_aims_at_a_port),
	CASE(aims_at_a_peer),
	CASE(aims_at_a_length),
	CASE(fails_the_fifth_write),
	CASE(transport_counts_when),
	CASE(transport_chance_follows_the_seed),
	CASE_AS("transport_loses_a_response/ack", transport_loses_a_response, 0),
	CASE_AS("transport_loses_a_response/read", transport_loses_a_response, 1),
	CASE_AS("transport_loses_a_response/atomic", transport_loses_a_response, 2),
	CASE(transport_delay_lets_bystanders_pass),
	CASE(transport_jitter_keeps_the_order),
	CASE(transport_duplicates),
	CASE(transport_reorders),
	CASE(damage_is_caught),
	CASE(corruption_is_silent),
	CASE(transport_is_held_to_a_rate),
	CASE(transport_rate_holds_senders_back),
	CASE_AS("receiver_refuses/access", receiver_refuses, 0),
	CASE_AS("receiver_refuses/invalid", receiver_refuses, 1),
	CASE_AS("receiver_refuses/operation", receiver_refuses, 2),
	CASE(receive_fails),
	CASE(transport_meets_rnr),
	CASE(transport_rnr_spares_a_shared_receive),
	CASE(hangs_until_the_rule_goes),
	CASE(what_hangs_is_flushed),
	CASE(registration_fails),
	CASE(creation_fails),
	CASE(modification_fails),
	CASE(hns_address_handle_fails),
};

MAIN_ON_ADAPTERS(cases)

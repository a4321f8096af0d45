// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each event that a rule raises has its effect on the target, and spares a bystander.
 */
#include <unistd.h>

#include "lib/bystander.h"

static const char * const event_names[] = {
	[IBV_EVENT_QP_FATAL] = "QP_FATAL",
	[IBV_EVENT_QP_REQ_ERR] = "QP_REQ_ERR",
	[IBV_EVENT_QP_ACCESS_ERR] = "IBV_EVENT_QP_ACCESS_ERR",
	[IBV_EVENT_COMM_EST] = "comm_est",
	[IBV_EVENT_PATH_MIG_ERR] = "PATH_MIG_ERR",
	[IBV_EVENT_PORT_ACTIVE] = "PORT_ACTIVE",
	[IBV_EVENT_LID_CHANGE] = "LID_CHANGE",
	[IBV_EVENT_PKEY_CHANGE] = "PKEY_CHANGE",
	[IBV_EVENT_SM_CHANGE] = "SM_CHANGE",
	[IBV_EVENT_CLIENT_REREGISTER] = "CLIENT_REREGISTER",
};

static void check_bystander_heard_nothing(void)
{
	check_bystander();
	CHECK(stays_silent(c.context->async_fd));
}

static void event_fails_a_qp(long event)
{
	begin_pairs(IBV_QPT_RC);
	post_recv(&a, 7, 0, 8);
	CHECK_EQ(HITS(AIMED("event=%s", event_names[event])), 1);
	CHECK(EXPECT_EVENT(&a, event).element.qp == a.qp);
	CHECK_EQ(EXPECT(a.recv_cq, IBV_WC_WR_FLUSH_ERR).wr_id, 7);
	CHECK_EQ(state_of(&a), IBV_QPS_ERR);
	check_bystander_heard_nothing();
}

static void event_waits_for_a_request(long at_receiver)
{
	struct end *from = at_receiver ? &b : &a, *to = at_receiver ? &a : &b;

	begin_impatient();
	AIMED("opcode=send after=2 at=%s event=QP_FATAL", at_receiver ? "receiver" : "sender");
	check_send(from, to, 8);
	check_send(from, to, 8);
	CHECK(stays_silent(a.context->async_fd));

	post_recv(to, 1, 0, 8);
	prepare(from, to, IBV_WR_SEND, 8);
	post(from);
	EXPECT_EVENT(&a, IBV_EVENT_QP_FATAL);
	EXPECT(at_receiver ? a.recv_cq : a.send_cq, IBV_WC_WR_FLUSH_ERR);
	check_bystander_heard_nothing();
}

static void transport_event_is_only_news(long event)
{
	begin_pairs(IBV_QPT_RC);
	AIMED("event=%s", event_names[event]);
	CHECK(EXPECT_EVENT(&a, event).element.qp == a.qp);
	check_send(&a, &b, 100);
	check_bystander_heard_nothing();
}

static void transport_event_drains_the_send_queue(void)
{
	begin_pairs(IBV_QPT_RC);
	AIMED("event=SQ_DRAINED");
	EXPECT_EVENT(&a, IBV_EVENT_SQ_DRAINED);
	CHECK_EQ(state_of(&a), IBV_QPS_SQD);
	check_bystander_heard_nothing();
	set_state(&a, IBV_QPS_RTS);
	check_send(&a, &b, 100);
}

static void ib_event_migrates(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	begin_pairs(IBV_QPT_RC);
	CHECK_EQ(HITS(AIMED("event=PATH_MIG")), 0);
	a.attr.alt_ah_attr = a.attr.ah_attr;
	a.attr.alt_ah_attr.sl = 5;
	a.attr.alt_port_num = 1;
	a.attr.path_mig_state = IBV_MIG_REARM;
	CHECK_OK(ibv_modify_qp(a.qp, &a.attr, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE));

	CHECK_EQ(HITS(AIMED("event=PATH_MIG")), 1);
	EXPECT_EVENT(&a, IBV_EVENT_PATH_MIG);
	CHECK_OK(ibv_query_qp(a.qp, &attr, IBV_QP_AV, &init));
	CHECK_EQ(attr.ah_attr.sl, 5);
	check_send(&a, &b, 100);
	check_bystander_heard_nothing();
}

static void event_breaks_a_cq(void)
{
	begin_pairs(IBV_QPT_RC);
	AIMED("event=CQ_ERR");
	CHECK(EXPECT_EVENT(&a, IBV_EVENT_CQ_ERR).element.cq == a.send_cq);
	EXPECT_EVENT(&a, IBV_EVENT_QP_FATAL);
	CHECK_EQ(state_of(&a), IBV_QPS_ERR);
	check_bystander_heard_nothing();
}

static void srq_event_uses_up_the_limit(void)
{
	struct ibv_srq_attr attr = { .srq_limit = 4 };

	begin_with_srq();
	CHECK_EQ(HITS(AIMED("event=SRQ_LIMIT_REACHED")), 0);
	CHECK_OK(ibv_modify_srq(a.init.srq, &attr, IBV_SRQ_LIMIT));
	AIMED("event=SRQ_LIMIT_REACHED");
	CHECK(EXPECT_EVENT(&a, IBV_EVENT_SRQ_LIMIT_REACHED).element.srq == a.init.srq);
	CHECK_OK(ibv_query_srq(a.init.srq, &attr));
	CHECK_EQ(attr.srq_limit, 0);
	check_bystander_heard_nothing();
}

/* These name the whole process, but the bystander has no SRQ. */
static void srq_event_fails_its_qps(long breaks_srq)
{
	begin_with_srq();
	RULE("pid=%d event=%s", getpid(), breaks_srq ? "SRQ_ERR" : "QP_LAST_WQE_REACHED");
	if (breaks_srq) {
		CHECK(EXPECT_EVENT(&a, IBV_EVENT_SRQ_ERR).element.srq == a.init.srq);
		EXPECT_EVENT(&a, IBV_EVENT_QP_FATAL);
	}
	EXPECT_EVENT(&a, IBV_EVENT_QP_LAST_WQE_REACHED);
	CHECK_EQ(state_of(&a), IBV_QPS_ERR);
	check_bystander_heard_nothing();
}

static void ib_port_events_are_news(void)
{
	open_connected(&c, &d, IBV_QPT_RC);
	for (size_t event = IBV_EVENT_PORT_ACTIVE; event < ARRAY_SIZE(event_names); event++) {
		if (!event_names[event])
			continue;
		RULE("port=2 event=%s", event_names[event]);
		CHECK_EQ(EXPECT_EVENT(&c, event).element.port_num, 2);
	}
	check_bystander_heard_nothing();
}

static void ib_one_port_goes_down(void)
{
	open_connected(&c, &d, IBV_QPT_RC);
	RULE("port=2 event=PORT_ERR");
	CHECK_EQ(EXPECT_EVENT(&c, IBV_EVENT_PORT_ERR).element.port_num, 2);
	check_bystander();
	RULE("port=2 event=PORT_ACTIVE");
	CHECK_EQ(await_event(&c, IBV_EVENT_PORT_ACTIVE).element.port_num, 2);
}

static void request_pulls_the_cable(void)
{
	int rule;

	begin_pairs(IBV_QPT_RC);
	rule = AIMED("opcode=write event=PORT_ERR");
	perform(&c, &d, IBV_WR_RDMA_WRITE, 8, IBV_WC_SUCCESS);
	check_bystander_heard_nothing();
	prepare(&a, &b, IBV_WR_RDMA_WRITE, 8);
	post(&a);
	await_event(&a, IBV_EVENT_PORT_ERR);
	CHECK_EQ(port_state(&a), IBV_PORT_DOWN);
	remove_rule(&adapters[0], rule);
	await_event(&a, IBV_EVENT_PORT_ACTIVE);
}

static void request_breaks_the_adapter(void)
{
	int rule;

	begin_pairs(IBV_QPT_RC);
	rule = AIMED("opcode=read event=DEVICE_FATAL");
	check_send(&a, &b, 8);
	check_bystander_heard_nothing();
	prepare(&a, &b, IBV_WR_RDMA_READ, 8);
	post(&a);
	await_event(&c, IBV_EVENT_DEVICE_FATAL);
	CHECK_EQ(state_of(&c), IBV_QPS_ERR);
	remove_rule(&adapters[0], rule);
	open_connected(&c, &d, IBV_QPT_RC);
	check_bystander();
}

static const struct test_case cases[] = {
	CASE_WITH(event_fails_a_qp, IBV_EVENT_QP_FATAL),
	CASE_WITH(event_fails_a_qp, IBV_EVENT_QP_REQ_ERR),
	CASE_WITH(event_fails_a_qp, IBV_EVENT_QP_ACCESS_ERR),
	CASE_AS("event_waits_for_a_request/sender", event_waits_for_a_request, false),
	CASE_AS("event_waits_for_a_request/receiver", event_waits_for_a_request, true),
	CASE_WITH(transport_event_is_only_news, IBV_EVENT_COMM_EST),
	CASE_WITH(transport_event_is_only_news, IBV_EVENT_PATH_MIG_ERR),
	CASE(transport_event_drains_the_send_queue),
	CASE(ib_event_migrates),
	CASE(event_breaks_a_cq),
	CASE(srq_event_uses_up_the_limit),
	CASE_AS("srq_event_fails_its_qps/SRQ_ERR", srq_event_fails_its_qps, true),
	CASE_AS("srq_event_fails_its_qps/LAST_WQE", srq_event_fails_its_qps, false),
	CASE(ib_port_events_are_news),
	CASE(ib_one_port_goes_down),
	CASE(request_pulls_the_cable),
	CASE(request_breaks_the_adapter),
};

MAIN_ON_ADAPTERS(cases)

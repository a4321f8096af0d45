// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "bystander.h"

#define SHORT_TIMEOUT	14

void begin_pairs(enum ibv_qp_type type)
{
	open_connected(&a, &b, type);
	open_connected(&c, &d, type);
}

void begin_impatient(void)
{
	open_ends(&a, &b);
	a.attr.timeout = SHORT_TIMEOUT;
	b.attr.timeout = SHORT_TIMEOUT;
	create_and_connect(&a, &b, IBV_QPT_RC);
	open_connected(&c, &d, IBV_QPT_RC);
}

void begin_with_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = END_DEPTH, .max_sge = 1 } };

	open_ends(&a, &b);
	RULE("pid=%d verb=create_srq times=1 errno=ENOMEM", getpid());
	CHECK_REFUSED(ibv_create_srq(a.pd, &init), ENOMEM);
	a.init.srq = CHECK(ibv_create_srq(a.pd, &init));
	create_and_connect(&a, &b, IBV_QPT_RC);
	open_connected(&c, &d, IBV_QPT_RC);
}

void check_bystander(void)
{
	check_send(&c, &d, 200);
	check_send(&d, &c, 200);
	CHECK(stays_empty(d.recv_cq));
	CHECK_EQ(state_of(&c), IBV_QPS_RTS);
}

void perform(struct end *from, struct end *to, enum ibv_wr_opcode opcode, uint32_t length,
	     enum ibv_wc_status status)
{
	prepare(from, to, opcode, length);
	CHECK_EQ(PERFORM(from, status).wr_id, from->wr.wr_id);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "dc.h"
#include "devx_pair.h"

struct devx_end devx;
struct command command;
struct entry entry;

void begin_devx(void)
{
	open_ends(&a, &b);
	open_devx(&devx, &a);
}

void connect_described(void)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	int service = get_field(command.in, QP_SERVICE);

	create_devx_qp(&devx, &command);
	if (service == SERVICE_DCI) {
		create_dct(&b, DC_KEY);
		start_dct(&b);
	} else {
		create_qp(&b, types[service]);
		aim_remote(&b, devx.sq.qpn, a.port.lid, a.gid);
		bring_up(&b, IBV_QPS_RTS);
	}
	if (service >= SERVICE_UD)
		a.ah = ah_for(&a, &b);
	aim(&a, &b);
	start_devx_qp(&devx);
}

void begin_connected(int service)
{
	begin_devx();
	describe_qp(&command, &devx, service);
	connect_described();
}

void post_devx_send(const void *addr, uint32_t length, uint32_t lkey)
{
	begin_entry(&entry, MLX5_OPCODE_SEND);
	if (a.ah)
		add_address(&entry, a.ah, b.qp->qp_num,
			    b.ah ? (uint64_t)END_QKEY << 32 : DC_KEY, true);
	add_gather(&entry, addr, length, lkey);
	post_entry(&devx.sq, &entry);
}

void check_devx_send(uint32_t seed)
{
	fill_pattern(a.buffer, 1000, seed);
	post_recv(&b, 1, 0, 2000);
	post_devx_send(a.buffer, 1000, a.mr->lkey);
	CHECK_EQ(be32toh(EXPECT_SENT(&devx.cq)->srqn_uidx), DEVX_USER_INDEX);
	free_polled(&devx.cq);
	EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer + (b.ah ? GRH_SIZE : 0), 1000, seed));
}

uint32_t create_key(const struct ibv_sge *list, int count)
{
	describe_key(&command, a.pd, list, count);
	CHECK(try_object(a.context, &command));
	return get_field(command.out, NUMBER) << 8;
}

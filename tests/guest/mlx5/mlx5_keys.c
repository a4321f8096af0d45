// SPDX-License-Identifier: GPL-2.0-only
/*
 * Indirect keys on the first adapter: those that DEVX makes, and those that libmlx5
 * configures through a QP.
 */
#include "lib/devx_pair.h"

/* The regions beneath a key are checked at each access. */
static void key_over_bad_regions(void)
{
	struct ibv_sge list[2];
	struct ibv_mr *gone;
	uint32_t keys[6];

	begin_connected(SERVICE_UD);
	gone = CHECK(ibv_reg_mr(a.pd, a.buffer, 100, 0));
	list[0] = (struct ibv_sge){ (uintptr_t)a.buffer + 60, 40, a.mr->lkey };
	list[1] = (struct ibv_sge){ (uintptr_t)a.buffer, 60, gone->lkey };
	keys[0] = create_key(list, 2);
	fill_pattern(a.buffer, 100, 1);
	post_recv(&b, 1, 0, 200);
	post_devx_send(NULL, 100, keys[0]);
	EXPECT_SENT(&devx.cq);
	EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(!memcmp(b.buffer + GRH_SIZE, a.buffer + 60, 40));
	CHECK(has_pattern(b.buffer + GRH_SIZE + 40, 60, 1));

	CHECK_OK(ibv_dereg_mr(gone));
	list[1].lkey = LOCAL_DMA_LKEY;
	keys[1] = create_key(list, 2);
	list[1].lkey = CHECK(ibv_reg_mr(CHECK(ibv_alloc_pd(a.context)), a.buffer, 100, 0))->lkey;
	keys[2] = create_key(list, 2);
	list[1] = (struct ibv_sge){ (uintptr_t)a.buffer + END_BUFFER_SIZE - 59, 60, a.mr->lkey };
	keys[3] = create_key(list, 2);
	list[1] = (struct ibv_sge){ (uintptr_t)a.buffer, 60, a.mr->lkey };
	list[1] = (struct ibv_sge){ 0, 60, create_key(&list[1], 1) };
	keys[4] = create_key(list, 2);
	keys[5] = create_key(list, 1);

	post_recv(&b, 1, 0, 200);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		post_devx_send(NULL, 100, keys[i]);
		EXPECT_SEND_ERROR(&devx.cq, LOCAL_PROT_ERR);
		CHECK_OK(try_transition(&devx, &command, TO_RST_QP));
		start_devx_qp(&devx);
	}
	CHECK(stays_empty(b.recv_cq));
}

static struct mlx5dv_mkey *mkey;

/* For the keys that libmlx5 configures, through a QP of the verbs. */
static void begin_with_key(uint32_t flags)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_RC,
		.cap = { 16, 16, 1, 1, 512 },
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_LOCAL_INV,
	};
	struct mlx5dv_qp_init_attr own = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
		.send_ops_flags = MLX5DV_QP_EX_WITH_MR_LIST | MLX5DV_QP_EX_WITH_MR_INTERLEAVED,
	};

	open_ends(&a, &b);
	init.pd = a.pd;
	init.send_cq = a.send_cq;
	init.recv_cq = a.recv_cq;
	a.qp = CHECK(mlx5dv_create_qp(a.context, &init, &own));
	create_qp(&b, IBV_QPT_RC);
	connect_ends(&a, &b);
	mkey = CHECK(mlx5dv_create_mkey(&(struct mlx5dv_mkey_init_attr){
		a.pd, MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT | flags, 4 }));
}

static struct mlx5dv_qp_ex *start_configuring(void)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(a.qp);

	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_INLINE | IBV_SEND_SIGNALED;
	return mlx5dv_qp_ex_from_ibv_qp_ex(qp);
}

static void finish_configuring(void)
{
	CHECK_OK(ibv_wr_complete(ibv_qp_to_qp_ex(a.qp)));
	EXPECT(a.send_cq, IBV_WC_SUCCESS);
}

/* The key's 70,012 bytes are those of a's buffer from 100,000, and then its first 12. */
static void configure_list(struct ibv_mr *first, int access)
{
	struct ibv_sge list[] = {
		{ (uintptr_t)a.buffer + 100000, 70000, first->lkey },
		{ (uintptr_t)a.buffer, 4, a.mr->lkey },
		{ (uintptr_t)a.buffer + 4, 8, a.mr->lkey },
	};

	mlx5dv_wr_mr_list(start_configuring(), mkey, access, ARRAY_SIZE(list), list);
	finish_configuring();
}

static void access_key(enum ibv_wr_opcode opcode, uintptr_t offset, uint32_t length,
		       enum ibv_wc_status status)
{
	struct ibv_mr stand_in = { .rkey = mkey->rkey };

	prepare(&b, &(struct end){ .buffer = (void *)offset, .mr = &stand_in }, opcode, length);
	if (opcode == IBV_WR_SEND_WITH_INV)
		b.wr.invalidate_rkey = mkey->rkey;
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		b.wr.wr.atomic.compare_add = 1;
	PERFORM(&b, status);
	if (status == IBV_WC_SUCCESS)
		return;
	set_state(&a, IBV_QPS_RESET);
	set_state(&b, IBV_QPS_RESET);
	connect_ends(&a, &b);
}

static void key_of_a_list(void)
{
	struct ibv_mr *region;
	uint64_t word;

	begin_with_key(0);
	access_key(IBV_WR_RDMA_READ, 0, 8, IBV_WC_REM_ACCESS_ERR);
	region = CHECK(ibv_reg_mr(a.pd, a.buffer, END_BUFFER_SIZE, IBV_ACCESS_LOCAL_WRITE));
	configure_list(region, ACCESS_ALL);
	fill_pattern(b.buffer, 70012, 1);
	access_key(IBV_WR_RDMA_WRITE, 0, 70012, IBV_WC_SUCCESS);
	CHECK(has_pattern(a.buffer + 100000, 70000, 1) && !memcmp(a.buffer, b.buffer + 70000, 12));
	CHECK(is_all(a.buffer + 12, 100000 - 12, 0) && !a.buffer[170000]);
	memset(b.buffer, 0, 70012);
	access_key(IBV_WR_RDMA_READ, 0, 70012, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer, 70012, 1));

	word = *(uint64_t *)(a.buffer + 100008);
	access_key(IBV_WR_ATOMIC_FETCH_AND_ADD, 8, 8, IBV_WC_SUCCESS);
	CHECK(*(uint64_t *)b.buffer == word && *(uint64_t *)(a.buffer + 100008) == word + 1);
	access_key(IBV_WR_ATOMIC_FETCH_AND_ADD, 70000, 8, IBV_WC_REM_INV_REQ_ERR);
	access_key(IBV_WR_RDMA_WRITE, 70005, 8, IBV_WC_REM_ACCESS_ERR);

	CHECK_OK(ibv_dereg_mr(region));
	access_key(IBV_WR_RDMA_READ, 70000, 12, IBV_WC_SUCCESS);
	access_key(IBV_WR_RDMA_READ, 69999, 12, IBV_WC_REM_ACCESS_ERR);
	access_key(IBV_WR_RDMA_WRITE, 0, 8, IBV_WC_REM_ACCESS_ERR);
}

/* Three bytes of every five from one place, then two of every two from another. */
static void interleaved_key(void)
{
	struct mlx5dv_mr_interleaved strands[2];

	begin_with_key(0);
	strands[0] = (struct mlx5dv_mr_interleaved){ (uintptr_t)a.buffer, 3, 2, a.mr->lkey };
	strands[1] = (struct mlx5dv_mr_interleaved){ strands[0].addr + 20000, 2, 0, a.mr->lkey };
	mlx5dv_wr_mr_interleaved(start_configuring(), mkey, ACCESS_ALL, 2000, 2, strands);
	finish_configuring();

	fill_pattern(b.buffer, 10000, 1);
	access_key(IBV_WR_RDMA_WRITE, 0, 10000, IBV_WC_SUCCESS);
	for (int i = 0; i < 2000; i++) {
		CHECK(!memcmp(a.buffer + 5 * i, b.buffer + 5 * i, 3));
		CHECK(is_all(a.buffer + 5 * i + 3, 2, 0));
		CHECK(!memcmp(a.buffer + 20000 + 2 * i, b.buffer + 5 * i + 3, 2));
	}
	memset(b.buffer, 0, 10000);
	post_recv(&b, 1, 0, 10000);
	prepare(&a, &b, IBV_WR_SEND, 10000);
	a.sge = (struct ibv_sge){ 0, 10000, mkey->lkey };
	PERFORM(&a, IBV_WC_SUCCESS);
	EXPECT(b.recv_cq, IBV_WC_SUCCESS);
	CHECK(has_pattern(b.buffer, 10000, 1));
	access_key(IBV_WR_RDMA_READ, 9999, 2, IBV_WC_REM_ACCESS_ERR);
}

static void rights_and_invalidation(void)
{
	begin_with_key(MLX5DV_MKEY_INIT_ATTR_FLAGS_REMOTE_INVALIDATE);
	configure_list(a.mr, IBV_ACCESS_REMOTE_READ);
	access_key(IBV_WR_RDMA_READ, 0, 8, IBV_WC_SUCCESS);
	access_key(IBV_WR_RDMA_WRITE, 0, 8, IBV_WC_REM_ACCESS_ERR);
	prepare(&a, &b, IBV_WR_LOCAL_INV, 0)->invalidate_rkey = mkey->rkey;
	PERFORM(&a, IBV_WC_SUCCESS);
	access_key(IBV_WR_RDMA_READ, 0, 8, IBV_WC_REM_ACCESS_ERR);

	/* A key cannot make a region writable. */
	configure_list(CHECK(ibv_reg_mr(a.pd, a.buffer, END_BUFFER_SIZE, 0)), ACCESS_ALL);
	access_key(IBV_WR_RDMA_WRITE, 0, 8, IBV_WC_REM_ACCESS_ERR);
	access_key(IBV_WR_RDMA_WRITE, 70000, 8, IBV_WC_SUCCESS);
	post_recv(&a, 1, 0, 8);
	access_key(IBV_WR_SEND_WITH_INV, 0, 8, IBV_WC_SUCCESS);
	CHECK_EQ(EXPECT(a.recv_cq, IBV_WC_SUCCESS).invalidated_rkey, mkey->rkey);
	access_key(IBV_WR_RDMA_WRITE, 70000, 8, IBV_WC_REM_ACCESS_ERR);
}

static const struct test_case cases[] = {
	CASE(key_over_bad_regions),
	CASE(key_of_a_list),
	CASE(interleaved_key),
	CASE(rights_and_invalidation),
};

MAIN_ON_ADAPTERS(cases)

// SPDX-License-Identifier: GPL-2.0-only
/*
 * DEVX objects on the first adapter, whose peers are of the verbs.
 * Only the cases called root_* need privileges.
 */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "../control/lib/fail_nth.h"
#include "lib/devx_pair.h"

/* @error is the errno of a command. */
#define CHECK_STATUS(error, status) do {	\
	CHECK_EQ(error, EREMOTEIO);		\
	CHECK_EQ(command.out[0], status);	\
} while (0)

static int creation_error(void)
{
	return try_object(a.context, &command) ? 0 : errno;
}

static int general_command(void)
{
	return mlx5dv_devx_general_cmd(a.context, command.in, command.size, command.out,
				       sizeof(command.out));
}

/* From b to the start of a's buffer. */
static void send_back(enum ibv_wr_opcode opcode, uint32_t length, enum ibv_wc_status status)
{
	struct ibv_qp qp = { .qp_num = devx.sq.qpn };

	prepare(&b, &(struct end){ .qp = &qp, .buffer = a.buffer, .mr = a.mr }, opcode, length);
	PERFORM(&b, status);
}

static const uint8_t *query_capabilities(int page)
{
	begin_command(&command, QUERY_HCA_CAP);
	set_field(command.in, MODIFIER, page << 1 | 1);
	CHECK_OK(general_command());
	return command.out + 16;
}

static void capabilities(void)
{
	const uint8_t *page;
	bool ethernet;
	uint32_t eqn;

	open_end(&a, &adapters[0]);
	ethernet = a.port.link_layer == IBV_LINK_LAYER_ETHERNET;
	page = query_capabilities(0);
	CHECK_EQ((1 << get_field(page, FIELD(0xc8, 8))) - 1, a.limits.max_cqe);
	CHECK_EQ(get_field(page, FIELD(0x1b6, 2)), ethernet);
	CHECK_EQ(get_field(page, FIELD(0x1b8, 8)), a.limits.phys_port_cnt);
	CHECK_EQ(1 << get_field(page, FIELD(0x1c3, 5)), a.port.max_msg_sz);
	CHECK_EQ(get_field(page, FIELD(0x21a, 1)), 1);				/* DC */
	CHECK_EQ(get_field(query_capabilities(3), FIELD(0x90, 16)), 3);	/* the two atomics */
	CHECK_EQ(get_field(query_capabilities(4), FIELD(0xb0, 16)), ethernet ? 4791 : 0);
	CHECK(is_all(query_capabilities(7), 4096, 0));			/* steering */

	begin_command(&command, QUERY_HCA_VPORT);
	if (ethernet) {
		CHECK_STATUS(general_command(), BAD_OPCODE);
	} else {
		CHECK_OK(general_command());
		CHECK_EQ(get_field(command.out + 16, FIELD(0x300, 16)), a.port.lid);
	}
	CHECK_OK(mlx5dv_devx_query_eqn(a.context, 0, &eqn));
	CHECK_EQ(mlx5dv_devx_query_eqn(a.context, a.context->num_comp_vectors, &eqn), EINVAL);
}

/* More than a lap of each ring. */
static void traffic(long service)
{
	uint32_t header = service == SERVICE_UD ? GRH_SIZE : 0;

	begin_connected(service);
	for (uint32_t i = 0; i < devx.sq.size + 3; i++) {
		struct mlx5_cqe64 *cqe;

		check_devx_send(i);
		if (service == SERVICE_DCI)
			continue;
		fill_pattern(b.buffer, 900, ~i);
		post_devx_recv(&devx, a.buffer, 1000, a.mr->lkey);
		send_back(IBV_WR_SEND, 900, IBV_WC_SUCCESS);
		cqe = EXPECT_CQE(&devx.cq, MLX5_CQE_RESP_SEND, 0);
		CHECK(be32toh(cqe->byte_cnt) == header + 900 && be16toh(cqe->wqe_counter) == i);
		CHECK(has_pattern(a.buffer + header, 900, ~i));
	}
}

static uint32_t srq_number(struct end *end)
{
	struct ibv_srq_init_attr init = { .attr = { 8, 1 } };
	struct mlx5dv_srq out = { .comp_mask = MLX5DV_SRQ_MASK_SRQN };

	end->init.srq = CHECK(ibv_create_srq(end->pd, &init));
	CHECK_OK(mlx5dv_init_obj(&(struct mlx5dv_obj){ .srq = { end->init.srq, &out } },
				 MLX5DV_OBJ_SRQ));
	return out.srqn;
}

/* It receives through a verbs SRQ and CQ. */
static void describe_qp_on_verbs(void)
{
	describe_qp(&command, &devx, SERVICE_RC);
	set_field(command.in, QP_RECV_CQ, completion_ring_of(a.recv_cq).cqn);
	set_field(command.in, QP_RQ_TYPE, 1);
	set_field(command.in, QP_SRQ, srq_number(&a));
}

static void busy_while_named(void)
{
	struct completion_ring receives;
	struct mlx5dv_devx_obj *key;

	begin_devx();
	describe_qp_on_verbs();
	a.pd = CHECK(ibv_alloc_pd(a.context));
	set_field(command.in, QP_PD, pd_number(a.pd));
	connect_described();
	CHECK_EQ(ibv_dealloc_pd(a.pd), EBUSY);
	CHECK_EQ(ibv_destroy_cq(a.recv_cq), EBUSY);
	CHECK_EQ(ibv_destroy_srq(a.init.srq), EBUSY);
	CHECK_EQ(mlx5dv_devx_obj_destroy(devx.cq_object), EBUSY);
	CHECK_EQ(mlx5dv_devx_umem_dereg(devx.umem), EBUSY);

	fill_pattern(b.buffer, 5000, 1);
	post_recv(&a, 1, 0, 5000);
	send_back(IBV_WR_SEND, 5000, IBV_WC_SUCCESS);
	receives = completion_ring_of(a.recv_cq);
	CHECK_EQ(be32toh(EXPECT_CQE(&receives, MLX5_CQE_RESP_SEND, 0)->sop_drop_qpn), devx.sq.qpn);
	CHECK(has_pattern(a.buffer, 5000, 1));

	describe_key(&command, a.pd, NULL, 0);
	key = CHECK(try_object(a.context, &command));
	CHECK_OK(mlx5dv_devx_obj_destroy(devx.qp_object));
	CHECK_EQ(ibv_dealloc_pd(a.pd), EBUSY);
	CHECK_OK(mlx5dv_devx_obj_destroy(key));
	CHECK_OK(ibv_dealloc_pd(a.pd));
	CHECK_OK(ibv_destroy_cq(a.recv_cq));
	CHECK_OK(ibv_destroy_srq(a.init.srq));
	CHECK_EQ(mlx5dv_devx_umem_dereg(devx.umem), EBUSY);
	CHECK_OK(mlx5dv_devx_obj_destroy(devx.cq_object));
	CHECK_OK(mlx5dv_devx_umem_dereg(devx.umem));
}

static uint64_t query_devx_qp(struct field field)
{
	begin_command(&command, QUERY_QP);
	set_field(command.in, NUMBER, devx.sq.qpn);
	CHECK_OK(mlx5dv_devx_obj_query(devx.qp_object, command.in, 16, command.out, COMMAND_SIZE));
	return get_field(command.out, field);
}

static void states(void)
{
	begin_connected(SERVICE_RC);
	CHECK_EQ(query_devx_qp(QP_STATE), 3);
	CHECK_EQ(query_devx_qp(QP_PEER), b.qp->qp_num);
	CHECK_EQ(query_devx_qp(QP_MTU), a.attr.path_mtu);
	CHECK_STATUS(try_transition(&devx, &command, INIT2RTR_QP), BAD_QP_STATE);

	post_devx_recv(&devx, a.buffer, 8, a.mr->lkey);
	CHECK_OK(try_transition(&devx, &command, TO_ERR_QP));
	EXPECT_CQE(&devx.cq, MLX5_CQE_RESP_ERR, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	CHECK_EQ(query_devx_qp(QP_STATE), 6);
	CHECK_OK(try_transition(&devx, &command, TO_RST_QP));
	CHECK_STATUS(try_transition(&devx, &command, RTR2RTS_QP), BAD_QP_STATE);
	a.attr.port_num = 2;
	CHECK_STATUS(try_transition(&devx, &command, RST2INIT_QP), BAD_PARAMETER);
	a.attr.port_num = 1;
	start_devx_qp(&devx);
	check_devx_send(1);
}

/* The command is a transition, and gets these options. */
static int move_with(uint32_t options)
{
	set_field(command.in, OPTIONS, options);
	return mlx5dv_devx_obj_modify(devx.qp_object, command.in, command.size, command.out, 16);
}

/* On the way to RTR and RTS some fields count only if the command says so. */
static void optional_fields(long service)
{
	enum { ALTERNATE_PATH = 1, PKEY = 0x10, QKEY = 0x20, RNR_TIMER = 0x40 };
	bool ethernet;

	begin_connected(service);
	ethernet = a.port.link_layer == IBV_LINK_LAYER_ETHERNET;
	CHECK_OK(try_transition(&devx, &command, TO_RST_QP));
	CHECK_OK(try_transition(&devx, &command, RST2INIT_QP));
	describe_transition(&command, INIT2RTR_QP, devx.sq.qpn, &a);
	set_field(command.in, QP_PATH(0x10, 16), 0xffff);	/* the P_Key's index */
	set_field(command.in, QP_PATH(0x10a, 6), 26);		/* Ethernet's DSCP */
	set_field(command.in, QP_QKEY, 5);
	CHECK_STATUS(move_with(PKEY), BAD_PARAMETER);
	CHECK_STATUS(move_with(ALTERNATE_PATH), BAD_PARAMETER);
	CHECK_OK(move_with(0));
	CHECK_EQ(query_devx_qp(QP_QKEY), service == SERVICE_UD ? END_QKEY : 0);
	CHECK_EQ(query_devx_qp(QP_PATH(0x10a, 6)), service == SERVICE_RC && ethernet ? 26 : 0);

	a.attr.min_rnr_timer = 7;
	a.attr.qkey = 7;
	describe_transition(&command, RTR2RTS_QP, devx.sq.qpn, &a);
	CHECK_OK(move_with(QKEY | RNR_TIMER));
	CHECK_EQ(service == SERVICE_UD ? query_devx_qp(QP_QKEY) : query_devx_qp(QP_RNR_TIMER), 7);
}

static void transitions_of_a_verbs_qp(long type)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = type,
		.cap = { 4, 4, 1, 1, 0 },
		.comp_mask = IBV_QP_INIT_ATTR_PD,
	};

	open_ends(&a, &b);
	init.pd = a.pd;
	init.send_cq = a.send_cq;
	init.recv_cq = a.recv_cq;
	a.qp = CHECK(ibv_create_qp_ex(a.context, &init));
	create_qp(&b, IBV_QPT_RC);
	aim(&a, &b);
	aim(&b, &a);
	bring_up(&b, IBV_QPS_RTS);
	advance(&a, IBV_QPS_INIT);
	for (uint16_t opcode = INIT2RTR_QP; opcode <= RTR2RTS_QP; opcode++) {
		describe_transition(&command, opcode, a.qp->qp_num + 1, &a);
		CHECK_STATUS(mlx5dv_devx_qp_modify(a.qp, command.in, command.size, command.out, 16),
			     BAD_RESOURCE);
		set_field(command.in, NUMBER, a.qp->qp_num);
		CHECK_OK(mlx5dv_devx_qp_modify(a.qp, command.in, command.size, command.out, 16));
	}
	CHECK_EQ(state_of(&a), IBV_QPS_RTS);
	if (type != IBV_QPT_RC)
		return;
	check_send(&a, &b, 5000);
	check_send(&b, &a, 5000);
}

static void unknown_commands(void)
{
	begin_connected(SERVICE_RC);
	begin_command(&command, 0x7fff);
	CHECK_STATUS(general_command(), BAD_OPCODE);
	CHECK_STATUS(creation_error(), BAD_OPCODE);
	CHECK_STATUS(try_transition(&devx, &command, CREATE_QP), BAD_OPCODE);

	describe_cq(&command, &devx);
	CHECK_STATUS(general_command(), BAD_OPCODE);
	command.size--;
	CHECK_STATUS(creation_error(), BAD_LENGTH);

	describe_transition(&command, TO_ERR_QP, devx.sq.qpn, &a);
	CHECK_STATUS(mlx5dv_devx_obj_modify(devx.cq_object, command.in, 16, command.out, 16),
		     BAD_OPCODE);
	CHECK_STATUS(mlx5dv_devx_cq_modify(a.send_cq, command.in, 16, command.out, 16), BAD_OPCODE);
	check_devx_send(1);
}

/* The command is sound but for this field, which is then put back. */
static void check_refused(struct field field, uint64_t value, uint8_t status)
{
	uint64_t sound = get_field(command.in, field);

	set_field(command.in, field, value);
	if (creation_error() != EREMOTEIO || command.out[0] != status)
		FAIL("0x%lx at bit 0x%x gives status 0x%x", value, field.offset,
		     command.out[0]);
	set_field(command.in, field, sound);
	CHECK_OK(mlx5dv_devx_obj_destroy(CHECK(try_object(a.context, &command))));
}

static void objects_of_another_context(void)
{
	struct devx_end foreign;
	struct end other;
	uint32_t umem_id;

	begin_devx();
	open_end(&other, &adapters[0]);
	open_devx(&foreign, &other);
	/* Each context counts its own, and this one has only the first. */
	umem_id = CHECK(mlx5dv_devx_umem_reg(other.context, foreign.memory, DEVX_MEMORY_SIZE,
					     IBV_ACCESS_LOCAL_WRITE))->umem_id;

	describe_qp_on_verbs();
	check_refused(QP_PD, pd_number(other.pd), BAD_RESOURCE);
	check_refused(QP_SEND_CQ, foreign.cq.cqn, BAD_RESOURCE);
	check_refused(QP_RECV_CQ, completion_ring_of(other.recv_cq).cqn, BAD_RESOURCE);
	check_refused(QP_SRQ, srq_number(&other), BAD_RESOURCE);
	check_refused(QP_RING_UMEM, umem_id, BAD_RESOURCE);
	check_refused(QP_RECORD_UMEM, umem_id, BAD_RESOURCE);
	describe_cq(&command, &devx);
	check_refused(CQ_RING_UMEM, umem_id, BAD_RESOURCE);
	check_refused(CQ_RECORD_UMEM, 0, BAD_RESOURCE);
	describe_key(&command, a.pd, NULL, 0);
	check_refused(KEY_PD, pd_number(other.pd), BAD_RESOURCE);

	/* No refusal has left a hold on anything. */
	CHECK_OK(ibv_destroy_srq(a.init.srq));
	CHECK_OK(mlx5dv_devx_obj_destroy(devx.cq_object));
	CHECK_OK(mlx5dv_devx_umem_dereg(devx.umem));
}

static void bounds(void)
{
	begin_devx();
	describe_cq(&command, &devx);
	check_refused(CQ_RING, DEVX_MEMORY_SIZE - 4096 + 64, BAD_PARAMETER);
	check_refused(CQ_RING, -4096, BAD_PARAMETER);
	check_refused(CQ_RECORD, DEVX_MEMORY_SIZE - 4, BAD_PARAMETER);
	check_refused(CQ_RECORD, 2, BAD_PARAMETER);
	check_refused(CQ_LOG_SIZE, 31, BAD_PARAMETER);
	check_refused(CQ_STRIDE, 3, BAD_PARAMETER);
	describe_qp(&command, &devx, SERVICE_RC);
	check_refused(QP_RING, DEVX_MEMORY_SIZE - 4096, BAD_PARAMETER);
	check_refused(QP_RECORD, -4, BAD_PARAMETER);
	check_refused(QP_LOG_SQ_SIZE, 15, BAD_PARAMETER);
	check_refused(QP_SERVICE, 7, BAD_PARAMETER);		/* QP0 */
	check_refused(QP_SERVICE, 8, BAD_PARAMETER);		/* QP1 */
	describe_key(&command, a.pd, &(struct ibv_sge){ 0, 8, a.mr->lkey }, 1);
	check_refused(KEY_EXTENTS, 2, BAD_LENGTH);
	check_refused(KEY_ROOM, 0, BAD_PARAMETER);
	check_refused(KEY_ROOM, -1, BAD_PARAMETER);
	check_refused(MKC(0x16, 2), 0, BAD_PARAMETER);		/* physical addresses */
}

/* The bit that lets a QP use the key of physical memory is set, and means nothing. */
static void no_kernel_rights(void)
{
	begin_devx();
	describe_qp(&command, &devx, SERVICE_UD);
	set_field(command.in, QPC(0x5b, 1), 1);
	connect_described();
	post_devx_send(a.buffer, 8, LOCAL_DMA_LKEY);
	EXPECT_SEND_ERROR(&devx.cq, LOCAL_PROT_ERR);

	post_devx_recv(&devx, a.buffer, 100, LOCAL_DMA_LKEY);
	send_back(IBV_WR_SEND, 8, IBV_WC_SUCCESS);
	EXPECT_CQE(&devx.cq, MLX5_CQE_RESP_ERR, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);

	CHECK_OK(try_transition(&devx, &command, TO_RST_QP));
	a.attr.qkey |= 1U << 31;
	CHECK_EQ(try_transition(&devx, &command, RST2INIT_QP), geteuid() ? EPERM : 0);
}

/* One of each, and a send that waits for a receive. */
static void build_everything(void)
{
	struct ibv_sge extent = { (uintptr_t)a.buffer, 8, a.mr->lkey };

	describe_qp_on_verbs();
	connect_described();
	post_devx_send(NULL, 8, create_key(&extent, 1));
}

static long pinned_kib(void)
{
	FILE *status = CHECK(fopen("/proc/self/status", "r"));
	char line[256];
	long kib = -1;

	while (fgets(line, sizeof(line), status))
		sscanf(line, "VmPin: %ld", &kib);
	fclose(status);
	CHECK(kib >= 0);
	return kib;
}

/* The lowest free numbers are given first, so the second child shows what the first left. */
static void killed_process(void)
{
	uint32_t numbers[2][2];
	int channel[2];

	CHECK_OK(pipe(channel));
	for (int life = 0; life < 2; life++) {
		pid_t child = fork();

		if (!child) {
			begin_devx();
			build_everything();
			numbers[life][0] = pd_number(a.pd);
			numbers[life][1] = devx.cq.cqn;
			CHECK(write(channel[1], numbers[life], sizeof(*numbers)) > 0);
			raise(SIGKILL);
		}
		CHECK_EQ(child_status(child), 128 + SIGKILL);
		CHECK_EQ(read(channel[0], numbers[life], sizeof(*numbers)), sizeof(*numbers));
	}
	CHECK(!memcmp(numbers[0], numbers[1], sizeof(*numbers)));

	begin_devx();
	build_everything();
	CHECK_OK(ibv_close_device(a.context));
	CHECK_OK(ibv_close_device(b.context));
	for (double since = 0; pinned_kib();)
		CHECK(keep_waiting(&since));
}

static void root_adapter_removed(void)
{
	char path[PATH_MAX];
	FILE *enable;

	begin_devx();
	build_everything();
	snprintf(path, sizeof(path), "/sys/kernel/config/rdmasim/adapters/%s/enable",
		 ibv_get_device_name(adapters[0].device));
	enable = CHECK(fopen(path, "w"));
	fputs("0", enable);
	CHECK_OK(fclose(enable));

	CHECK_EQ(try_transition(&devx, &command, TO_ERR_QP), EIO);
	describe_cq(&command, &devx);
	CHECK_EQ(creation_error(), EIO);
	post_devx_send(a.buffer, 8, a.mr->lkey);
	CHECK_OK(ibv_close_device(b.context));
	for (double since = 0; pinned_kib();)
		CHECK(keep_waiting(&since));
}

/* Fails each allocation of @create in turn. */
#define STARVE(create, destroy) do {				\
	int refused = 0;					\
	bool reached = true;					\
	for (int nth = 1; reached; nth++) {			\
		fail_nth_arm(nth);				\
		void *object = (create);			\
		reached = fail_nth_disarm();			\
		CHECK(object || reached);			\
		refused += !object;				\
		if (object)					\
			CHECK_OK(destroy(object));		\
	}							\
	CHECK(refused);						\
} while (0)

static void root_no_memory(void)
{
	long pinned;

	begin_devx();
	describe_qp_on_verbs();
	pinned = pinned_kib();
	fail_nth_only_under_rdmasim();
	STARVE(try_object(a.context, &command), mlx5dv_devx_obj_destroy);
	describe_cq(&command, &devx);
	STARVE(try_object(a.context, &command), mlx5dv_devx_obj_destroy);
	describe_key(&command, a.pd, &(struct ibv_sge){ 0, 8, a.mr->lkey }, 1);
	STARVE(try_object(a.context, &command), mlx5dv_devx_obj_destroy);
	STARVE(mlx5dv_devx_umem_reg(a.context, a.buffer, END_BUFFER_SIZE, 0),
	       mlx5dv_devx_umem_dereg);
	CHECK_EQ(pinned_kib(), pinned);

	CHECK_OK(ibv_destroy_srq(a.init.srq));
	CHECK_OK(mlx5dv_devx_obj_destroy(devx.cq_object));
	CHECK_OK(mlx5dv_devx_umem_dereg(devx.umem));
	CHECK_OK(ibv_dereg_mr(a.mr));
	CHECK_OK(ibv_dealloc_pd(a.pd));
}

static uint32_t contested_cqn;
static bool contest_is_over;

static void *keep_naming(void *made)
{
	struct mlx5dv_devx_obj *object;
	struct command own;

	describe_qp(&own, &devx, SERVICE_RC);
	while (!__atomic_load_n(&contest_is_over, __ATOMIC_RELAXED)) {
		set_field(own.in, QP_SEND_CQ, __atomic_load_n(&contested_cqn, __ATOMIC_RELAXED));
		object = try_object(a.context, &own);
		CHECK(object || own.out[0] == BAD_RESOURCE);
		if (object)
			CHECK_OK(mlx5dv_devx_obj_destroy(object));
		__atomic_fetch_add((unsigned int *)made, !!object, __ATOMIC_RELAXED);
	}
	return NULL;
}

/* A CQ is either named or destroyed, and never both. */
static void naming_races_with_destroying(void)
{
	unsigned int made = 0;
	pthread_t thread;
	double since = 0;
	int error;

	begin_devx();
	CHECK_OK(pthread_create(&thread, NULL, keep_naming, &made));
	describe_cq(&command, &devx);
	for (int i = 0; i < 100 || !__atomic_load_n(&made, __ATOMIC_RELAXED); i++) {
		struct mlx5dv_devx_obj *cq = CHECK(try_object(a.context, &command));

		CHECK(i < 100 || keep_waiting(&since));
		__atomic_store_n(&contested_cqn, get_field(command.out, NUMBER), __ATOMIC_RELAXED);
		usleep(i % 10 * 50);
		while ((error = mlx5dv_devx_obj_destroy(cq)) == EBUSY)
			__atomic_store_n(&contested_cqn, 0, __ATOMIC_RELAXED);
		CHECK_OK(error);
	}
	__atomic_store_n(&contest_is_over, true, __ATOMIC_RELAXED);
	CHECK_OK(pthread_join(thread, NULL));
	CHECK_OK(mlx5dv_devx_obj_destroy(devx.cq_object));
	CHECK_OK(mlx5dv_devx_umem_dereg(devx.umem));
}

static const struct test_case cases[] = {
	CASE(capabilities),
	CASE_WITH(traffic, SERVICE_RC),
	CASE_WITH(traffic, SERVICE_UC),
	CASE_WITH(traffic, SERVICE_UD),
	CASE_WITH(traffic, SERVICE_DCI),
	CASE(busy_while_named),
	CASE(states),
	CASE_WITH(optional_fields, SERVICE_RC),
	CASE_WITH(optional_fields, SERVICE_UD),
	CASE_WITH(transitions_of_a_verbs_qp, IBV_QPT_RC),
	CASE_WITH(transitions_of_a_verbs_qp, IBV_QPT_XRC_SEND),
	CASE(unknown_commands),
	CASE(objects_of_another_context),
	CASE(bounds),
	CASE(no_kernel_rights),
	CASE(killed_process),
	CASE(naming_races_with_destroying),
	CASE(root_no_memory),
	CASE(root_adapter_removed),
};

MAIN_ON_ADAPTERS(cases)

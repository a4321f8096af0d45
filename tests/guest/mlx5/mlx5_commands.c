// SPDX-License-Identifier: GPL-2.0-only
/*
 * Damaged DEVX commands on the first adapter. $SEED and $ROUNDS choose them.
 */
#include <stdio.h>
#include <unistd.h>

#include "lib/devx_pair.h"

static void damage_command(void)
{
	for (int left = random() % 4; left; left--)
		command.in[2 + random() % (command.size - 2)] ^= 1 << random() % 8;
	if (!(random() % 16))
		command.size = 16 + random() % (sizeof(command.in) - 16);
}

/* A command succeeds, or is refused with a status or for want of a privilege. */
static bool judge(int error)
{
	CHECK(!error || error == EPERM || (error == EREMOTEIO && command.out[0]));
	return !error;
}

static void exercise(struct mlx5dv_devx_obj *object, uint32_t qpn)
{
	static const uint16_t steps[] = { RST2INIT_QP, INIT2RTR_QP, RTR2RTS_QP, TO_ERR_QP };
	struct send_ring ring = devx.sq;

	ring.qpn = qpn;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		describe_transition(&command, steps[i], qpn, &a);
		damage_command();
		judge(mlx5dv_devx_obj_modify(object, command.in, command.size, command.out, 16));
		begin_entry(&entry, MLX5_OPCODE_NOP);
		post_entry(&ring, &entry);
	}
}

/* The objects that are made share their memory, and so scribble on each other's rings. */
static void random_commands(void)
{
	unsigned int seed = setting_or("SEED", 1), count = 10 * setting_or("ROUNDS", 20), made = 0;
	struct mlx5dv_devx_obj *objects[8] = {};

	srandom(seed);
	begin_connected(SERVICE_RC);
	for (unsigned int i = 0; i < count; i++) {
		struct mlx5dv_devx_obj **object = &objects[random() % ARRAY_SIZE(objects)];
		int kind = random() % 8;

		alarm(CASE_SECONDS);
		/* Only a CQ that a damaged number names can be busy. */
		if (*object && mlx5dv_devx_obj_destroy(*object))
			continue;
		if (kind == 6)
			describe_cq(&command, &devx);
		else if (kind == 7)
			describe_key(&command, a.pd, &(struct ibv_sge){ 0, 8, a.mr->lkey }, 1);
		else
			describe_qp(&command, &devx, kind);
		damage_command();
		*object = try_object(a.context, &command);
		if (judge(*object ? 0 : errno)) {
			made++;
			exercise(*object, get_field(command.out, NUMBER));
		}
	}
	printf("# seed %u: %u of %u objects were made\n", seed, made, count);
	CHECK(made && made < count);
	begin_connected(SERVICE_RC);
	check_devx_send(1);
}

static const struct test_case cases[] = {
	CASE(random_commands),
};

MAIN_ON_ADAPTERS(cases)

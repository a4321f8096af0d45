/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rules go on the first adapter, which has the target a and the bystander c. Their
 * peers are b and d.
 *
 * A case's name says what it needs: "transport" is not for iWARP, "ib" only for InfiniBand
 * with two ports, and "srq" for an adapter that has those.
 */
#ifndef TESTS_BYSTANDER_H
#define TESTS_BYSTANDER_H

#include "faults.h"
#include "lib/named_ends.h"

#define RULE(...)		add_rule(&adapters[0], __VA_ARGS__)
/* One that is aimed at the target. */
#define AIMED(text, ...)	RULE("qp=%u " text, a.qp->qp_num, ##__VA_ARGS__)
#define HITS(id)		hits_of(&adapters[0], id)

void begin_pairs(enum ibv_qp_type type);
/* These two make RC pairs. In the first, a and b soon send again what was not acknowledged. */
void begin_impatient(void);
void begin_with_srq(void);

void check_bystander(void);
void perform(struct end *from, struct end *to, enum ibv_wr_opcode opcode, uint32_t length,
	     enum ibv_wc_status status);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A DEVX QP on the first adapter's end a, and its peer b, which is of the verbs.
 */
#ifndef TESTS_DEVX_PAIR_H
#define TESTS_DEVX_PAIR_H

#include "devx.h"
#include "lib/named_ends.h"

#define LOCAL_DMA_LKEY	0x700

extern struct devx_end devx;
/* The latest of each. */
extern struct command command;
extern struct entry entry;

/* Makes all but the QPs. */
void begin_devx(void);
/* Makes the QP that the command describes, and its peer. */
void connect_described(void);
void begin_connected(int service);

void post_devx_send(const void *addr, uint32_t length, uint32_t lkey);
void check_devx_send(uint32_t seed);
/* Returns an indirect key, whose extents begin at address 0. */
uint32_t create_key(const struct ibv_sge *list, int count);

#endif

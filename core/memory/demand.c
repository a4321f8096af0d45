// SPDX-License-Identifier: GPL-2.0-only
/*
 * The pages on demand that lie behind a cursor.
 */
#include <linux/delay.h>

#include "cursor.h"
#include "pager.h"

/* So much of a message is asked for at once. Each wait costs its sender an RNR NAK. */
#define AHEAD		SZ_1M

#define FIRST_NAP_US	100
#define LONGEST_NAP_US	(50 * USEC_PER_MSEC)

typedef enum rdmasim_presence step_fn(struct rdmasim_demand *demand);

/* Takes @step for each region on demand in the next @length bytes, up to the first failure. */
static enum rdmasim_presence walk(const struct rdmasim_cursor *start, u32 length, u64 asker,
				  step_fn *step)
{
	enum rdmasim_presence presence = RDMASIM_PINNED;
	struct rdmasim_cursor cursor = *start, piece;
	struct rdmasim_demand demand;

	while (rdmasim_cursor_take(&cursor, &length, &piece)) {
		while (piece.sge.length) {
			if (presence == RDMASIM_UNREACHABLE ||
			    !rdmasim_cursor_locate(&piece, &demand))
				return RDMASIM_UNREACHABLE;
			rdmasim_cursor_skip(&piece, demand.length);
			cond_resched();
			if (!demand.paging)
				continue;
			demand.asker = asker;
			presence = max(presence, step(&demand));
			rdmasim_paging_put(demand.paging);
		}
	}
	return presence;
}

enum rdmasim_presence rdmasim_cursor_look(const struct rdmasim_cursor *start, u32 length)
{
	return RDMASIM_HAS_PAGING ? walk(start, length, 0, rdmasim_paging_look) : RDMASIM_PINNED;
}

enum rdmasim_presence rdmasim_cursor_demand(const struct rdmasim_cursor *start, u32 length,
					    u64 asker)
{
	if (!RDMASIM_HAS_PAGING)
		return RDMASIM_PINNED;
	return walk(start, min_t(u32, length, AHEAD), asker, rdmasim_paging_demand);
}

/*
 * Waits for its faults too, or one could bring back a page that the caller then discards.
 * The adapter's removal waits for this verb, and so has to end it.
 */
static int wait_for_pages(struct rdmasim_demand *demand, struct rdmasim_device *dev)
{
	enum rdmasim_presence presence;
	u32 nap_us = FIRST_NAP_US;
	bool going = false;

	demand->asker = atomic64_inc_return(&dev->last_serial);
	presence = rdmasim_paging_demand(demand);
	while (presence == RDMASIM_ABSENT ||
	       rdmasim_pager_works_for(demand->paging, demand->asker)) {
		if (fatal_signal_pending(current))
			return -EINTR;
		if (going && nap_us == LONGEST_NAP_US && rdmasim_may_be_unregistering(&dev->ibdev))
			return -EIO;
		going = rdmasim_may_be_unregistering(&dev->ibdev);
		usleep_range_state(nap_us, 2 * nap_us, TASK_KILLABLE);
		nap_us = min_t(u32, 2 * nap_us, LONGEST_NAP_US);
		if (presence == RDMASIM_ABSENT)
			presence = rdmasim_paging_demand(demand);
	}
	return presence == RDMASIM_PRESENT ? 0 : -EFAULT;
}

/* What is absent is passed over. It is only advice, so any sign of removal may end it. */
static void take_resident(struct rdmasim_demand *demand, struct rdmasim_device *dev)
{
	while (!fatal_signal_pending(current) && !rdmasim_may_be_unregistering(&dev->ibdev)) {
		rdmasim_paging_catch_up(demand->paging);
		if (rdmasim_paging_look(demand) == RDMASIM_PRESENT)
			return;
		rdmasim_demand_advance(demand, 1);
	}
}

int rdmasim_cursor_prefetch(const struct rdmasim_cursor *piece, enum rdmasim_prefetch how)
{
	struct rdmasim_demand demand;
	int err = 0;

	if (!piece->sge.length)
		return 0;
	if (!rdmasim_cursor_locate(piece, &demand))
		return -EFAULT;
	if (!RDMASIM_HAS_PAGING || !demand.paging)
		return -EINVAL;

	demand.counter = RDMASIM_PAGE_PREFETCHES;
	if (demand.length < piece->sge.length)
		err = -EINVAL;
	else if (how == RDMASIM_PREFETCH_LATER)
		rdmasim_paging_suggest(&demand);
	else if (how == RDMASIM_PREFETCH_NOW)
		err = wait_for_pages(&demand, piece->scope->dev);
	else
		take_resident(&demand, piece->scope->dev);
	rdmasim_paging_put(demand.paging);
	return err;
}

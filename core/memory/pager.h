/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the table of a region on demand and its pager share.
 */
#ifndef RDMASIM_PAGER_H
#define RDMASIM_PAGER_H

#include <linux/kref.h>
#include <linux/mmu_notifier.h>
#include <linux/xarray.h>

#include "../object/charge.h"
#include "../object/gate.h"
#include "paging.h"

/* So many pages are looked up or faulted in at a time. */
#define RDMASIM_PAGE_BATCH	32

struct rdmasim_paging {
	struct rdmasim_gate gate;	/* is closed while pages are taken out */
	struct xarray leaves;
	struct mmu_interval_notifier notifier;
	u64 end;			/* of what @notifier covers */
	unsigned long sequence;		/* of @notifier, when it was last seen at rest */
	struct mem_cgroup *payer;
	kuid_t user;
	struct work_struct follow;	/* catches up after each change */
	struct work_struct release;
	struct kref ref;
	bool ended;			/* the region has gone, so faults need not go on */
	atomic64_t counters[RDMASIM_NUM_PAGING_COUNTERS];

	/*
	 * Covers changes to the leaves' entries and to @gate, and the next two. Reclaim
	 * takes it, so nothing is allocated under it.
	 */
	struct mutex lock;
	struct list_head faults;
	u32 num_faults;
};

/* How many pages it touches, but no more than @most. */
static inline u32 rdmasim_demand_pages(const struct rdmasim_demand *demand, u32 most)
{
	return min_t(u64, PFN_UP(offset_in_page(demand->addr) + demand->length), most);
}

/* paging.c. As rdmasim_paging_look(), but returns 0, -EAGAIN, -EFAULT or -ENOMEM. */
int rdmasim_paging_fill(struct rdmasim_demand *demand);

/*
 * Waits for the changes to the address space that are under way. After one, no page enters
 * the table until this is called. Nobody may wait for the caller, so the engine never does it.
 */
void rdmasim_paging_catch_up(struct rdmasim_paging *paging);

/* pager.c */
extern struct workqueue_struct *rdmasim_pagers;

/*
 * Under the lock: forgets the failures at these addresses, and those of the faults that are
 * under way there. Such a fault may have outlived its request, and must not fail the next.
 */
void rdmasim_pager_forget(struct rdmasim_paging *paging, u64 start, u64 end);

/* Whether a fault that @asker has begun is still under way. */
bool rdmasim_pager_works_for(struct rdmasim_paging *paging, u64 asker);

#endif

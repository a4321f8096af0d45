// SPDX-License-Identifier: GPL-2.0-only
/*
 * Faulting in the pages that a region on demand has been asked for.
 *
 * A fault lasts for as long as userfaultfd or a file system likes. So each has a work item
 * of its own, which nothing waits for, and which is broken off after a while: whoever
 * still needs the page asks again. Only a fatal signal ends such a wait, so the worker
 * lets itself be sent one for that time.
 */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <rdmasim/compat.h>

#include "pager.h"

#if RDMASIM_HAS_PAGING

#define PATIENCE_MS	250
/* Of one region. More are not taken on, and are asked for again. */
#define MAX_FAULTS	1024
/* The same holds past one user's share of the workers. */
#define MAX_WORKERS	512
#define USERS_SHARE	(MAX_WORKERS / 4)
#define USER_HASH_BITS	8

/* It is in its region's list, and holds a reference on the region until it has ended. */
struct fault {
	struct list_head link;
	u64 page;			/* the first, for which its asker waits */
	bool failed;			/* it has ended, and waits for its asker to come again */
	bool dismissed;			/* nobody is to be told if it fails */
	struct rdmasim_demand rest;	/* only the worker moves this on */
	struct work_struct work;
	struct hrtimer timer;
	struct task_struct *worker;
};

struct workqueue_struct *rdmasim_pagers;

/* Users whose ids hash alike share a count. */
static atomic_t users_faults[1 << USER_HASH_BITS];

static atomic_t *faults_of_user(const struct rdmasim_paging *paging)
{
	return &users_faults[hash_32(__kuid_val(paging->user), USER_HASH_BITS)];
}

static void free_fault(struct rdmasim_paging *paging, struct fault *fault)
{
	lockdep_assert_held(&paging->lock);

	list_del(&fault->link);
	paging->num_faults--;
	kvfree(fault);
}

/* Nobody is told of its failure. Whoever still needs the page asks again. */
static void dismiss(struct rdmasim_paging *paging, struct fault *fault)
{
	if (fault->failed)
		free_fault(paging, fault);
	else
		fault->dismissed = true;
}

void rdmasim_pager_forget(struct rdmasim_paging *paging, u64 start, u64 end)
{
	struct fault *fault, *next;

	list_for_each_entry_safe(fault, next, &paging->faults, link)
		if (fault->page >= start && fault->page < end)
			dismiss(paging, fault);
}

/* Returns a negative errno only if it was the first page that could not be had. */
static long fault_in(const struct rdmasim_demand *demand)
{
	struct mm_struct *mm = demand->paging->notifier.mm;
	int locked = 1;
	long got;

	if (!mmget_not_zero(mm))
		return -EFAULT;
	got = mmap_read_lock_killable(mm);
	if (!got) {
		got = get_user_pages_remote(mm, demand->addr & PAGE_MASK,
					    rdmasim_demand_pages(demand, RDMASIM_PAGE_BATCH),
					    demand->write ? FOLL_WRITE : 0, NULL, &locked);
		if (locked)
			mmap_read_unlock(mm);
	}
	mmput(mm);
	return got;
}

/* Returns whether it has failed at a page of which only a fault could tell that. */
static bool serve(struct rdmasim_demand *demand)
{
	int err;

	for (;;) {
		rdmasim_paging_catch_up(demand->paging);
		err = rdmasim_paging_fill(demand);
		if (err != -EAGAIN)
			return err == -ENOMEM;
		err = fault_in(demand);
		if (fatal_signal_pending(current))
			return false;
		if (err < 0)
			return true;
	}
}

static enum hrtimer_restart lose_patience(struct hrtimer *timer)
{
	send_sig(SIGKILL, container_of(timer, struct fault, timer)->worker, 1);
	return HRTIMER_NORESTART;
}

static void run_fault(struct work_struct *work)
{
	struct fault *fault = container_of(work, struct fault, work);
	struct rdmasim_paging *paging = fault->rest.paging;
	struct mem_cgroup *previous = set_active_memcg(paging->payer);
	u64 start = fault->rest.addr;
	bool failed, broken_off;

	fault->worker = current;
	allow_signal(SIGKILL);
	hrtimer_start(&fault->timer, ms_to_ktime(PATIENCE_MS), HRTIMER_MODE_REL);
	failed = !READ_ONCE(paging->ended) && serve(&fault->rest);
	broken_off = !hrtimer_cancel(&fault->timer);
	disallow_signal(SIGKILL);
	set_active_memcg(previous);

	/* A long prefetch takes turns with the others. */
	if (broken_off && !failed && fault->rest.length && fault->rest.addr != start) {
		queue_work(rdmasim_pagers, work);
		return;
	}

	mutex_lock(&paging->lock);
	fault->failed = true;
	/* A later page fails again when it is asked for, so only the first needs watching. */
	if (!failed || fault->dismissed || (fault->rest.addr & PAGE_MASK) != fault->page)
		free_fault(paging, fault);
	mutex_unlock(&paging->lock);
	atomic_dec(faults_of_user(paging));
	rdmasim_paging_put(paging);
}

/* Returns the fault that is under way for @demand's first page, or that has failed there. */
static struct fault *find_fault(const struct rdmasim_demand *demand)
{
	struct fault *fault;

	list_for_each_entry(fault, &demand->paging->faults, link)
		if (fault->page == (demand->addr & PAGE_MASK) &&
		    fault->rest.write == demand->write &&
		    (!fault->failed || fault->rest.asker == demand->asker))
			return fault;
	return NULL;
}

/* The request ends with its first failure. Any other would be told to a later one. */
static void dismiss_asker(struct rdmasim_paging *paging, u64 asker)
{
	struct fault *fault, *next;

	list_for_each_entry_safe(fault, next, &paging->faults, link)
		if (fault->rest.asker == asker)
			dismiss(paging, fault);
}

/* Returns false if the last fault for the same demand has failed. */
static bool ask(const struct rdmasim_demand *demand)
{
	struct rdmasim_paging *paging = demand->paging;
	struct fault *known, *fault = rdmasim_alloc_for(paging->payer, sizeof(*fault));
	bool failed;

	mutex_lock(&paging->lock);
	/* Failures whose askers never came again must not keep others out. */
	if (paging->num_faults == MAX_FAULTS && !find_fault(demand))
		rdmasim_pager_forget(paging, 0, U64_MAX);
	known = find_fault(demand);
	failed = known && known->failed;
	if (failed) {
		dismiss_asker(paging, demand->asker);
	} else if (!known && fault && paging->num_faults < MAX_FAULTS &&
		   atomic_add_unless(faults_of_user(paging), 1, USERS_SHARE)) {
		*fault = (struct fault) {
			.page = demand->addr & PAGE_MASK,
			.dismissed = !demand->asker,
			.rest = *demand,
		};
		INIT_WORK(&fault->work, run_fault);
		hrtimer_setup(&fault->timer, lose_patience, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
		list_add_tail(&fault->link, &paging->faults);
		paging->num_faults++;
		rdmasim_paging_get(paging);
		queue_work(rdmasim_pagers, &fault->work);
		fault = NULL;
	}
	mutex_unlock(&paging->lock);

	kvfree(fault);
	return !failed;
}

bool rdmasim_pager_works_for(struct rdmasim_paging *paging, u64 asker)
{
	struct fault *fault;
	bool works = false;

	mutex_lock(&paging->lock);
	list_for_each_entry(fault, &paging->faults, link)
		works |= !fault->failed && fault->rest.asker == asker;
	mutex_unlock(&paging->lock);
	return works;
}

void rdmasim_paging_suggest(const struct rdmasim_demand *demand)
{
	ask(demand);
}

enum rdmasim_presence rdmasim_paging_demand(struct rdmasim_demand *demand)
{
	enum rdmasim_presence presence = rdmasim_paging_look(demand);
	struct rdmasim_paging *paging = demand->paging;

	if (presence == RDMASIM_ABSENT && !ask(demand))
		return RDMASIM_UNREACHABLE;
	if (presence == RDMASIM_UNREACHABLE) {
		/* Mapping the page again tells no notifier, so an older failure has to go now. */
		mutex_lock(&paging->lock);
		rdmasim_pager_forget(paging, demand->addr & PAGE_MASK, demand->addr + 1);
		mutex_unlock(&paging->lock);
	}
	return presence;
}

int rdmasim_pagers_init(void)
{
	rdmasim_pagers = alloc_workqueue(KBUILD_MODNAME "_pager", WQ_UNBOUND, MAX_WORKERS);
	return rdmasim_pagers ? 0 : -ENOMEM;
}

void rdmasim_pagers_exit(void)
{
	destroy_workqueue(rdmasim_pagers);
}

#endif

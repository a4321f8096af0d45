/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keys: who may reach which memory.
 */
#ifndef RDMASIM_KEY_H
#define RDMASIM_KEY_H

#include <rdmasim/direct.h>

#include "../device.h"
#include "layout.h"
#include "paging.h"
#include "watch.h"

#define RDMASIM_ACCESS_REMOTE	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
				 IB_ACCESS_REMOTE_ATOMIC)

#define RDMASIM_ACCESS_WRITES	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
				 IB_ACCESS_REMOTE_ATOMIC)

/* Regions have this right and windows do not, so a window is no local key. */
#define RDMASIM_ACCESS_GATHER	BIT(31)
#define RDMASIM_ACCESS_SCATTER	(RDMASIM_ACCESS_GATHER | IB_ACCESS_LOCAL_WRITE)

/* The queue on whose behalf a key is used. */
struct rdmasim_scope {
	struct rdmasim_device *dev;
	const struct ib_pd *pd;
	u64 serial;		/* names the queue, and is never used again */
	bool has_dma_lkey;	/* a kernel queue, on an adapter with the key */
};

enum rdmasim_key_kind {
	RDMASIM_KEY_DMA,
	RDMASIM_KEY_USER,
	RDMASIM_KEY_FAST,
	RDMASIM_KEY_INDIRECT,
	RDMASIM_KEY_WINDOW_1,
	RDMASIM_KEY_WINDOW_2,
};

/* What a valid key grants. */
struct rdmasim_grant {
	const struct ib_pd *pd;
	u64 queue;		/* the serial of the only queue allowed, or 0 */
	u64 iova;
	u64 length;
	/* Without any of these three, addresses are the kernel's own. */
	void **pages;
	struct rdmasim_paging *paging;
	struct rdmasim_layout *layout;
	u64 offset;		/* of the first byte, in @pages or in the address space */
	const struct rdmasim_watch *watch;	/* of @pages, or NULL */
	u32 access;
	u8 page_shift;
};

/*
 * A key is found under RCU, and its gate is open while it is valid. The gate is
 * entered for one copy at a time, and no lock is taken inside it, so closing it
 * is safe under any mutex.
 */
struct rdmasim_key {
	struct rdmasim_gate gate;
	u32 value;
	struct rdmasim_grant grant;

	/*
	 * One of the adapter's key_locks, which are never nested. It covers the
	 * key's entry and every change, which to @value and @grant is also made
	 * only behind a closed gate.
	 */
	struct mutex *lock;
	enum rdmasim_key_kind kind;
	bool abandoned;			/* is being freed with its context */
	bool configurable;		/* this and the next: of an indirect key */
	bool remote_invalidation;
	u32 max_pages;			/* of a fast registration */
	u32 revoked_ms;			/* by rdmasim_key_clock(); 0 if it never was */
	atomic_t windows;		/* bound to this region; rises under @lock */
	struct rdmasim_key *region;	/* under this window */
	struct rcu_head rcu;
};

/* Entries outlast their users, who cannot be charged for them. So they are small. */
struct rdmasim_key_entry {
	struct rdmasim_key __rcu *key;
	u32 last_value;			/* of the key that was freed last, or 0 */
	u32 freed_ms;			/* 0 if it was abandoned */
};

/* Never 0. */
static inline u32 rdmasim_key_clock(void)
{
	return (u32)ktime_to_ms(ktime_get()) ?: 1;
}

static inline struct rdmasim_key_entry *rdmasim_key_entry(const struct rdmasim_device *dev,
							  u32 value)
{
	return rdmasim_table_entry(&dev->keys, value >> RDMASIM_KEY_SHIFT);
}

/*
 * Under rcu_read_lock_sched(), which unlike rcu_read_lock() is no call on a kernel that
 * can preempt. Only the index of @value is known to match.
 */
static inline struct rdmasim_key *rdmasim_key_find(const struct rdmasim_device *dev, u32 value)
{
	struct rdmasim_key_entry *entry = rdmasim_key_entry(dev, value);

	return entry ? rcu_dereference_sched(entry->key) : NULL;
}

/* The same for a valid key, whose gate the caller must leave. */
static inline struct rdmasim_key *rdmasim_key_enter(const struct rdmasim_device *dev, u32 value)
{
	struct rdmasim_key *key;

	rcu_read_lock_sched();
	key = rdmasim_key_find(dev, value);
	if (key && unlikely(!rdmasim_gate_enter(&key->gate)))
		key = NULL;
	rcu_read_unlock_sched();
	return key;
}

static __always_inline bool rdmasim_key_allows(const struct rdmasim_key *key,
					       const struct rdmasim_scope *scope, u32 value,
					       u64 addr, u64 length, u32 access)
{
	const struct rdmasim_grant *grant = &key->grant;

	return key->value == value && grant->pd == scope->pd &&
	       (grant->access & access) == access &&
	       (!grant->queue || grant->queue == scope->serial) &&
	       addr >= grant->iova && length <= grant->length &&
	       addr - grant->iova <= grant->length - length;
}

void rdmasim_scope_init(struct rdmasim_scope *scope, struct rdmasim_device *dev,
			const struct ib_pd *pd, bool kernel);

int rdmasim_keys_init(struct rdmasim_device *dev);

/* Windows, fast registrations and indirect keys start as free keys. */
struct rdmasim_key *rdmasim_key_alloc(struct rdmasim_device *dev,
				      enum rdmasim_key_kind kind,
				      const struct rdmasim_grant *grant,
				      u32 max_pages);

/* These two refuse, with -EBUSY, a region that has windows. */
int rdmasim_key_free(struct rdmasim_device *dev, struct rdmasim_key *key);
int rdmasim_key_regrant(struct rdmasim_key *key,
			const struct rdmasim_grant *grant);

/* Gives a new indirect key the first settings that it has room for, and returns its value. */
u32 rdmasim_key_set_up(struct rdmasim_key *key, const struct rdmasim_direct_key_attr *attr);

/* Work requests. Each returns false, having changed nothing, if it is refused. */
bool rdmasim_key_register(const struct rdmasim_scope *scope,
			  const struct rdmasim_send *send);
bool rdmasim_key_bind(const struct rdmasim_scope *scope,
		      const struct rdmasim_send *send);
bool rdmasim_key_configure(const struct rdmasim_scope *scope, struct rdmasim_send *send);
bool rdmasim_key_invalidate(const struct rdmasim_scope *scope, u32 value,
			    bool remote);

#endif

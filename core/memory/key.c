// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of a key: made, registered or bound, invalidated, freed.
 */
#include <linux/slab.h>

#include "key.h"

#define KEY_VARIANT	GENMASK(RDMASIM_KEY_SHIFT - 1, 0)

void rdmasim_scope_init(struct rdmasim_scope *scope, struct rdmasim_device *dev,
			const struct ib_pd *pd, bool kernel)
{
	scope->dev = dev;
	scope->pd = pd;
	scope->serial = atomic64_inc_return(&dev->last_serial);
	scope->has_dma_lkey =
		kernel && dev->profile.attr.kernel_cap_flags & IBK_LOCAL_DMA_LKEY;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_scope_init);

int rdmasim_keys_init(struct rdmasim_device *dev)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(dev->key_locks); i++)
		mutex_init(&dev->key_locks[i]);
	return rdmasim_table_init(&dev->keys, &dev->profile.keys,
				  sizeof(struct rdmasim_key_entry), NULL);
}

static struct mutex *lock_of(struct rdmasim_device *dev, u32 value)
{
	return &dev->key_locks[(value >> RDMASIM_KEY_SHIFT) % ARRAY_SIZE(dev->key_locks)];
}

struct rdmasim_key *rdmasim_key_alloc(struct rdmasim_device *dev,
				      enum rdmasim_key_kind kind,
				      const struct rdmasim_grant *grant,
				      u32 max_pages)
{
	struct rdmasim_key_entry *entry;
	struct rdmasim_key *key;
	int index;

	key = kzalloc(sizeof(*key), GFP_KERNEL_ACCOUNT);
	if (!key)
		return ERR_PTR(-ENOMEM);
	index = rdmasim_table_alloc(&dev->keys);
	if (index < 0) {
		kfree(key);
		return ERR_PTR(index);
	}
	entry = rdmasim_table_entry(&dev->keys, index);

	/* A peer that still holds the entry's last key must miss. */
	key->value = (u32)index << RDMASIM_KEY_SHIFT | ((entry->last_value + 1) & KEY_VARIANT);
	key->lock = lock_of(dev, key->value);
	key->kind = kind;
	key->grant = *grant;
	key->max_pages = max_pages;
	rdmasim_gate_init(&key->gate);
	if (kind == RDMASIM_KEY_DMA || kind == RDMASIM_KEY_USER)
		rdmasim_gate_open(&key->gate);

	mutex_lock(key->lock);
	rcu_assign_pointer(entry->key, key);
	mutex_unlock(key->lock);
	return key;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_key_alloc);

/* After this the region may go. Pairs with has_windows(). */
static void unhold_region(struct rdmasim_key *region)
{
	atomic_dec_return_release(&region->windows);
}

static bool has_windows(const struct rdmasim_key *region)
{
	return atomic_read_acquire(&region->windows);
}

/* On return, no copy uses the key. */
static void revoke(struct rdmasim_key *key)
{
	lockdep_assert_held(key->lock);

	if (rdmasim_gate_is_open(&key->gate))
		WRITE_ONCE(key->revoked_ms, rdmasim_key_clock());
	rdmasim_gate_close(&key->gate);
	if (key->region)
		unhold_region(key->region);
	key->region = NULL;
}

int rdmasim_key_free(struct rdmasim_device *dev, struct rdmasim_key *key)
{
	struct rdmasim_key_entry *entry;

	mutex_lock(key->lock);
	if (has_windows(key)) {
		mutex_unlock(key->lock);
		return -EBUSY;
	}
	/* First, so that whoever finds the gate closed can tell why. */
	entry = rdmasim_key_entry(dev, key->value);
	WRITE_ONCE(entry->freed_ms, key->abandoned ? 0 : rdmasim_key_clock());
	/* Pairs with diagnose_invalid(). */
	smp_store_release(&entry->last_value, key->value);
	revoke(key);
	RCU_INIT_POINTER(entry->key, NULL);
	mutex_unlock(key->lock);

	rdmasim_table_free(&dev->keys, key->value >> RDMASIM_KEY_SHIFT);
	kfree_rcu(key, rcu);
	return 0;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_key_free);

int rdmasim_key_regrant(struct rdmasim_key *key, const struct rdmasim_grant *grant)
{
	int err = -EBUSY;

	mutex_lock(key->lock);
	if (!has_windows(key)) {
		revoke(key);
		key->grant = *grant;
		rdmasim_gate_open(&key->gate);
		err = 0;
	}
	mutex_unlock(key->lock);
	return err;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_key_regrant);

/* Returns, locked, the key at @value's index if it is in the queue's domain. */
static struct rdmasim_key *lock_key(const struct rdmasim_scope *scope, u32 value)
{
	struct rdmasim_key_entry *entry = rdmasim_key_entry(scope->dev, value);
	struct mutex *lock = lock_of(scope->dev, value);
	struct rdmasim_key *key;

	if (!entry)
		return NULL;
	mutex_lock(lock);
	key = rcu_dereference_protected(entry->key, lockdep_is_held(lock));
	if (key && key->grant.pd == scope->pd)
		return key;
	mutex_unlock(lock);
	return NULL;
}

static bool remote_writes(u32 access)
{
	return access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC);
}

static bool can_register(const struct rdmasim_key *key,
			 const struct rdmasim_send *send, u64 offset)
{
	u64 room = (u64)key->max_pages << send->bind.page_shift;

	return key->kind == RDMASIM_KEY_FAST && !rdmasim_gate_is_open(&key->gate) &&
	       offset <= room && send->bind.length <= room - offset &&
	       (send->bind.access & IB_ACCESS_LOCAL_WRITE ||
		!remote_writes(send->bind.access));
}

bool rdmasim_key_register(const struct rdmasim_scope *scope,
			  const struct rdmasim_send *send)
{
	u64 offset = send->bind.addr & (BIT_ULL(send->bind.page_shift) - 1);
	struct rdmasim_key *key = lock_key(scope, send->bind.key);
	bool allowed;

	if (!key)
		return false;

	allowed = can_register(key, send, offset);
	if (allowed) {
		key->value = send->bind.key;
		key->grant.iova = send->bind.access & IB_ZERO_BASED ? 0 : send->bind.addr;
		key->grant.length = send->bind.length;
		key->grant.offset = offset;
		key->grant.page_shift = send->bind.page_shift;
		key->grant.access = send->bind.access | RDMASIM_ACCESS_GATHER;
		rdmasim_gate_open(&key->gate);
	}
	mutex_unlock(key->lock);
	return allowed;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_key_register);

/*
 * Takes a hold on the region that @send names, and works out what a window on
 * it grants.
 */
static struct rdmasim_key *hold_region(const struct rdmasim_scope *scope,
				       const struct rdmasim_send *send,
				       struct rdmasim_grant *grant)
{
	u32 needed = RDMASIM_ACCESS_GATHER | IB_ACCESS_MW_BIND;
	struct rdmasim_key *region = lock_key(scope, send->bind.region);
	bool allowed;

	if (!region)
		return NULL;

	if (remote_writes(send->bind.access))
		needed |= IB_ACCESS_LOCAL_WRITE;
	allowed = rdmasim_gate_is_open(&region->gate) &&
		  (region->grant.pages || region->grant.paging) &&
		  rdmasim_key_allows(region, scope, send->bind.region,
				     send->bind.addr, send->bind.length, needed);
	if (allowed) {
		*grant = region->grant;
		grant->offset += send->bind.addr - grant->iova;
		grant->iova = send->bind.access & IB_ZERO_BASED ? 0 : send->bind.addr;
		grant->length = send->bind.length;
		grant->access = send->bind.access & RDMASIM_ACCESS_REMOTE;
		atomic_inc(&region->windows);
	}
	mutex_unlock(region->lock);
	return allowed ? region : NULL;
}

static bool can_bind(const struct rdmasim_key *window,
		     const struct rdmasim_send *send)
{
	if (window->kind == RDMASIM_KEY_WINDOW_1)
		return !(send->bind.access & IB_ZERO_BASED);
	return window->kind == RDMASIM_KEY_WINDOW_2 && send->bind.length &&
	       !rdmasim_gate_is_open(&window->gate);
}

bool rdmasim_key_bind(const struct rdmasim_scope *scope,
		      const struct rdmasim_send *send)
{
	struct rdmasim_key *window, *region = NULL;
	struct rdmasim_grant grant;

	/* The region comes first, and on its own: key locks are not nested. */
	if (send->bind.length) {
		region = hold_region(scope, send, &grant);
		if (!region)
			return false;
	}

	window = lock_key(scope, send->bind.key);
	if (!window)
		goto release;
	if (!can_bind(window, send))
		goto unlock;

	revoke(window);
	window->value = send->bind.key;
	if (region) {
		window->region = region;
		window->grant = grant;
		if (window->kind == RDMASIM_KEY_WINDOW_2)
			window->grant.queue = scope->serial;
		rdmasim_gate_open(&window->gate);
	}
	mutex_unlock(window->lock);
	return true;

unlock:
	mutex_unlock(window->lock);
release:
	if (region)
		unhold_region(region);
	return false;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_key_bind);

static bool configure(struct rdmasim_key *key, const struct rdmasim_key_config *config,
		      const struct rdmasim_extent *extents)
{
	bool was_valid = rdmasim_gate_is_open(&key->gate);
	struct rdmasim_grant *grant = &key->grant;
	u32 changes = config->changes;

	if ((changes & RDMASIM_CHANGE_IF_FREE && was_valid) ||
	    (changes & RDMASIM_CHANGE_LAYOUT && config->num_extents > grant->layout->room))
		return false;

	revoke(key);
	if (changes & RDMASIM_CHANGE_VARIANT)
		key->value = (key->value & ~KEY_VARIANT) | (config->key & KEY_VARIANT);
	if (changes & RDMASIM_CHANGE_ACCESS)
		grant->access = config->access | RDMASIM_ACCESS_GATHER;
	if (changes & RDMASIM_CHANGE_START)
		grant->iova = config->addr;
	if (changes & RDMASIM_CHANGE_LENGTH)
		grant->length = config->length;
	if (changes & RDMASIM_CHANGE_LAYOUT)
		rdmasim_layout_set(grant->layout, extents, config->num_extents, config->repeats);
	if (was_valid || changes & RDMASIM_CHANGE_VALIDITY)
		rdmasim_gate_open(&key->gate);
	return true;
}

u32 rdmasim_key_set_up(struct rdmasim_key *key, const struct rdmasim_direct_key_attr *attr)
{
	u32 value;

	mutex_lock(key->lock);
	configure(key, &attr->config, attr->extents);
	key->configurable = attr->configurable;
	key->remote_invalidation = attr->remote_invalidation;
	value = key->value;
	mutex_unlock(key->lock);
	return value;
}

bool rdmasim_key_configure(const struct rdmasim_scope *scope, struct rdmasim_send *send)
{
	struct rdmasim_key *key = lock_key(scope, send->config.key);
	bool allowed;

	if (!key)
		return false;

	allowed = key->configurable && configure(key, &send->config, rdmasim_extents(send));
	mutex_unlock(key->lock);
	return allowed;
}

static bool can_invalidate(const struct rdmasim_key *key,
			   const struct rdmasim_scope *scope, u32 value,
			   bool remote)
{
	if (key->kind != RDMASIM_KEY_FAST && key->kind != RDMASIM_KEY_WINDOW_2 &&
	    !key->configurable)
		return false;
	/* A free key stays free. Consumers invalidate before each use, with any variant. */
	if (!rdmasim_gate_is_open(&key->gate))
		return !remote || key->value == value;
	if (key->value != value || has_windows(key) ||
	    (key->grant.queue && key->grant.queue != scope->serial))
		return false;
	if (!remote)
		return true;
	return key->configurable ? key->remote_invalidation :
				   key->grant.access & RDMASIM_ACCESS_REMOTE;
}

bool rdmasim_key_invalidate(const struct rdmasim_scope *scope, u32 value,
			    bool remote)
{
	struct rdmasim_key *key = lock_key(scope, value);
	bool allowed;

	if (!key)
		return false;

	allowed = can_invalidate(key, scope, value, remote);
	if (allowed)
		revoke(key);
	mutex_unlock(key->lock);
	return allowed;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_key_invalidate);

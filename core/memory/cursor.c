// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying between payloads. Every byte that an adapter reads or writes for a
 * request passes the checks here.
 */
#include <linux/crc32.h>
#include <linux/mm.h>

#include "cursor.h"

/* An address space that keeps changing is waited for, as a missing page is. */
#define MAX_LOOKS	2

/* Bytes of one scatter entry, held in place for one copy. */
struct span {
	struct rdmasim_key *key;	/* whose gate is entered, or NULL */
	struct rdmasim_key *indirect;	/* likewise, if that led to @key */
	struct rdmasim_paging *paging;	/* likewise, if @key is on demand */
	u32 length;			/* how many bytes are held */
	void *addr;			/* the next byte */
	size_t run;			/* how many from there are contiguous */
	void **next_page;
	size_t page_size;
};

/* Moves to an entry with bytes left. The key of an empty one is not checked. */
static __always_inline bool refill(struct rdmasim_cursor *cursor)
{
	while (!cursor->sge.length) {
		if (!cursor->num_next)
			return false;
		cursor->sge = *cursor->next++;
		cursor->num_next--;
		cursor->access &= ~RDMASIM_OWN_BUFFER;
	}
	return true;
}

static __always_inline void advance(struct rdmasim_cursor *cursor, u32 length)
{
	cursor->sge.addr += length;
	cursor->sge.length -= length;
}

/* Whether the current entry holds a kernel address that we may trust. */
static __always_inline bool needs_no_key(const struct rdmasim_cursor *cursor)
{
	const struct rdmasim_scope *scope = cursor->scope;

	return cursor->access & RDMASIM_OWN_BUFFER ||
	       (scope->has_dma_lkey && cursor->access & RDMASIM_ACCESS_GATHER &&
		cursor->sge.lkey == scope->dev->profile.local_dma_lkey);
}

/* A peer that was given a DMA region's key can still name only real memory. */
static bool is_kernel_memory(u64 addr, u32 length)
{
	u64 page;

	for (page = addr & PAGE_MASK; page < addr + length; page += PAGE_SIZE)
		if (!virt_addr_valid((void *)(uintptr_t)page))
			return false;
	return true;
}

static __always_inline struct rdmasim_key *enter(const struct rdmasim_scope *scope, u32 value,
						 u64 addr, u32 length, u32 access)
{
	struct rdmasim_key *key = rdmasim_key_enter(scope->dev, value);

	if (key && unlikely(!rdmasim_key_allows(key, scope, value, addr, length, access))) {
		rdmasim_gate_leave(&key->gate);
		return NULL;
	}
	return key;
}

/* The span's key has a list of pages, and allows the byte at @addr. */
static __always_inline void find_pages(struct span *span, u64 addr)
{
	const struct rdmasim_grant *grant = &span->key->grant;
	u64 offset = grant->offset + array_index_nospec(addr - grant->iova, grant->length);

	span->page_size = 1UL << grant->page_shift;
	span->next_page = &grant->pages[offset >> grant->page_shift];
	offset &= span->page_size - 1;
	span->addr = *span->next_page++ + offset;
	span->run = span->page_size - offset;
}

static __always_inline void release(struct span *span)
{
	if (!span->key)
		return;
	if (RDMASIM_HAS_PAGING && unlikely(span->paging))
		rdmasim_paging_leave(span->paging);
	rdmasim_gate_leave(&span->key->gate);
	if (unlikely(span->indirect))
		rdmasim_gate_leave(&span->indirect->gate);
}

/*
 * Goes from an indirect key to the region behind the byte at *@addr. As under a window,
 * the region needs only the local rights.
 */
static bool follow_layout(struct span *span, const struct rdmasim_cursor *cursor, u64 *addr)
{
	const struct rdmasim_grant *grant = &span->key->grant;
	struct rdmasim_key *region;
	struct ib_sge extent;

	if (!rdmasim_layout_find(grant->layout, *addr - grant->iova, &extent))
		return false;
	span->length = min(span->length, extent.length);
	region = enter(cursor->scope, extent.lkey, extent.addr, span->length,
		       cursor->access & RDMASIM_ACCESS_WRITES ? RDMASIM_ACCESS_SCATTER :
								RDMASIM_ACCESS_GATHER);
	if (!region)
		return false;

	span->indirect = span->key;
	span->key = region;
	*addr = extent.addr;
	return region->kind == RDMASIM_KEY_USER;
}

static bool find_pages_on_demand(struct span *span, u64 addr, bool write)
{
	const struct rdmasim_grant *grant = &span->key->grant;

	addr += grant->offset - grant->iova;
	span->next_page = rdmasim_paging_enter(grant->paging, addr, &span->length, write);
	if (!span->next_page)
		return false;

	span->paging = grant->paging;
	span->page_size = PAGE_SIZE;
	span->addr = *span->next_page++ + offset_in_page(addr);
	span->run = PAGE_SIZE - offset_in_page(addr);
	return true;
}

/* The span's key has no list of pages. */
static noinline bool find_memory(struct span *span, const struct rdmasim_cursor *cursor)
{
	u64 addr = cursor->sge.addr;

	if (span->key->kind == RDMASIM_KEY_DMA)
		return !(cursor->access & RDMASIM_ACCESS_REMOTE) ||
		       is_kernel_memory(addr, span->length);
	if (span->key->grant.layout && !follow_layout(span, cursor, &addr))
		return false;
	if (RDMASIM_HAS_PAGING && span->key->grant.paging)
		return find_pages_on_demand(span, addr, cursor->access & RDMASIM_ACCESS_WRITES);
	find_pages(span, addr);
	return true;
}

/* Holds the next @length bytes of the current entry, or at least the first of them. */
static __always_inline bool hold(struct span *span, const struct rdmasim_cursor *cursor, u32 length)
{
	const struct ib_sge *sge = &cursor->sge;

	*span = (struct span) {
		.length = length,
		.addr = (void *)(uintptr_t)sge->addr,
		.run = length,
	};
	if (needs_no_key(cursor))
		return true;

	span->key = enter(cursor->scope, sge->lkey, sge->addr, length, cursor->access);
	if (unlikely(!span->key))
		return false;
	if (likely(span->key->grant.pages)) {
		find_pages(span, sge->addr);
	} else if (!find_memory(span, cursor)) {
		release(span);
		return false;
	}
	return true;
}

/* After a hold has failed, and with nothing else held: whether resident pages may help. */
static noinline bool look_again(const struct rdmasim_cursor *cursor, u32 length, u32 *tries)
{
	enum rdmasim_presence presence;

	if (++*tries > MAX_LOOKS)
		return false;
	presence = rdmasim_cursor_look(cursor, length);
	return presence == RDMASIM_PRESENT || presence == RDMASIM_ABSENT;
}

/* The same as hold(), for a caller that holds nothing else. */
static __always_inline bool hold_alone(struct span *span, const struct rdmasim_cursor *cursor,
				       u32 length)
{
	u32 tries = 0;

	while (unlikely(!hold(span, cursor, length)))
		if (!look_again(cursor, length, &tries))
			return false;
	return true;
}

bool rdmasim_cursor_locate(const struct rdmasim_cursor *piece, struct rdmasim_demand *demand)
{
	struct span span = { .length = piece->sge.length };
	const struct rdmasim_grant *grant;
	u64 addr = piece->sge.addr;
	bool allowed;

	*demand = (struct rdmasim_demand) { .length = span.length };
	if (needs_no_key(piece))
		return true;
	span.key = enter(piece->scope, piece->sge.lkey, addr, span.length, piece->access);
	allowed = span.key && (!span.key->grant.layout || follow_layout(&span, piece, &addr));
	if (allowed) {
		grant = &span.key->grant;
		demand->paging = grant->paging;
		demand->addr = grant->offset + addr - grant->iova;
		demand->length = span.length;
		demand->write = piece->access & RDMASIM_ACCESS_WRITES;
		if (RDMASIM_HAS_PAGING && grant->paging)
			rdmasim_paging_get(grant->paging);
	}
	release(&span);
	return allowed;
}

/* How many of the span's remaining @length bytes lie together at span->addr. */
static __always_inline size_t next_run(struct span *span, size_t length)
{
	if (!span->run) {
		span->addr = *span->next_page++;
		span->run = span->page_size;
	}
	while (span->run < length && *span->next_page == span->addr + span->run) {
		span->next_page++;
		span->run += span->page_size;
	}
	return min(span->run, length);
}

static __always_inline void consume(struct span *span, size_t length)
{
	span->addr += length;
	span->run -= length;
}

/*
 * Programs poll the end of a message, and memcpy() stores in any order. The
 * last aligned word goes in one store, so that a flag there is never torn.
 */
static __always_inline void copy_last_run(void *to, const void *from, size_t length)
{
	unsigned long end = (unsigned long)to + length;
	size_t word = 1;

	if (length >= sizeof(u64) && IS_ALIGNED(end, sizeof(u64)))
		word = sizeof(u64);
	else if (length >= sizeof(u32) && IS_ALIGNED(end, sizeof(u32)))
		word = sizeof(u32);

	length -= word;
	memcpy(to, from, length);
	to += length;
	from += length;

	/* Pairs with the reader's barrier after it has seen the last byte. */
	smp_wmb();
	if (word == sizeof(u64))
		WRITE_ONCE(*(u64 *)to, get_unaligned((const u64 *)from));
	else if (word == sizeof(u32))
		WRITE_ONCE(*(u32 *)to, get_unaligned((const u32 *)from));
	else
		WRITE_ONCE(*(u8 *)to, *(const u8 *)from);
}

static __always_inline void copy_spans(struct span *to, struct span *from, size_t length)
{
	for (;;) {
		size_t room = next_run(to, length);
		size_t run = next_run(from, room);

		if (run == length)
			break;
		memcpy(to->addr, from->addr, run);
		consume(to, run);
		consume(from, run);
		length -= run;
	}
	copy_last_run(to->addr, from->addr, length);
}

int rdmasim_copy(struct rdmasim_cursor *to, struct rdmasim_cursor *from, u32 length)
{
	struct span source, target;
	u32 piece, tries = 0;

	for (; length; length -= piece) {
		if (unlikely(!refill(from)))
			return -EFAULT;
		if (unlikely(!refill(to)))
			return -EACCES;
		piece = min3(length, from->sge.length, to->sge.length);

		if (unlikely(!hold_alone(&source, from, piece)))
			return -EFAULT;
		if (unlikely(!hold(&target, to, source.length))) {
			release(&source);
			if (!look_again(to, piece, &tries))
				return -EACCES;
			piece = 0;
			continue;
		}
		tries = 0;
		piece = target.length;
		copy_spans(&target, &source, piece);
		release(&target);
		release(&source);

		advance(from, piece);
		advance(to, piece);
	}
	return 0;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_copy);

void rdmasim_cursor_skip(struct rdmasim_cursor *cursor, u32 length)
{
	u32 piece;

	for (; length && refill(cursor); length -= piece) {
		piece = min(length, cursor->sge.length);
		advance(cursor, piece);
	}
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_cursor_skip);

bool rdmasim_cursor_take(struct rdmasim_cursor *cursor, u32 *left, struct rdmasim_cursor *piece)
{
	if (!*left || !refill(cursor))
		return false;

	*piece = *cursor;
	piece->num_next = 0;
	piece->sge.length = min(*left, cursor->sge.length);
	advance(cursor, piece->sge.length);
	*left -= piece->sge.length;
	return true;
}

bool rdmasim_cursor_inspect(const struct rdmasim_cursor *piece, struct rdmasim_memory *memory)
{
	const struct ib_sge *sge = &piece->sge;
	const struct rdmasim_grant *grant;
	struct span span;

	if (!sge->length || !hold(&span, piece, sge->length))
		return false;

	*memory = (struct rdmasim_memory) { .first_byte = span.addr };
	if (span.key) {
		grant = &span.key->grant;
		memory->relaxed = grant->access & IB_ACCESS_RELAXED_ORDERING;
		memory->stale = grant->watch && !span.indirect &&
				rdmasim_watch_is_stale(grant->watch, grant->pages,
						       grant->offset + sge->addr - grant->iova,
						       sge->length);
	}
	release(&span);
	return true;
}

bool rdmasim_cursor_crc(const struct rdmasim_cursor *start, u32 length, u32 *crc)
{
	struct rdmasim_cursor cursor = *start;
	u32 piece, left, run;
	struct span span;

	for (; length; length -= piece) {
		if (!refill(&cursor))
			return false;
		piece = min3(length, cursor.sge.length, (u32)RDMASIM_CHUNK);
		if (!hold_alone(&span, &cursor, piece))
			return false;
		piece = span.length;
		for (left = piece; left; left -= run) {
			run = next_run(&span, left);
			*crc = crc32_le(*crc, span.addr, run);
			consume(&span, run);
		}
		release(&span);
		advance(&cursor, piece);
		cond_resched();
	}
	return true;
}

static bool entry_is_valid(const struct rdmasim_cursor *cursor)
{
	const struct ib_sge *sge = &cursor->sge;
	const struct rdmasim_key *key;
	bool valid;

	rcu_read_lock_sched();
	key = rdmasim_key_find(cursor->scope->dev, sge->lkey);
	valid = key && rdmasim_gate_is_open(&key->gate) &&
		/* Either answer will do in a race: the copy checks again. */
		data_race(rdmasim_key_allows(key, cursor->scope, sge->lkey, sge->addr,
					     sge->length, cursor->access));
	rcu_read_unlock_sched();
	return valid;
}

bool rdmasim_cursor_is_valid(const struct rdmasim_cursor *start)
{
	struct rdmasim_cursor cursor = *start;

	for (; refill(&cursor); cursor.sge.length = 0)
		if (!needs_no_key(&cursor) && !entry_is_valid(&cursor))
			return false;
	return true;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_cursor_is_valid);

static u64 outcome(const struct rdmasim_atomic *operation, u64 old)
{
	u64 operand = operation->swap_add, mask = operation->swap_add_mask;

	if (operation->is_add)
		return ((old & ~mask) + (operand & ~mask)) ^ ((old ^ operand) & mask);
	if ((old ^ operation->compare) & operation->compare_mask)
		return old;
	return (old & ~mask) | (operand & mask);
}

static u64 apply(atomic64_t *word, const struct rdmasim_atomic *operation)
{
	s64 old = atomic64_read(word);

	/* The word's owner can keep it changing, so the loop must be able to yield. */
	while (!atomic64_try_cmpxchg(word, &old, outcome(operation, old)))
		cond_resched();
	return old;
}

int rdmasim_atomic(struct rdmasim_cursor *target, const struct rdmasim_atomic *operation,
		   u64 *original)
{
	struct span span;
	int err = 0;

	if (!IS_ALIGNED(target->sge.addr, sizeof(u64)))
		return -EINVAL;
	if (!hold_alone(&span, target, sizeof(u64)))
		return -EACCES;

	/* An iova need not be aligned as its memory is, and an extent may end in the word. */
	if (!IS_ALIGNED((unsigned long)span.addr, sizeof(u64)) || span.length < sizeof(u64))
		err = -EINVAL;
	else if (operation->is_add && !operation->swap_add_mask)
		*original = atomic64_fetch_add(operation->swap_add, span.addr);
	else if (!operation->is_add && !~(operation->swap_add_mask & operation->compare_mask))
		*original = atomic64_cmpxchg(span.addr, operation->compare, operation->swap_add);
	else
		*original = apply(span.addr, operation);
	release(&span);
	return err;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_atomic);

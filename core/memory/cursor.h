/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A cursor is a position in a payload. It holds keys, not references: each
 * copy checks them again, so a cursor may be kept, and copied by assignment.
 */
#ifndef RDMASIM_CURSOR_H
#define RDMASIM_CURSOR_H

#include <linux/sizes.h>

#include "key.h"

/* The most that is copied at a time, which bounds how long a key is held. */
#define RDMASIM_CHUNK	SZ_64K

/* In a cursor's access: its current entry is a buffer of our own, and needs no key. */
#define RDMASIM_OWN_BUFFER	BIT(30)

struct rdmasim_cursor {
	struct ib_sge sge;		/* what is left of the current entry */
	const struct ib_sge *next;
	const struct rdmasim_scope *scope;
	u32 num_next;
	u32 access;
};

static inline void rdmasim_cursor_buffer(struct rdmasim_cursor *cursor,
					 const void *buffer, u32 length)
{
	*cursor = (struct rdmasim_cursor) {
		.sge = { .addr = (uintptr_t)buffer, .length = length },
		.access = RDMASIM_OWN_BUFFER,
	};
}

/* @access is RDMASIM_ACCESS_GATHER or RDMASIM_ACCESS_SCATTER. */
static inline void rdmasim_cursor_list(struct rdmasim_cursor *cursor,
				       const struct rdmasim_scope *scope,
				       const struct ib_sge *sge, u32 num_sge,
				       u32 access)
{
	*cursor = (struct rdmasim_cursor) {
		.next = sge,
		.num_next = num_sge,
		.scope = scope,
		.access = access,
	};
}

/* Puts a buffer ahead of the list that @cursor has just been given. */
static inline void rdmasim_cursor_prepend(struct rdmasim_cursor *cursor, const void *buffer,
					  u32 length)
{
	cursor->sge = (struct ib_sge) { .addr = (uintptr_t)buffer, .length = length };
	cursor->access |= RDMASIM_OWN_BUFFER;
}

/* @access is one of IB_ACCESS_REMOTE_*. */
static inline void rdmasim_cursor_remote(struct rdmasim_cursor *cursor,
					 const struct rdmasim_scope *scope,
					 u64 addr, u32 length, u32 rkey,
					 u32 access)
{
	*cursor = (struct rdmasim_cursor) {
		.sge = { .addr = addr, .length = length, .lkey = rkey },
		.scope = scope,
		.access = access,
	};
}

void rdmasim_cursor_skip(struct rdmasim_cursor *cursor, u32 length);

/*
 * Moves past the rest of an entry, or as much of it as is *@left, and makes @piece a
 * cursor over that. Returns false at the end of either.
 */
bool rdmasim_cursor_take(struct rdmasim_cursor *cursor, u32 *left, struct rdmasim_cursor *piece);

/* What lies behind such a piece. */
struct rdmasim_memory {
	const void *first_byte;		/* to be compared, and never read */
	bool relaxed;			/* its region allows relaxed ordering */
	bool stale;			/* the program's addresses lead elsewhere */
};

/* Returns false if the key does not allow all of @piece. */
bool rdmasim_cursor_inspect(const struct rdmasim_cursor *piece, struct rdmasim_memory *memory);

/* Continues *@crc over the next @length bytes. False if they could not be read. */
bool rdmasim_cursor_crc(const struct rdmasim_cursor *start, u32 length, u32 *crc);

/* Whether, just now, the keys allow all that is left of the payload. */
bool rdmasim_cursor_is_valid(const struct rdmasim_cursor *cursor);

/*
 * Finds the region behind the first bytes of @piece, and says in @demand how many lie in
 * it. If that is on demand, @demand gets a reference to it. False if a key refuses.
 */
bool rdmasim_cursor_locate(const struct rdmasim_cursor *piece, struct rdmasim_demand *demand);

/* demand.c. These may sleep. The first two do as their namesakes of a region. */
enum rdmasim_presence rdmasim_cursor_look(const struct rdmasim_cursor *start, u32 length);
enum rdmasim_presence rdmasim_cursor_demand(const struct rdmasim_cursor *start, u32 length,
					    u64 asker);

/*
 * After a copy from @start on has failed: whether that was only for want of a page, and so
 * is worth trying again. The pages of the next @length bytes have then been asked for.
 */
static inline bool rdmasim_cursor_awaits(const struct rdmasim_cursor *start, u32 length, u64 asker)
{
	enum rdmasim_presence presence = rdmasim_cursor_demand(start, length, asker);

	return presence == RDMASIM_PRESENT || presence == RDMASIM_ABSENT;
}

enum rdmasim_prefetch {
	RDMASIM_PREFETCH_RESIDENT,	/* only what needs no fault */
	RDMASIM_PREFETCH_LATER,
	RDMASIM_PREFETCH_NOW,
};

/* Of a piece of one region. Returns as ibv_advise_mr() does. */
int rdmasim_cursor_prefetch(const struct rdmasim_cursor *piece, enum rdmasim_prefetch how);

/*
 * Copies at most RDMASIM_CHUNK bytes and advances both cursors. The last byte becomes
 * visible last. It may sleep if either has a key, but never waits for a missing page.
 * Returns 0, -EFAULT if the source could not be read, or -EACCES if the destination
 * could not be written. Running out counts as such.
 */
int rdmasim_copy(struct rdmasim_cursor *to, struct rdmasim_cursor *from,
		 u32 length);

static inline int rdmasim_gather(void *buffer, struct rdmasim_cursor *from,
				 u32 length)
{
	struct rdmasim_cursor to;

	rdmasim_cursor_buffer(&to, buffer, length);
	return rdmasim_copy(&to, from, length);
}

static inline int rdmasim_scatter(struct rdmasim_cursor *to, const void *buffer,
				  u32 length)
{
	struct rdmasim_cursor from;

	rdmasim_cursor_buffer(&from, buffer, length);
	return rdmasim_copy(to, &from, length);
}

/* A masked atomic operation, of which the two plain ones are cases. */
struct rdmasim_atomic {
	bool is_add;
	u64 swap_add;
	u64 swap_add_mask;	/* the bits to swap, or those that pass no carry on */
	u64 compare;
	u64 compare_mask;
};

/* On the eight bytes at @target. Returns 0, -EACCES, or -EINVAL if they are not aligned. */
int rdmasim_atomic(struct rdmasim_cursor *target, const struct rdmasim_atomic *operation,
		   u64 *original);

#endif

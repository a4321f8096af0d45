// SPDX-License-Identifier: GPL-2.0-only
/*
 * A send request's way from its ring to its completion.
 *
 * A request has memory of ours only while it is under way. On the local link
 * each one finishes before the next is fetched, so the spare serves them all.
 */
#include <linux/slab.h>

#include "late.h"
#include "strict.h"

/* Bounds the memory that a ring which never runs dry can make us take. */
#define MAX_UNDER_WAY	512

int rdmasim_sq_init(struct rdmasim_qp *qp)
{
	struct rdmasim_sq *sq = &qp->sq;

	INIT_LIST_HEAD(&sq->waiting);
	INIT_LIST_HEAD(&sq->active);
	if (!qp->rings)
		return 0;
	sq->wqe_size = sizeof(struct rdmasim_wqe) +
		       max(rdmasim_send_room(&qp->cap), qp->ops->send_room);
	sq->spare = kzalloc(sq->wqe_size, GFP_KERNEL_ACCOUNT);
	return sq->spare ? 0 : -ENOMEM;
}

static void free_wqe(struct rdmasim_sq *sq, struct rdmasim_wqe *wqe)
{
	list_del(&wqe->link);
	sq->num_active--;
	if (sq->spare)
		kvfree(wqe);
	else
		sq->spare = wqe;
}

void rdmasim_sq_discard(struct rdmasim_qp *qp)
{
	struct rdmasim_sq *sq = &qp->sq;
	struct rdmasim_wqe *wqe;

	list_splice_tail_init(&sq->waiting, &sq->active);
	sq->num_active += sq->num_waiting;
	sq->num_waiting = 0;
	while ((wqe = rdmasim_sq_oldest(qp)))
		free_wqe(sq, wqe);
}

void rdmasim_sq_destroy(struct rdmasim_qp *qp)
{
	rdmasim_sq_discard(qp);
	kvfree(qp->sq.spare);
}

static __always_inline struct rdmasim_wqe *read_ring(struct rdmasim_qp *qp)
{
	struct rdmasim_sq *sq = &qp->sq;
	u32 under_way = sq->num_waiting + sq->num_active;
	struct rdmasim_wqe *wqe;

	if (!sq->spare && under_way && under_way < MAX_UNDER_WAY)
		sq->spare = rdmasim_alloc_for(qp->payer, sq->wqe_size);
	wqe = sq->spare;
	if (!wqe || !qp->ops->fetch_send(qp->rings, &wqe->send))
		return NULL;

	sq->spare = NULL;
	memset(wqe, 0, offsetof(struct rdmasim_wqe, send));
	return wqe;
}

struct rdmasim_wqe *rdmasim_sq_read_ring(struct rdmasim_qp *qp)
{
	return read_ring(qp);
}

static __always_inline struct rdmasim_wqe *fetch(struct rdmasim_qp *qp)
{
	struct rdmasim_sq *sq = &qp->sq;
	struct rdmasim_wqe *wqe;

	lockdep_assert_held(&sq->lock);

	if (unlikely(sq->num_waiting) || rdmasim_qp_is_strict(qp))
		wqe = rdmasim_late_fetch(qp);
	else
		wqe = read_ring(qp);
	if (wqe) {
		sq->num_active++;
		list_add_tail(&wqe->link, &sq->active);
	}
	return wqe;
}

static enum ib_wc_status check(struct rdmasim_qp *qp, struct rdmasim_wqe *wqe)
{
	const struct rdmasim_profile *profile = &qp->dev->profile;
	struct rdmasim_send *send = &wqe->send;
	struct rdmasim_cursor cursor;
	bool fetches;
	u64 length;

	if (unlikely(!rdmasim_qp_can(qp, send->opcode)))
		return IB_WC_LOC_QP_OP_ERR;
	if (unlikely(rdmasim_opcode_is_local(send->opcode)))
		return IB_WC_SUCCESS;

	fetches = rdmasim_opcode_fetches(send->opcode);
	length = rdmasim_send_length(send);
	if (fetches && unlikely(send->flags & IB_SEND_INLINE ? length :
				send->flags & RDMASIM_SEND_HEADER ||
				send->num_sge > profile->attr.max_sge_rd))
		return IB_WC_LOC_QP_OP_ERR;
	if (unlikely(length > profile->max_message))
		return IB_WC_LOC_LEN_ERR;
	if (unlikely(rdmasim_opcode_is_atomic(send->opcode) && length != sizeof(u64)))
		return IB_WC_LOC_LEN_ERR;
	wqe->length = length;

	/* An adapter first touches the buffer of a read when the response arrives. */
	if (fetches)
		return IB_WC_SUCCESS;
	rdmasim_wqe_cursor(qp, wqe, &cursor, RDMASIM_ACCESS_GATHER);
	return rdmasim_cursor_is_valid(&cursor) ? IB_WC_SUCCESS : IB_WC_LOC_PROT_ERR;
}

struct rdmasim_wqe *rdmasim_sq_fetch(struct rdmasim_qp *qp, rdmasim_saboteur *saboteur)
{
	struct rdmasim_wqe *wqe = fetch(qp);
	struct rdmasim_send *send;

	if (!wqe)
		return NULL;

	send = &wqe->send;
	/* Only after the fetch: a rule that was written before the post must see the request. */
	if (unlikely(READ_ONCE(qp->dev->armed_faults)) && !send->status && !saboteur(qp, wqe)) {
		list_move(&wqe->link, &qp->sq.waiting);
		qp->sq.num_active--;
		qp->sq.num_waiting++;
		return NULL;
	}
	if (likely(!send->status))
		send->status = check(qp, wqe);
	else if (!wqe->explained)
		rdmasim_wqe_report(qp, wqe,
				   "its entry in the ring is malformed, or holds more than the QP allows");
	trace_rdmasim_request(&qp->dev->ibdev, qp->qpn, send->id, send->opcode, wqe->length,
			      send->status);
	return wqe;
}

enum ib_wc_status rdmasim_sq_run_local(struct rdmasim_qp *qp,
				       struct rdmasim_wqe *wqe)
{
	struct rdmasim_send *send = &wqe->send;
	bool allowed;

	if (send->opcode == RDMASIM_WR_NOP)
		allowed = true;
	else if (send->opcode == RDMASIM_WR_CONFIGURE)
		allowed = rdmasim_key_configure(&qp->scope, send);
	else if (send->opcode == IB_WR_REG_MR)
		allowed = rdmasim_key_register(&qp->scope, send);
	else if (send->opcode == IB_WR_BIND_MW)
		allowed = rdmasim_key_bind(&qp->scope, send);
	else
		allowed = rdmasim_key_invalidate(&qp->scope, send->invalidate_rkey,
						 false);
	/* The specification's "memory management operation error". */
	return allowed ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
}

static enum ib_wc_opcode completion_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return IB_WC_RDMA_WRITE;
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_READ_WITH_INV:
		return IB_WC_RDMA_READ;
	case IB_WR_ATOMIC_CMP_AND_SWP:
		return IB_WC_COMP_SWAP;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return IB_WC_FETCH_ADD;
	case IB_WR_MASKED_ATOMIC_CMP_AND_SWP:
		return IB_WC_MASKED_COMP_SWAP;
	case IB_WR_MASKED_ATOMIC_FETCH_AND_ADD:
		return IB_WC_MASKED_FETCH_ADD;
	case IB_WR_BIND_MW:
		return IB_WC_BIND_MW;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	case IB_WR_REG_MR:
		return IB_WC_REG_MR;
	default:
		return IB_WC_SEND;
	}
}

static noinline void push_completion(struct rdmasim_qp *qp, const struct rdmasim_wqe *wqe,
				     enum ib_wc_status status)
{
	struct rdmasim_completion done = {
		.wc.wr_id = wqe->send.id,
		.wc.status = status,
		.wc.opcode = completion_opcode(wqe->send.opcode),
		.wc.byte_len = wqe->length,
		.wc.qp = qp->handle,
		.wc.port_num = qp->port_num,
		.qp = qp->rings,
		.send_opcode = wqe->send.opcode,
		.is_send = true,
	};

	rdmasim_qp_complete(qp, qp->send_cq, &done);
}

void rdmasim_sq_complete(struct rdmasim_qp *qp, enum ib_wc_status status)
{
	struct rdmasim_sq *sq = &qp->sq;
	struct rdmasim_wqe *wqe = list_first_entry(&sq->active, struct rdmasim_wqe, link);

	lockdep_assert_held(&sq->lock);

	/* Whoever sees the completion finds room to post; pairs with post_send(). */
	smp_store_release(&sq->retired, sq->retired + 1);
	trace_rdmasim_completion(&qp->dev->ibdev, qp->qpn, wqe->send.id, status, wqe->length, true);
	if (unlikely(status))
		rdmasim_report_send(qp, wqe, status);
	else if (unlikely(wqe->had_valid_keys))
		rdmasim_misuse_at_completion(qp, wqe);
	if (status || rdmasim_wqe_is_signalled(qp, wqe))
		push_completion(qp, wqe, status);
	free_wqe(sq, wqe);
}

bool rdmasim_sq_flush(struct rdmasim_qp *qp)
{
	int budget;

	for (budget = RDMASIM_FLUSH_BUDGET; budget; budget--) {
		if (!qp->sq.num_active && !fetch(qp))
			return false;
		rdmasim_sq_complete(qp, IB_WC_WR_FLUSH_ERR);
	}
	/* Once its CQ has overrun, a ring that never runs dry is left alone. */
	return !READ_ONCE(qp->send_cq->overrun);
}

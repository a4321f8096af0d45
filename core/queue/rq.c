// SPDX-License-Identifier: GPL-2.0-only
/*
 * A receive request's way from its ring, or its SRQ's, to its completion.
 */
#include <linux/slab.h>

#include "strict.h"

int rdmasim_rq_init(struct rdmasim_qp *qp)
{
	u32 max_sge = qp->cap.max_recv_sge;

	if (qp->xrcd)
		max_sge = RDMASIM_MAX_SGE;
	else if (qp->srq)
		max_sge = qp->srq->max_sge;

	qp->rq.recv = kzalloc(struct_size(qp->rq.recv, sge, max_sge), GFP_KERNEL_ACCOUNT);
	return qp->rq.recv ? 0 : -ENOMEM;
}

void rdmasim_rq_destroy(struct rdmasim_qp *qp)
{
	kfree(qp->rq.recv);
}

/*
 * An XRC target holds no reference on the SRQ between segments, so the SRQ
 * may have gone, and another may have its number.
 */
static void flush_held_from_srq(struct rdmasim_qp *qp)
{
	struct rdmasim_srq *srq = rdmasim_srq_get(qp->dev, qp->rq.srqn);
	struct rdmasim_completion done = { .wc.status = IB_WC_WR_FLUSH_ERR };

	if (srq) {
		if (srq->scope.serial == qp->rq.srq_serial)
			rdmasim_rq_complete(qp, srq, &done);
		rdmasim_srq_put(srq);
	}
	qp->rq.held = false;
}

bool rdmasim_rq_holds(const struct rdmasim_qp *qp, const struct rdmasim_srq *srq)
{
	return qp->rq.held && (!srq || srq->scope.serial == qp->rq.srq_serial);
}

bool rdmasim_rq_take(struct rdmasim_qp *qp, struct rdmasim_srq *srq)
{
	struct rdmasim_rq *rq = &qp->rq;
	u32 i;

	lockdep_assert_held(&rq->lock);

	if (unlikely(rq->held)) {
		if (rdmasim_rq_holds(qp, srq))
			return true;
		flush_held_from_srq(qp);
	}

	if (srq) {
		if (!rdmasim_srq_fetch(srq, rq->recv))
			return false;
		rq->srqn = srq->srqn;
		rq->srq_serial = srq->scope.serial;
	} else if (!qp->cap.max_recv_wr || !qp->ops->fetch_recv(qp->rings, rq->recv)) {
		return false;
	}

	rq->held = true;
	rq->capacity = 0;
	if (likely(!rq->recv->status))
		for (i = 0; i < rq->recv->num_sge; i++)
			rq->capacity += rq->recv->sge[i].length;
	return true;
}

enum ib_wc_status rdmasim_rq_place(struct rdmasim_qp *qp, struct rdmasim_srq *srq,
				   u32 offset, struct rdmasim_cursor *from,
				   u32 length, bool last)
{
	const struct rdmasim_recv *recv = qp->rq.recv;
	u64 end = (u64)offset + length;
	struct rdmasim_cursor start, to;
	int err;

	lockdep_assert_held(&qp->rq.lock);

	if (unlikely(recv->status)) {
		rdmasim_qp_report(qp, "RECV", "its entry in the ring is malformed");
		return recv->status == IB_WC_GENERAL_ERR ? IB_WC_LOC_QP_OP_ERR :
							   recv->status;
	}
	if (unlikely(end > min_t(u64, qp->rq.capacity, qp->dev->profile.max_message))) {
		rdmasim_qp_report(qp, "RECV",
				  "a message of %s%llu bytes%s is too long for the receive's %llu",
				  last ? "" : "more than ", end,
				  rdmasim_qp_is_datagram(qp) ? ", with the GRH's 40," : "",
				  qp->rq.capacity);
		return IB_WC_LOC_LEN_ERR;
	}

	rdmasim_cursor_list(&to, srq ? &srq->scope : &qp->scope, recv->sge,
			    recv->num_sge, RDMASIM_ACCESS_SCATTER);
	if (offset)
		rdmasim_cursor_skip(&to, offset);
	start = to;
	err = rdmasim_land(qp, "RECV", &to, from, length, last);
	if (likely(!err))
		return IB_WC_SUCCESS;
	if (err == -EFAULT)
		return IB_WC_GENERAL_ERR;
	if (rdmasim_cursor_awaits(&start, length, qp->asker))
		return IB_WC_RNR_RETRY_EXC_ERR;
	rdmasim_report_keys(qp, "RECV", &to, true);
	return IB_WC_LOC_PROT_ERR;
}

void rdmasim_rq_complete(struct rdmasim_qp *qp, struct rdmasim_srq *srq,
			 struct rdmasim_completion *done)
{
	lockdep_assert_held(&qp->rq.lock);

	qp->rq.held = false;
	done->wc.wr_id = qp->rq.recv->id;
	done->wc.opcode |= IB_WC_RECV;
	done->wc.qp = qp->handle;
	done->qp = qp->rings;
	if (srq) {
		done->srq = srq->ring;
		done->srqn = srq->srqn;
	}
	trace_rdmasim_completion(&qp->dev->ibdev, qp->qpn, done->wc.wr_id, done->wc.status,
				 done->wc.byte_len, false);
	rdmasim_qp_complete(qp, qp->xrcd ? srq->cq : qp->recv_cq, done);
}

void rdmasim_rq_leave_srq(struct rdmasim_qp *qp)
{
	if (qp->rq.held)
		flush_held_from_srq(qp);
	if (!qp->rq.last_wqe_reported) {
		qp->rq.last_wqe_reported = true;
		rdmasim_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	}
}

static void look_again_later(struct rdmasim_qp *qp)
{
	if (qp->rq.empty_polls < U8_MAX)
		qp->rq.empty_polls++;
	rdmasim_qp_poll(qp, RDMASIM_POLL_RING, qp->rq.empty_polls, 0);
}

bool rdmasim_rq_flush(struct rdmasim_qp *qp)
{
	int budget;

	if (!qp->cap.max_recv_wr || READ_ONCE(qp->recv_cq->overrun))
		return false;

	for (budget = RDMASIM_FLUSH_BUDGET; budget; budget--) {
		struct rdmasim_completion done = { .wc.status = IB_WC_WR_FLUSH_ERR };

		if (!rdmasim_rq_take(qp, NULL)) {
			if (qp->ops->silent_receives)
				look_again_later(qp);
			return false;
		}
		rdmasim_rq_complete(qp, NULL, &done);
		qp->rq.empty_polls = 0;
	}
	return true;
}

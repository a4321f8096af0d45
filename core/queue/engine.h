/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Running a QP's queues: what the protocols build on.
 */
#ifndef RDMASIM_ENGINE_H
#define RDMASIM_ENGINE_H

#include "../memory/cursor.h"
#include "qp.h"

/* When the module loads and unloads. */
int rdmasim_workers_init(void);
void rdmasim_workers_exit(void);

/* Scheduling. These three work in any context. */
void rdmasim_qp_kick(struct rdmasim_qp *qp);
/* The event's handler is called from the work item, under no lock. */
void rdmasim_qp_event(struct rdmasim_qp *qp, enum ib_event_type type);
/* Enters ERR, from where the work item flushes. False if it was ERR or RESET. */
bool rdmasim_qp_fail(struct rdmasim_qp *qp);

/* Under sq.lock: has the protocol run again no later than @deadline. */
void rdmasim_qp_wake_at(struct rdmasim_qp *qp, ktime_t deadline);

enum rdmasim_poll {
	RDMASIM_POLL_PEER,	/* for a receive, by sending again */
	RDMASIM_POLL_RING,	/* for a receive to flush */
};

/*
 * The same for a wait that has no end, after @tries in vain: soon at first, and
 * then as often as can be afforded. The protocol may run before @earliest too.
 */
void rdmasim_qp_poll(struct rdmasim_qp *qp, enum rdmasim_poll what, u32 tries,
		     ktime_t earliest);

/* Whether it is waiting for its turn to poll the peer, which no other run may jump. */
static inline bool rdmasim_qp_awaits_turn(const struct rdmasim_qp *qp)
{
	return READ_ONCE(qp->patrolled) && READ_ONCE(qp->patrol) == RDMASIM_POLL_PEER;
}

void rdmasim_qp_stop_polling(struct rdmasim_qp *qp);
void rdmasim_patrols_init(void);
void rdmasim_patrols_exit(void);

/* Runs the protocol now, or has the work item do so if there is a requester. */
void rdmasim_qp_run(struct rdmasim_qp *qp);
/* The same, but it waits for that requester. */
void rdmasim_qp_wait_and_run(struct rdmasim_qp *qp);

/* Becomes the requester, unless there is one. No rq.lock may be held. */
bool rdmasim_sq_try_enter(struct rdmasim_qp *qp);
/* Runs the protocol, and stops being the requester. */
void rdmasim_sq_run_and_leave(struct rdmasim_qp *qp);

/* A CQ that overruns takes the QP with it. */
void rdmasim_qp_complete(struct rdmasim_qp *qp, struct rdmasim_cq *cq,
			 const struct rdmasim_completion *done);

void rdmasim_engine_init(struct rdmasim_qp *qp);
void rdmasim_engine_stop(struct rdmasim_qp *qp);

/*
 * May give a request an error as its send.status. If it returns false the request is put
 * back, to be fetched again by a later run.
 */
typedef bool rdmasim_saboteur(struct rdmasim_qp *qp, struct rdmasim_wqe *wqe);

/*
 * The send queue, under sq.lock.
 *
 * Adds the next request to sq.active, shows it to @saboteur if a fault is armed, and holds it
 * to the adapter's limits and its local keys. If its send.status is an error then, the
 * protocol completes it so when its turn comes. NULL means that nothing can be fetched
 * until the ring is written, an active request completes, or one that waits is due.
 */
struct rdmasim_wqe *rdmasim_sq_fetch(struct rdmasim_qp *qp, rdmasim_saboteur *saboteur);

/* Copies the next request out of the ring, and puts it in no list. */
struct rdmasim_wqe *rdmasim_sq_read_ring(struct rdmasim_qp *qp);

static inline void rdmasim_sq_note_doorbell(struct rdmasim_qp *qp)
{
	trace_rdmasim_doorbell(&qp->dev->ibdev, qp->qpn);
	if (unlikely(!READ_ONCE(qp->sq.rung)) && rdmasim_qp_state(qp) >= IB_QPS_RTS)
		WRITE_ONCE(qp->sq.rung, true);
}

static inline struct rdmasim_wqe *rdmasim_sq_oldest(struct rdmasim_qp *qp)
{
	return list_first_entry_or_null(&qp->sq.active, struct rdmasim_wqe, link);
}

static inline bool rdmasim_wqe_is_signalled(const struct rdmasim_qp *qp,
					    const struct rdmasim_wqe *wqe)
{
	return qp->signal_all || wqe->send.flags & IB_SEND_SIGNALED;
}

/* Completes and frees the oldest request. On an error, change the state first. */
void rdmasim_sq_complete(struct rdmasim_qp *qp, enum ib_wc_status status);

/* The request's own buffers, to gather from or, for a read, to scatter to. */
static inline void rdmasim_wqe_cursor(struct rdmasim_qp *qp,
				      struct rdmasim_wqe *wqe,
				      struct rdmasim_cursor *cursor, u32 access)
{
	struct rdmasim_send *send = &wqe->send;

	if (send->flags & IB_SEND_INLINE) {
		rdmasim_cursor_buffer(cursor, rdmasim_inline_data(send), wqe->length);
		return;
	}
	rdmasim_cursor_list(cursor, &qp->scope, send->sge, send->num_sge, access);
	if (unlikely(send->flags & RDMASIM_SEND_HEADER))
		rdmasim_cursor_prepend(cursor, rdmasim_header_data(send), send->inline_length);
}

static inline u64 rdmasim_send_length(const struct rdmasim_send *send)
{
	u64 length = send->flags & RDMASIM_SEND_HEADER ? send->inline_length : 0;
	u32 i;

	if (send->flags & IB_SEND_INLINE)
		return send->inline_length;
	for (i = 0; i < send->num_sge; i++)
		length += send->sge[i].length;
	return length;
}

/* These send nothing. */
static inline bool rdmasim_opcode_is_local(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_REG_MR || opcode == IB_WR_BIND_MW ||
	       opcode == IB_WR_LOCAL_INV || opcode == RDMASIM_WR_NOP ||
	       opcode == RDMASIM_WR_CONFIGURE;
}

static inline bool rdmasim_opcode_is_atomic(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
	       opcode == IB_WR_ATOMIC_FETCH_AND_ADD ||
	       opcode == IB_WR_MASKED_ATOMIC_CMP_AND_SWP ||
	       opcode == IB_WR_MASKED_ATOMIC_FETCH_AND_ADD;
}

/* Reads and atomic operations bring data back. */
static inline bool rdmasim_opcode_fetches(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_RDMA_READ || opcode == IB_WR_RDMA_READ_WITH_INV ||
	       rdmasim_opcode_is_atomic(opcode);
}

/* The request's own buffers, with the access that its opcode needs. */
static inline void rdmasim_wqe_buffers(struct rdmasim_qp *qp, struct rdmasim_wqe *wqe,
				       struct rdmasim_cursor *cursor)
{
	rdmasim_wqe_cursor(qp, wqe, cursor, rdmasim_opcode_fetches(wqe->send.opcode) ?
			   RDMASIM_ACCESS_SCATTER : RDMASIM_ACCESS_GATHER);
}

/* Says why @wqe is going to fail, where the engine could not tell from its status. */
#define rdmasim_wqe_report(qp, wqe, ...) do {						\
	(wqe)->explained = true;							\
	rdmasim_qp_report(qp, rdmasim_request_name((wqe)->send.opcode), __VA_ARGS__);	\
} while (0)

/* failures.c. Each says why a request has failed. */
void rdmasim_report_send(struct rdmasim_qp *qp, struct rdmasim_wqe *wqe,
			 enum ib_wc_status status);
/* @buffers were refused. @was_posted says that they were valid at the time. */
void rdmasim_report_keys(struct rdmasim_qp *qp, const char *request,
			 const struct rdmasim_cursor *buffers, bool was_posted);

enum ib_wc_status rdmasim_sq_run_local(struct rdmasim_qp *qp,
				       struct rdmasim_wqe *wqe);

/* Flushing stops after this many requests, and returns true if there are more. */
#define RDMASIM_FLUSH_BUDGET	256

int rdmasim_sq_init(struct rdmasim_qp *qp);
void rdmasim_sq_destroy(struct rdmasim_qp *qp);
void rdmasim_sq_discard(struct rdmasim_qp *qp);
bool rdmasim_sq_flush(struct rdmasim_qp *qp);

/*
 * The receive queue, under rq.lock. @srq is the SRQ that serves the message:
 * the QP's own, the one that an XRC request names, or NULL.
 *
 * Makes sure that rq.recv holds a request; false if none is posted. One that
 * a broken-off message left behind is used again.
 */
bool rdmasim_rq_take(struct rdmasim_qp *qp, struct rdmasim_srq *srq);

/* Whether a request is held, and came from @srq. */
bool rdmasim_rq_holds(const struct rdmasim_qp *qp, const struct rdmasim_srq *srq);

/*
 * Copies @length bytes to @offset in the held request. Returns its status:
 * IB_WC_LOC_LEN_ERR, IB_WC_LOC_PROT_ERR, or IB_WC_GENERAL_ERR if the fault is
 * in @from, and so the sender's. IB_WC_RNR_RETRY_EXC_ERR is no failure, but
 * says that a page is missing as yet. @last says that they end the message.
 */
enum ib_wc_status rdmasim_rq_place(struct rdmasim_qp *qp,
				   struct rdmasim_srq *srq, u32 offset,
				   struct rdmasim_cursor *from, u32 length, bool last);

/*
 * Completes the held request. The caller zeroes @done, and fills in solicited
 * and what the message decides of wc: status, opcode, byte_len and so on.
 */
void rdmasim_rq_complete(struct rdmasim_qp *qp, struct rdmasim_srq *srq,
			 struct rdmasim_completion *done);

int rdmasim_rq_init(struct rdmasim_qp *qp);
void rdmasim_rq_destroy(struct rdmasim_qp *qp);
bool rdmasim_rq_flush(struct rdmasim_qp *qp);
/* What takes the place of flushing on a QP that uses an SRQ. */
void rdmasim_rq_leave_srq(struct rdmasim_qp *qp);

#endif

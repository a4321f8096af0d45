// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sending requests.
 *
 * On the local link a response arrives within the call that sends its request.
 * So the requester's state is moved on before each call and read again after
 * it, and a response only takes note: requests are completed here.
 */
#include "../port/av.h"
#include "dc.h"

/* In a request's Q_Key, this bit stands for the QP's own. */
#define QKEY_FROM_QP	BIT(31)

#define TRANSPORT_OPCODES	(GENMASK_ULL(IB_WR_ATOMIC_FETCH_AND_ADD, IB_WR_RDMA_WRITE) | \
				 RDMASIM_OP(SEND_WITH_INV) | RDMASIM_MASKED_ATOMICS)

/* How each request travels. The flags are those of its last packet. */
static const struct {
	u8 operation;
	u8 flags;
} packet_kinds[] = {
	[IB_WR_SEND] = { RDMASIM_SEND, RDMASIM_SOLICITED },
	[IB_WR_SEND_WITH_IMM] = { RDMASIM_SEND, RDMASIM_SOLICITED | RDMASIM_IMMEDIATE },
	[IB_WR_SEND_WITH_INV] = { RDMASIM_SEND, RDMASIM_SOLICITED | RDMASIM_INVALIDATE },
	[IB_WR_RDMA_WRITE] = { RDMASIM_WRITE },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { RDMASIM_WRITE, RDMASIM_SOLICITED | RDMASIM_IMMEDIATE },
	[IB_WR_RDMA_READ] = { RDMASIM_READ },
	[IB_WR_ATOMIC_CMP_AND_SWP] = { RDMASIM_COMPARE_SWAP },
	[IB_WR_ATOMIC_FETCH_AND_ADD] = { RDMASIM_FETCH_ADD },
	[IB_WR_MASKED_ATOMIC_CMP_AND_SWP] = { RDMASIM_COMPARE_SWAP },
	[IB_WR_MASKED_ATOMIC_FETCH_AND_ADD] = { RDMASIM_FETCH_ADD },
};

static u8 kind_index(const struct rdmasim_send *send)
{
	return array_index_nospec((u32)send->opcode, ARRAY_SIZE(packet_kinds));
}

static __always_inline u8 last_flags(const struct rdmasim_send *send)
{
	u8 flags = RDMASIM_LAST | packet_kinds[kind_index(send)].flags;

	return send->flags & IB_SEND_SOLICITED ? flags : flags & ~RDMASIM_SOLICITED;
}

static __always_inline u32 chunk_packets(const struct rdmasim_transport_qp *tq)
{
	return RDMASIM_CHUNK >> tq->attr.mtu_shift;
}

/* Gives the next request its PSNs. One that has failed or sends nothing gets none. */
static __always_inline struct rdmasim_wqe *fetch_request(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_requester *req = &tq->req;
	struct rdmasim_wqe *wqe;

	/* What was posted before RTS waits for a doorbell, as it does on a card. */
	if (unlikely(!READ_ONCE(tq->qp.sq.rung)))
		return NULL;
	wqe = rdmasim_next_request(&tq->qp);
	if (!wqe)
		return NULL;

	wqe->psn = req->unassigned_psn;
	if (likely(!wqe->send.status && !rdmasim_opcode_is_local(wqe->send.opcode))) {
		if (likely(BIT_ULL(wqe->send.opcode) & TRANSPORT_OPCODES))
			wqe->num_psns = rdmasim_packets(wqe->length, tq->attr.mtu_shift);
		else
			wqe->send.status = IB_WC_LOC_QP_OP_ERR;
	}
	req->unassigned_psn += wqe->num_psns;
	req->sending = wqe;
	return wqe;
}

/* A retry passes over the local operations that it has already done. */
static void go_to_next_request(struct rdmasim_transport_qp *tq, struct rdmasim_wqe *wqe)
{
	tq->req.sending = NULL;
	list_for_each_entry_continue(wqe, &tq->qp.sq.active, link) {
		if (!wqe->done) {
			tq->req.sending = wqe;
			return;
		}
	}
}

/* The payload from @offset on could not be read: a page is missing, or a region has gone. */
static noinline void wait_or_fail(struct rdmasim_transport_qp *tq, struct rdmasim_wqe *wqe,
				  u32 offset)
{
	struct rdmasim_cursor source;

	rdmasim_wqe_cursor(&tq->qp, wqe, &source, RDMASIM_ACCESS_GATHER);
	rdmasim_cursor_skip(&source, offset);
	tq->req.sending = wqe;
	if (rdmasim_cursor_awaits(&source, wqe->length - offset, tq->qp.asker))
		rdmasim_wait_for_page(tq);
	else
		wqe->send.status = IB_WC_LOC_PROT_ERR;
}

/*
 * Sends the next @packets of a send or a write, or asks for as many of a read.
 * Returns what that costs of the run's budget.
 */
static __always_inline u32 send_packets(struct rdmasim_transport_qp *tq, struct rdmasim_wqe *wqe,
					u32 packets)
{
	const struct rdmasim_send *send = &wqe->send;
	struct rdmasim_requester *req = &tq->req;
	u32 psn = req->next_psn;
	u32 offset = (psn - wqe->psn) << tq->attr.mtu_shift;
	u32 length = min(wqe->length - offset, packets << tq->attr.mtu_shift);
	bool last = psn + packets == wqe->psn + wqe->num_psns;
	struct rdmasim_segment segment = {
		.operation = packet_kinds[kind_index(send)].operation,
		.flags = rdmasim_is_reliable(tq) ? RDMASIM_ACK_REQUEST : 0,
		.psn = psn,
		.srqn = send->xrc_srqn,
		.imm_data = send->imm_data,
		.rkey = send->rdma.rkey,
		.addr = send->rdma.addr,
	};
	struct rdmasim_atomic_masks masks;
	u32 unsent_psn = req->unsent_psn;

	if (unlikely(rdmasim_psn_before(psn, unsent_psn)))
		segment.flags |= RDMASIM_REPEATED;
	if (segment.operation <= RDMASIM_WRITE) {
		segment.flags |= (offset ? 0 : RDMASIM_FIRST) | (last ? last_flags(send) : 0);
		segment.length = length;
		segment.dma_length = wqe->length;
		if (psn == req->unacked_psn && !(last && rdmasim_wqe_is_signalled(&tq->qp, wqe)))
			segment.receipt = RDMASIM_RECEIPT_WILL_DO;
		rdmasim_wqe_cursor(&tq->qp, wqe, &segment.payload, RDMASIM_ACCESS_GATHER);
		if (offset)
			rdmasim_cursor_skip(&segment.payload, offset);
	} else {
		segment.flags |= RDMASIM_ONLY;
		segment.addr += offset;
		segment.dma_length = length;
		segment.compare = segment.operation == RDMASIM_COMPARE_SWAP ?
				  send->rdma.compare : 0;
		segment.swap_add = send->rdma.swap_add;
	}
	if (unlikely(BIT_ULL(send->opcode) & RDMASIM_MASKED_ATOMICS)) {
		masks.swap_add = cpu_to_be64(send->rdma.swap_add_mask);
		masks.compare = cpu_to_be64(send->rdma.compare_mask);
		segment.length = sizeof(masks);
		rdmasim_cursor_buffer(&segment.payload, &masks, sizeof(masks));
	}

	req->next_psn += packets;
	if (rdmasim_psn_before(req->unsent_psn, req->next_psn))
		req->unsent_psn = req->next_psn;
	if (last) {
		if (unlikely(wqe->has_crc))
			rdmasim_misuse_at_send(&tq->qp, wqe);
		if (rdmasim_is_reliable(tq))
			rdmasim_late_expect_response(&tq->qp, wqe);
		go_to_next_request(tq, wqe);
	}

	if (unlikely(rdmasim_transmit_to_peer(tq, &segment))) {
		req->next_psn = psn;
		req->unsent_psn = unsent_psn;
		wait_or_fail(tq, wqe, offset);
	} else if (segment.receipt == RDMASIM_RECEIPT_GIVEN) {
		rdmasim_acked_up_to(tq, psn + packets);
	}
	return max_t(u32, length, RDMASIM_STEP_COST);
}

static u32 run_local(struct rdmasim_transport_qp *tq, struct rdmasim_wqe *wqe)
{
	wqe->send.status = rdmasim_sq_run_local(&tq->qp, wqe);
	if (!wqe->send.status) {
		wqe->done = true;
		go_to_next_request(tq, wqe);
	}
	return RDMASIM_STEP_COST;
}

/* What counts against max_rd_atomic: atomic operations, and each chunk of a read. */
static u32 outstanding_reads(struct rdmasim_transport_qp *tq)
{
	const struct rdmasim_requester *req = &tq->req;
	u32 chunk = chunk_packets(tq);
	struct rdmasim_wqe *wqe;
	u32 count = 0;

	list_for_each_entry(wqe, &tq->qp.sq.active, link) {
		s32 from = max_t(s32, req->unacked_psn - wqe->psn, 0);
		s32 to = min_t(s32, req->next_psn - wqe->psn, wqe->num_psns);

		if (from < to && rdmasim_opcode_fetches(wqe->send.opcode))
			count += (to - 1) / chunk - from / chunk + 1;
	}
	return count;
}

/* Whether @wqe has to let earlier requests finish first. */
static bool must_wait(struct rdmasim_transport_qp *tq, const struct rdmasim_wqe *wqe)
{
	const struct rdmasim_send *send = &wqe->send;

	/* An earlier request may have to be sent again, and needs its key for that. */
	if (send->opcode == IB_WR_LOCAL_INV || send->opcode == RDMASIM_WR_CONFIGURE)
		return true;
	if (send->flags & IB_SEND_FENCE && tq->req.next_psn == wqe->psn)
		return outstanding_reads(tq);
	return rdmasim_opcode_fetches(send->opcode) &&
	       outstanding_reads(tq) >= (tq->attr.max_rd_atomic ?: 1);
}

/*
 * A read is asked for in chunks, which are always cut at the same places. A retry
 * asks for all the rest of its chunk, whatever the window: a responder serves a
 * duplicate only within the request that it took, and rxe only from where the
 * last duplicate began.
 */
static u32 rest_of_chunk(const struct rdmasim_transport_qp *tq, u32 done)
{
	return chunk_packets(tq) - done % chunk_packets(tq);
}

/* Sends one segment if the window and the timers allow. Returns its cost, or else 0. */
static __always_inline u32 step_reliable(struct rdmasim_transport_qp *tq)
{
	enum ib_qp_state state = rdmasim_qp_state(&tq->qp);
	struct rdmasim_requester *req = &tq->req;
	u32 in_flight = req->next_psn - req->unacked_psn;
	struct rdmasim_wqe *wqe = req->sending;
	u32 done, packets;

	if (unlikely(state == IB_QPS_ERR || req->rnr_deadline || in_flight >= req->window))
		return 0;
	if (!wqe && state == IB_QPS_RTS)
		wqe = fetch_request(tq);
	if (!wqe)
		return 0;

	/* A failed request stops the queue, and completes once those before it have. */
	if (unlikely(wqe->send.status))
		return wqe == rdmasim_sq_oldest(&tq->qp) ? RDMASIM_STEP_COST : 0;
	if (in_flight && must_wait(tq, wqe))
		return 0;
	if (unlikely(!wqe->num_psns))
		return run_local(tq, wqe);
	if (unlikely(tq->service == RDMASIM_DC) && !rdmasim_dc_reaches(tq, wqe))
		return rdmasim_dc_connect(tq, wqe);

	done = req->next_psn - wqe->psn;
	if (rdmasim_opcode_fetches(wqe->send.opcode))
		packets = rest_of_chunk(tq, done);
	else
		packets = min(chunk_packets(tq), req->window - in_flight);
	return send_packets(tq, wqe, min(packets, wqe->num_psns - done));
}

static __always_inline void complete_finished(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_requester *req = &tq->req;
	struct rdmasim_wqe *wqe;

	while ((wqe = rdmasim_sq_oldest(&tq->qp))) {
		if (unlikely(wqe->send.status)) {
			req->halted = true;
			rdmasim_qp_fail(&tq->qp);
			rdmasim_sq_complete(&tq->qp, wqe->send.status);
			return;
		}
		if (!rdmasim_wqe_finished(req, wqe))
			return;
		rdmasim_sq_complete(&tq->qp, IB_WC_SUCCESS);
	}
}

bool rdmasim_run_reliable(struct rdmasim_transport_qp *tq)
{
	bool holding = rdmasim_late_holds_responses(&tq->qp);
	struct rdmasim_requester *req = &tq->req;
	int budget = RDMASIM_RUN_BUDGET;
	u32 cost;

	if (unlikely(!list_empty(&req->backlog)) && !holding)
		rdmasim_take_backlog(tq);
	if (unlikely(req->halted))
		return false;
	if ((req->ack_deadline || req->rnr_deadline) && !holding)
		rdmasim_check_timers(tq);

	complete_finished(tq);
	while (budget > 0 && (cost = step_reliable(tq))) {
		budget -= cost;
		complete_finished(tq);
	}

	if (unlikely(rdmasim_qp_state(&tq->qp) == IB_QPS_ERR)) {
		req->halted = true;
		req->sending = NULL;
		return false;
	}
	if (unlikely(tq->qp.sq.responses_due))
		rdmasim_qp_wake_at(&tq->qp, tq->qp.sq.responses_due);
	else if (req->next_psn != req->unacked_psn || req->rnr_deadline || req->connecting)
		rdmasim_set_timers(tq);
	return budget <= 0;
}

static noinline void send_datagram(struct rdmasim_transport_qp *tq, struct rdmasim_wqe *wqe)
{
	const struct rdmasim_path *path = rdmasim_path(tq);
	const struct rdmasim_send *send = &wqe->send;
	struct rdmasim_port *port = path->port;
	u16 pkey_index = tq->qp.type == IB_QPT_GSI ? send->ud.pkey_index : path->pkey_index;
	u32 mtu = ib_mtu_enum_to_int(READ_ONCE(port->mtu));
	struct rdmasim_segment segment = {
		.operation = RDMASIM_SEND,
		.flags = RDMASIM_FIRST | last_flags(send),
		.mtu_shift = RDMASIM_ONE_PACKET,
		.dest_qpn = send->ud.qpn & RDMASIM_QPN_MASK,
		.psn = tq->req.next_psn++,
		.length = wqe->length,
		.qkey = send->ud.qkey & QKEY_FROM_QP ? tq->attr.qkey : send->ud.qkey,
		.imm_data = send->imm_data,
	};

	if (wqe->length > mtu) {
		rdmasim_wqe_report(&tq->qp, wqe,
				   "a datagram of %u bytes is longer than the port's MTU, of %u",
				   wqe->length, mtu);
		wqe->send.status = IB_WC_LOC_LEN_ERR;
		return;
	}
	if (pkey_index >= port->num_pkeys || !rdmasim_av_is_valid(port, &send->ud.av)) {
		rdmasim_wqe_report(&tq->qp, wqe,
				   "its address handle or P_Key index is not valid on port %u",
				   port->num);
		wqe->send.status = IB_WC_LOC_QP_OP_ERR;
		return;
	}
	if (unlikely(wqe->has_crc))
		rdmasim_misuse_at_send(&tq->qp, wqe);

	segment.pkey = rdmasim_pkey(port, pkey_index);
	if (tq->qp.create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK)
		segment.flags |= RDMASIM_NO_LOOPBACK;
	rdmasim_wqe_cursor(&tq->qp, wqe, &segment.payload, RDMASIM_ACCESS_GATHER);
	if (rdmasim_transmit(tq, port, &send->ud.av, &segment))
		wait_or_fail(tq, wqe, 0);
}

static u32 step_unreliable(struct rdmasim_transport_qp *tq, struct rdmasim_wqe *wqe)
{
	u32 left = wqe->psn + wqe->num_psns - tq->req.next_psn;

	if (wqe->send.status)
		return RDMASIM_STEP_COST;
	if (!wqe->num_psns)
		return run_local(tq, wqe);
	if (tq->service == RDMASIM_UD) {
		tq->req.sending = NULL;
		send_datagram(tq, wqe);
		return RDMASIM_STEP_COST;
	}
	return send_packets(tq, wqe, min(left, chunk_packets(tq)));
}

/* Nothing is sent twice, so one request is under way at a time. */
bool rdmasim_run_unreliable(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_requester *req = &tq->req;
	struct rdmasim_qp *qp = &tq->qp;
	int budget = RDMASIM_RUN_BUDGET;

	while (budget > 0) {
		enum ib_qp_state state = rdmasim_qp_state(qp);
		struct rdmasim_wqe *wqe = req->sending;

		if (unlikely(state == IB_QPS_SQE || state == IB_QPS_ERR)) {
			req->sending = NULL;
			return state == IB_QPS_SQE && rdmasim_sq_flush(qp);
		}
		if (!wqe && state == IB_QPS_RTS) {
			req->unassigned_psn = req->next_psn;
			wqe = fetch_request(tq);
		}
		if (!wqe)
			return false;

		budget -= step_unreliable(tq, wqe);
		if (unlikely(req->rnr_deadline)) {
			rdmasim_set_timers(tq);
			req->rnr_deadline = 0;
			return false;
		}
		req->page_waits = 0;
		if (unlikely(wqe->send.status)) {
			req->sending = NULL;
			rdmasim_qp_move(qp, state, IB_QPS_SQE);
		}
		if (!req->sending)
			rdmasim_sq_complete(qp, wqe->send.status);
	}
	return true;
}

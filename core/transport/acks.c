// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a reliable requester makes of responses, and of their absence: ACKs, NAKs,
 * read responses, the transport timer and the RNR timer.
 *
 * Recovery is go-back-N: a retry sends everything again from the oldest
 * unacknowledged PSN. Nothing here sends or completes. It moves the PSNs and sets
 * a request's status, and requester.c acts on those.
 */
#include <linux/inet.h>
#include <linux/slab.h>

#include "transport.h"

/* Enough to keep a wire busy, and little enough for the peer's socket to hold. */
#define WINDOW_BYTES		SZ_256K
#define WINDOW_PACKETS		256

/* More than a window and the reads that overshoot it can be answered with. */
#define MAX_BACKLOG_PACKETS	(4 * WINDOW_PACKETS)

/* The peer is software too, and may have to wait for a processor. */
#define MIN_TIMEOUT_CODE	12
#define TIMEOUT_UNIT_NS		4096ULL
/*
 * So a short time-out grows with each retry: to at most four times its value,
 * as the specification allows, and no further than this, which is 268 ms.
 */
#define MAX_BACKOFF_SHIFT	2
#define AMPLE_TIMEOUT_CODE	16

#define PAGE_WAIT_US		100
#define RNR_UNIT_US		10
#define RNR_RETRY_FOREVER	7

static __always_inline u32 full_window(const struct rdmasim_transport_qp *tq)
{
	return min(WINDOW_BYTES >> tq->attr.mtu_shift, WINDOW_PACKETS);
}

void rdmasim_requester_start(struct rdmasim_transport_qp *tq, u32 psn)
{
	struct rdmasim_requester *req = &tq->req;

	memset(req, 0, offsetof(struct rdmasim_requester, backlog_lock));
	req->unacked_psn = psn;
	req->next_psn = psn;
	req->unsent_psn = psn;
	req->unassigned_psn = psn;
	req->window = full_window(tq);
}

static struct rdmasim_wqe *first_unfinished(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_wqe *wqe;

	list_for_each_entry(wqe, &tq->qp.sq.active, link)
		if (!rdmasim_wqe_finished(&tq->req, wqe))
			return wqe;
	return NULL;
}

static void go_back(struct rdmasim_transport_qp *tq)
{
	tq->req.next_psn = tq->req.unacked_psn;
	tq->req.sending = first_unfinished(tq);
	tq->req.ack_deadline = 0;
	tq->req.connect_sent = false;
}

/* Fails the request that the oldest unacknowledged packet belongs to, and returns it. */
static struct rdmasim_wqe *fail_oldest(struct rdmasim_transport_qp *tq, enum ib_wc_status status)
{
	struct rdmasim_wqe *wqe;

	go_back(tq);
	wqe = tq->req.sending;
	if (!wqe || wqe->send.status)
		return NULL;
	wqe->send.status = status;
	return wqe;
}

static void give_up(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_wqe *wqe = fail_oldest(tq, IB_WC_RETRY_EXC_ERR);
	const struct rdmasim_av *av = &rdmasim_path(tq)->av;
	char peer[INET6_ADDRSTRLEN];

	rdmasim_qp_count(tq, RDMASIM_RETRIES_EXCEEDED);
	if (!wqe)
		return;
	if (tq->qp.dev->link->kind == RDMASIM_LINK_IB)
		snprintf(peer, sizeof(peer), "LID %u", av->dlid);
	else
		snprintf(peer, sizeof(peer), "%pI6c", &av->dgid);
	rdmasim_wqe_report(&tq->qp, wqe,
			   "no retries are left: QP 0x%x at %s did not acknowledge PSN 0x%lx in %u tries",
			   tq->attr.dest_qpn, peer, tq->req.unacked_psn & RDMASIM_PSN_MASK,
			   tq->attr.retry_cnt + 1);
}

/* When the retry count has run out, an armed alternate path gets one of its own. */
static void retry(struct rdmasim_transport_qp *tq, u32 window)
{
	struct rdmasim_requester *req = &tq->req;

	if (req->retries < tq->attr.retry_cnt) {
		req->retries++;
	} else if (rdmasim_migrate(tq)) {
		req->retries = 0;
	} else {
		give_up(tq);
		return;
	}
	rdmasim_qp_count(tq, RDMASIM_RETRIES);
	req->window = window;
	req->retrying = true;
	go_back(tq);
}

/*
 * Each response that was in flight behind a lost packet shows the same sequence
 * error, so only the first of them costs a retry.
 */
static void retry_after_sequence_error(struct rdmasim_transport_qp *tq)
{
	if (!tq->req.retrying && !tq->req.rnr_deadline)
		retry(tq, DIV_ROUND_UP(tq->req.window, 2));
}

static __always_inline void note_progress(struct rdmasim_requester *req)
{
	req->ack_deadline = 0;
	req->rnr_deadline = 0;
	req->retries = 0;
	req->rnr_retries = 0;
	req->page_waits = 0;
	req->retrying = false;
}

void rdmasim_acked_up_to(struct rdmasim_transport_qp *tq, u32 psn)
{
	struct rdmasim_requester *req = &tq->req;

	if (!rdmasim_psn_before(req->unacked_psn, psn))
		return;

	req->window = min(req->window + (psn - req->unacked_psn), full_window(tq));
	req->unacked_psn = psn;
	note_progress(req);
	/* A late response to an earlier try may cover packets that this one has yet to send. */
	if (unlikely(rdmasim_psn_before(req->next_psn, psn)))
		go_back(tq);
}

/*
 * Any response acknowledges the sends and writes before @psn. A read or an atomic
 * operation needs a response of its own, so if one of those comes before @psn, its
 * response was lost. That is an implied NAK, and this returns false.
 */
static bool acknowledge_implicitly(struct rdmasim_transport_qp *tq, u32 psn)
{
	struct rdmasim_wqe *wqe;

	if (psn == tq->req.unacked_psn)
		return true;

	list_for_each_entry(wqe, &tq->qp.sq.active, link) {
		if (!rdmasim_psn_before(wqe->psn, psn))
			break;
		if (unlikely(rdmasim_opcode_fetches(wqe->send.opcode)) &&
		    !rdmasim_wqe_finished(&tq->req, wqe)) {
			rdmasim_acked_up_to(tq, wqe->psn);
			rdmasim_qp_note(tq, RDMASIM_IMPLIED_NAKS, "a response was lost");
			retry_after_sequence_error(tq);
			return false;
		}
	}
	rdmasim_acked_up_to(tq, psn);
	return true;
}

/* Codes 1 to 31 stand for 1, 2, 3, 4, 6, 8, 12 units and so on, and 0 for the longest. */
static u32 rnr_delay_us(u8 code)
{
	if (code == 1)
		return RNR_UNIT_US;
	code = code ?: AETH_VALUE + 1;
	return RNR_UNIT_US * (2 + code % 2) << (code / 2 - 1);
}

/* Sends everything again after a wait that uses up no retry. */
static void start_rnr_timer(struct rdmasim_transport_qp *tq, u32 delay_us)
{
	struct rdmasim_requester *req = &tq->req;

	if (req->rnr_retries < U8_MAX)
		req->rnr_retries++;
	req->page_waits = 0;
	/* One packet is enough to learn whether the wait is over. */
	req->window = 1;
	req->retries = 0;
	req->retrying = false;
	req->rnr_deadline = ktime_add_us(ktime_get(), delay_us);
	go_back(tq);
}

void rdmasim_wait_for_page(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_requester *req = &tq->req;

	rdmasim_explain(&tq->qp, "a page is missing");
	if (req->page_waits < U8_MAX)
		req->page_waits++;
	req->rnr_deadline = ktime_add_us(ktime_get(), PAGE_WAIT_US);
	if (!rdmasim_is_reliable(tq))
		return;

	/* The responses that are still on their way will look like a gap, and are none. */
	req->retrying = true;
	req->retries = 0;
	go_back(tq);
}

static void take_rnr_nak(struct rdmasim_transport_qp *tq, u8 code)
{
	struct rdmasim_requester *req = &tq->req;

	rdmasim_qp_count(tq, RDMASIM_RX_RNR_NAKS);
	/* While the RNR timer runs, this can only be a duplicate. */
	if (req->rnr_deadline)
		return;
	if (tq->attr.rnr_retry != RNR_RETRY_FOREVER && req->rnr_retries >= tq->attr.rnr_retry) {
		struct rdmasim_wqe *wqe = fail_oldest(tq, IB_WC_RNR_RETRY_EXC_ERR);

		rdmasim_qp_count(tq, RDMASIM_RNR_RETRIES_EXCEEDED);
		if (wqe)
			rdmasim_wqe_report(&tq->qp, wqe,
					   "no RNR retries are left: QP 0x%x had no receive in %u tries",
					   tq->attr.dest_qpn, tq->attr.rnr_retry + 1);
		return;
	}
	start_rnr_timer(tq, rnr_delay_us(code));
}

static enum ib_wc_status status_of_nak(u8 syndrome)
{
	switch (syndrome) {
	case IB_NAK_INVALID_REQUEST:
		return IB_WC_REM_INV_REQ_ERR;
	case IB_NAK_REMOTE_ACCESS_ERROR:
		return IB_WC_REM_ACCESS_ERR;
	case IB_NAK_REMOTE_OPERATIONAL_ERROR:
		return IB_WC_REM_OP_ERR;
	default:
		return IB_WC_BAD_RESP_ERR;
	}
}

static noinline void take_nak(struct rdmasim_transport_qp *tq, u32 psn, u8 syndrome)
{
	if (!acknowledge_implicitly(tq, psn))
		return;

	if ((syndrome & AETH_KIND) == IB_RNR_NAK) {
		take_rnr_nak(tq, syndrome & AETH_VALUE);
	} else if (syndrome == IB_NAK_PSN_ERROR) {
		rdmasim_qp_count(tq, RDMASIM_RX_SEQUENCE_NAKS);
		retry_after_sequence_error(tq);
	} else {
		rdmasim_qp_count(tq, RDMASIM_RX_ERROR_NAKS);
		fail_oldest(tq, status_of_nak(syndrome));
	}
}

static bool fits_request(const struct rdmasim_transport_qp *tq, const struct rdmasim_wqe *wqe,
			 const struct rdmasim_segment *segment, u32 offset)
{
	u32 room = rdmasim_segment_packets(segment) << tq->attr.mtu_shift;

	if (segment->operation == RDMASIM_ATOMIC_ACK)
		return rdmasim_opcode_is_atomic(wqe->send.opcode);
	return wqe->send.opcode == IB_WR_RDMA_READ && rdmasim_fits_mtu(tq, segment) &&
	       segment->length == min(wqe->length - offset, room);
}

/* Places a read response or an atomic one, which starts at the oldest unacknowledged PSN. */
static noinline int take_data(struct rdmasim_transport_qp *tq, struct rdmasim_segment *segment)
{
	struct rdmasim_wqe *wqe = first_unfinished(tq);
	u32 psn = tq->req.unacked_psn;
	struct rdmasim_cursor start, to;
	u32 offset;
	int err;

	if (!wqe || wqe->send.status)
		return 0;
	offset = (psn - wqe->psn) << tq->attr.mtu_shift;
	if (!fits_request(tq, wqe, segment, offset)) {
		rdmasim_wqe_report(&tq->qp, wqe,
				   "the response does not fit, as when the MTUs differ: a packet has %u bytes, and this QP's path MTU is %u",
				   rdmasim_packet_bytes(segment), 1U << tq->attr.mtu_shift);
		fail_oldest(tq, IB_WC_BAD_RESP_ERR);
		return 0;
	}

	rdmasim_wqe_cursor(&tq->qp, wqe, &to, RDMASIM_ACCESS_SCATTER);
	rdmasim_cursor_skip(&to, offset);
	start = to;
	if (segment->operation == RDMASIM_ATOMIC_ACK)
		err = rdmasim_scatter(&to, &segment->original, sizeof(segment->original));
	else
		err = rdmasim_land(&tq->qp, "READ", &to, &segment->payload, segment->length,
				   offset + segment->length == wqe->length);

	if (!err)
		rdmasim_acked_up_to(tq, psn + rdmasim_segment_packets(segment));
	else if (err == -EACCES &&
		 rdmasim_cursor_awaits(&start, wqe->length - offset, tq->qp.asker))
		rdmasim_wait_for_page(tq);
	else if (err == -EACCES)
		fail_oldest(tq, IB_WC_LOC_PROT_ERR);
	return err == -EFAULT ? err : 0;
}

/* A target that has no room is waited for, whatever rnr_retry says. */
static void take_answer_to_connect(struct rdmasim_transport_qp *tq,
				   const struct rdmasim_segment *answer)
{
	struct rdmasim_requester *req = &tq->req;
	struct rdmasim_wqe *wqe;

	if ((answer->syndrome & AETH_KIND) == IB_RNR_NAK) {
		if (!req->rnr_deadline)
			start_rnr_timer(tq, rnr_delay_us(answer->syndrome & AETH_VALUE));
	} else if (answer->dc.token) {
		tq->dc.token = answer->dc.token;
		req->connecting = false;
		note_progress(req);
	} else {
		rdmasim_qp_count(tq, RDMASIM_RX_ERROR_NAKS);
		wqe = fail_oldest(tq, status_of_nak(answer->syndrome));
		if (wqe)
			rdmasim_wqe_report(&tq->qp, wqe, "DC target 0x%x refused its access key",
					   tq->attr.dest_qpn);
	}
}

/* Returns whether @segment is a response to the requests of this connection. */
static noinline bool sort_dc_response(struct rdmasim_transport_qp *tq,
				      const struct rdmasim_segment *segment)
{
	if (segment->dc.session != tq->dc.session)
		return false;
	if (!tq->req.connecting)
		return segment->dc.token && segment->dc.token == tq->dc.token;
	if (segment->operation == RDMASIM_ACK && !tq->req.halted)
		take_answer_to_connect(tq, segment);
	return false;
}

static __always_inline int take_response(struct rdmasim_transport_qp *tq,
					 struct rdmasim_segment *segment)
{
	struct rdmasim_requester *req = &tq->req;
	s32 offset = rdmasim_psn_offset(segment->psn, req->unacked_psn);
	s32 end = offset + rdmasim_segment_packets(segment);
	u32 psn = req->unacked_psn + offset;

	if (unlikely(tq->service == RDMASIM_DC) && !sort_dc_response(tq, segment))
		return 0;
	/* A duplicate response, or a ghost: one to a packet that was never sent. */
	if (unlikely(req->halted || end <= 0 || end > req->unsent_psn - req->unacked_psn))
		return 0;

	if (segment->operation == RDMASIM_ACK) {
		if (likely((segment->syndrome & AETH_KIND) == AETH_ACK))
			acknowledge_implicitly(tq, psn + 1);
		else
			take_nak(tq, psn, segment->syndrome);
		return 0;
	}

	if (offset < 0)
		rdmasim_segment_skip(segment, -offset);
	else if (!acknowledge_implicitly(tq, psn))
		return 0;
	return take_data(tq, segment);
}

static void claim_backlog(struct rdmasim_requester *req, struct list_head *backlog)
{
	spin_lock(&req->backlog_lock);
	list_splice_init(&req->backlog, backlog);
	req->backlog_packets = 0;
	spin_unlock(&req->backlog_lock);
}

void rdmasim_take_backlog(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_stored_segment *stored, *next;
	LIST_HEAD(backlog);

	claim_backlog(&tq->req, &backlog);
	list_for_each_entry_safe(stored, next, &backlog, link) {
		take_response(tq, &stored->segment);
		kvfree(stored);
	}
}

void rdmasim_drop_backlog(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_stored_segment *stored, *next;
	LIST_HEAD(backlog);

	claim_backlog(&tq->req, &backlog);
	list_for_each_entry_safe(stored, next, &backlog, link)
		kvfree(stored);
}

/* Returns 0, -EFAULT if the payload could not be read, or -ENOMEM. */
static noinline int add_to_backlog(struct rdmasim_transport_qp *tq,
				   const struct rdmasim_segment *segment)
{
	struct rdmasim_stored_segment *stored = rdmasim_segment_store(segment, tq->qp.payer);
	struct rdmasim_requester *req = &tq->req;
	bool has_room;

	if (IS_ERR(stored))
		return PTR_ERR(stored);

	spin_lock(&req->backlog_lock);
	has_room = req->backlog_packets < MAX_BACKLOG_PACKETS;
	if (has_room) {
		req->backlog_packets += rdmasim_segment_packets(segment);
		list_add_tail(&stored->link, &req->backlog);
	}
	spin_unlock(&req->backlog_lock);

	if (has_room)
		return 0;
	kvfree(stored);
	return -ENOMEM;
}

static int leave_to_work_item(struct rdmasim_transport_qp *tq,
			      const struct rdmasim_segment *segment)
{
	int err = add_to_backlog(tq, segment);

	if (err == -EFAULT)
		return err;
	if (err)
		rdmasim_qp_note(tq, RDMASIM_DROP_NO_MEMORY, "no room for the response");
	else
		rdmasim_qp_kick(&tq->qp);
	return 0;
}

/* A response that cannot be held back is better early than lost. */
static int take_or_hold(struct rdmasim_transport_qp *tq, struct rdmasim_segment *segment)
{
	if (unlikely(tq->qp.sq.responses_due) && !add_to_backlog(tq, segment))
		return 0;
	if (unlikely(!list_empty(&tq->req.backlog)))
		rdmasim_take_backlog(tq);
	return take_response(tq, segment);
}

/*
 * On the local link the requester is further up this stack, and takes its response
 * at once. A responder holds an rq.lock, and so may not become the requester.
 */
int rdmasim_receive_response(struct rdmasim_transport_qp *tq,
			     struct rdmasim_segment *segment)
{
	struct rdmasim_qp *qp = &tq->qp;
	int err;

	if (READ_ONCE(qp->sq.owner) == current)
		return take_or_hold(tq, segment);
	if (segment->flags & RDMASIM_NESTED || !rdmasim_sq_try_enter(qp))
		return leave_to_work_item(tq, segment);

	err = take_or_hold(tq, segment);
	rdmasim_sq_run_and_leave(qp);
	return err;
}

void rdmasim_check_timers(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_requester *req = &tq->req;
	ktime_t now = ktime_get();

	if (req->rnr_deadline && !ktime_before(now, req->rnr_deadline) &&
	    !rdmasim_qp_awaits_turn(&tq->qp))
		req->rnr_deadline = 0;
	if (req->ack_deadline && !ktime_before(now, req->ack_deadline)) {
		rdmasim_qp_note(tq, RDMASIM_ACK_TIMEOUTS, "no acknowledgment came in time");
		retry(tq, 1);
	}
}

void rdmasim_set_timers(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_requester *req = &tq->req;
	u8 code = rdmasim_path(tq)->timeout;

	if (req->rnr_deadline) {
		if (req->page_waits)
			rdmasim_qp_poll(&tq->qp, RDMASIM_POLL_PEER, req->page_waits - 1,
					req->rnr_deadline);
		else if (tq->attr.rnr_retry == RNR_RETRY_FOREVER || req->connecting)
			rdmasim_qp_poll(&tq->qp, RDMASIM_POLL_PEER, req->rnr_retries - 1,
					req->rnr_deadline);
		else
			rdmasim_qp_wake_at(&tq->qp, req->rnr_deadline);
		return;
	}
	/* A time-out of 0 never ends. */
	if (!code)
		return;
	if (code < AMPLE_TIMEOUT_CODE)
		code = min(max_t(u8, code, MIN_TIMEOUT_CODE) +
			   min_t(u8, req->retries, MAX_BACKOFF_SHIFT), AMPLE_TIMEOUT_CODE);
	if (!req->ack_deadline)
		req->ack_deadline = ktime_add_ns(ktime_get(), TIMEOUT_UNIT_NS << code);
	rdmasim_qp_wake_at(&tq->qp, req->ack_deadline);
}

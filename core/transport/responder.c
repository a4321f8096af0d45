// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking requests in order, and answering them.
 */
#include "transport.h"

enum rdmasim_verdict rdmasim_deny(struct rdmasim_transport_qp *tq, enum rdmasim_operation operation,
				  const struct rdmasim_cursor *target)
{
	/* A duplicate may have outlived its key through nobody's fault. */
	if (!tq->resp.repeating)
		rdmasim_report_keys(&tq->qp, rdmasim_operation_name(operation), target, false);
	return RDMASIM_DENIED;
}

void rdmasim_refuse_request(struct rdmasim_transport_qp *tq, u32 psn,
			    enum rdmasim_verdict verdict)
{
	static const u8 syndromes[] = {
		[RDMASIM_INVALID] = IB_NAK_INVALID_REQUEST,
		[RDMASIM_UNSERVABLE] = IB_NAK_INVALID_REQUEST,
		[RDMASIM_DENIED] = IB_NAK_REMOTE_ACCESS_ERROR,
		[RDMASIM_TOO_LONG] = IB_NAK_INVALID_REQUEST,
		[RDMASIM_BAD_RECEIVE] = IB_NAK_REMOTE_OPERATIONAL_ERROR,
	};
	struct rdmasim_qp *qp = &tq->qp;

	if (verdict == RDMASIM_NO_RECEIVE) {
		tq->resp.nak_sent = true;
		rdmasim_qp_count(tq, RDMASIM_TX_RNR_NAKS);
		rdmasim_acknowledge(tq, psn, IB_RNR_NAK | tq->attr.min_rnr_timer);
		return;
	}
	if (verdict == RDMASIM_NO_PAGE) {
		tq->resp.nak_sent = true;
		rdmasim_acknowledge(tq, psn, rdmasim_paging_nak(tq, psn));
		return;
	}
	/* Error class J: the responder fails, and sends no NAK. */
	if (verdict == RDMASIM_BAD_INVALIDATE)
		return;

	/* Where a completion has told of the error, the QP has failed already. */
	if (rdmasim_qp_fail(qp))
		rdmasim_qp_event(qp, verdict == RDMASIM_INVALID ? IB_EVENT_QP_REQ_ERR :
								  IB_EVENT_QP_ACCESS_ERR);
	rdmasim_qp_count(tq, RDMASIM_TX_ERROR_NAKS);
	if (syndromes[verdict] == IB_NAK_INVALID_REQUEST)
		rdmasim_qp_count(tq, RDMASIM_TX_INVALID_NAKS);
	else if (syndromes[verdict] == IB_NAK_REMOTE_ACCESS_ERROR)
		rdmasim_qp_count(tq, RDMASIM_TX_ACCESS_NAKS);
	rdmasim_acknowledge(tq, psn, syndromes[verdict]);
}

static enum rdmasim_verdict may_fetch(struct rdmasim_transport_qp *tq,
				      const struct rdmasim_segment *request, u32 access)
{
	if (!(tq->attr.access & access))
		return rdmasim_reject(tq, request, RDMASIM_INVALID, "the QP's access flags lack %s",
				      rdmasim_right_name(access));
	if (!tq->attr.max_dest_rd_atomic)
		return rdmasim_reject(tq, request, RDMASIM_UNSERVABLE,
				      "the QP's max_dest_rd_atomic is 0");
	return RDMASIM_ACCEPTED;
}

static void take_whole_message(struct rdmasim_responder *resp, u32 packets)
{
	resp->expected_psn = (resp->expected_psn + packets) & RDMASIM_PSN_MASK;
	resp->msn++;
}

/* A duplicate is simply carried out again, as the specification has it. */
static noinline enum rdmasim_verdict serve_read(struct rdmasim_transport_qp *tq,
						const struct rdmasim_scope *scope,
						const struct rdmasim_segment *request, s32 offset)
{
	s32 packets = rdmasim_packets(request->dma_length, tq->attr.mtu_shift);
	enum rdmasim_verdict verdict = may_fetch(tq, request, IB_ACCESS_REMOTE_READ);
	struct rdmasim_answer answer = {
		.operation = RDMASIM_READ_RESPONSE,
		.psn = request->psn,
		.addr = request->addr,
		.left = request->dma_length,
		.rkey = request->rkey,
		.srqn = request->srqn,
	};
	enum rdmasim_presence presence;
	struct rdmasim_cursor data;

	if (verdict != RDMASIM_ACCEPTED)
		return verdict;
	if (request->dma_length > tq->qp.dev->profile.max_message)
		return rdmasim_reject(tq, request, RDMASIM_INVALID,
				      "%u bytes are more than the longest message",
				      request->dma_length);

	rdmasim_cursor_remote(&data, scope, request->addr, request->dma_length,
			      request->rkey, IB_ACCESS_REMOTE_READ);
	if (!rdmasim_cursor_is_valid(&data))
		return rdmasim_deny(tq, RDMASIM_READ, &data);
	if (!offset)
		rdmasim_misuse_at_access(&tq->qp, "READ", &data, request->dma_length);
	/* Once it has been taken on, the requests behind it would no longer wait for it. */
	if (!offset && unlikely(atomic_read(&tq->qp.dev->regions_on_demand))) {
		presence = rdmasim_cursor_demand(&data, request->dma_length, tq->qp.asker);
		if (presence == RDMASIM_ABSENT)
			return RDMASIM_NO_PAGE;
		if (presence == RDMASIM_UNREACHABLE)
			return rdmasim_deny(tq, RDMASIM_READ, &data);
	}

	/* What ends beyond the expected PSN duplicates no request, and is ignored. */
	if (offset && offset + packets > 0)
		return RDMASIM_ACCEPTED;
	if (offset)
		rdmasim_withdraw_answers(tq, request->psn, request->dma_length);
	if (!rdmasim_reserve_answer(tq, request->dma_length))
		return RDMASIM_ACCEPTED;
	if (!offset) {
		take_whole_message(&tq->resp, packets);
		rdmasim_qp_count(tq, RDMASIM_RX_READS);
	}
	return rdmasim_answer(tq, scope, &answer) ? RDMASIM_ACCEPTED : RDMASIM_DENIED;
}

static void answer_atomic(struct rdmasim_transport_qp *tq,
			  const struct rdmasim_atomic_result *result)
{
	struct rdmasim_answer answer = {
		.operation = RDMASIM_ATOMIC_ACK,
		.psn = result->psn,
		.original = result->original,
	};

	rdmasim_answer(tq, NULL, &answer);
}

static bool has_room_for_result(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_responder *resp = &tq->resp;
	size_t size = tq->qp.dev->profile.attr.max_qp_rd_atom * sizeof(*resp->results);

	if (!resp->results) {
		resp->results = rdmasim_alloc_for(tq->qp.payer, size);
		if (!resp->results) {
			rdmasim_qp_note(tq, RDMASIM_DROP_NO_MEMORY, "no room for the result");
			return false;
		}
		memset(resp->results, 0, size);
	}
	return rdmasim_reserve_answer(tq, 0);
}

static noinline enum rdmasim_verdict serve_atomic(struct rdmasim_transport_qp *tq,
						  const struct rdmasim_scope *scope,
						  struct rdmasim_segment *request)
{
	const struct ib_device_attr *limits = &tq->qp.dev->profile.attr;
	enum rdmasim_verdict verdict = may_fetch(tq, request, IB_ACCESS_REMOTE_ATOMIC);
	bool is_add = request->operation == RDMASIM_FETCH_ADD;
	struct rdmasim_atomic operation = {
		.is_add = is_add,
		.swap_add = request->swap_add,
		.swap_add_mask = is_add ? 0 : U64_MAX,
		.compare = request->compare,
		.compare_mask = U64_MAX,
	};
	struct rdmasim_responder *resp = &tq->resp;
	struct rdmasim_atomic_result *result;
	struct rdmasim_atomic_masks masks;
	struct rdmasim_cursor target;
	u64 original;
	int err;

	if (verdict != RDMASIM_ACCEPTED)
		return verdict;
	if ((request->length ? limits->masked_atomic_cap : limits->atomic_cap) == IB_ATOMIC_NONE)
		return rdmasim_reject(tq, request, RDMASIM_INVALID,
				      "the adapter has no such atomics");
	if (request->length) {
		if (rdmasim_gather(&masks, &request->payload, sizeof(masks)))
			return RDMASIM_UNREADABLE;
		operation.swap_add_mask = be64_to_cpu(masks.swap_add);
		operation.compare_mask = be64_to_cpu(masks.compare);
	}
	if (!has_room_for_result(tq))
		return RDMASIM_ACCEPTED;

	rdmasim_cursor_remote(&target, scope, request->addr, sizeof(u64), request->rkey,
			      IB_ACCESS_REMOTE_ATOMIC);
	rdmasim_misuse_at_access(&tq->qp, rdmasim_operation_name(request->operation), &target,
				 sizeof(u64));
	err = rdmasim_atomic(&target, &operation, &original);
	if (err == -EINVAL)
		return rdmasim_reject(tq, request, RDMASIM_UNSERVABLE,
				      "the word at %s is not aligned to 8 bytes",
				      rdmasim_address(request->addr));
	if (err && rdmasim_cursor_awaits(&target, sizeof(u64), tq->qp.asker))
		return RDMASIM_NO_PAGE;
	if (err)
		return rdmasim_deny(tq, request->operation, &target);

	result = &resp->results[resp->next_result];
	resp->next_result = (resp->next_result + 1) % limits->max_qp_rd_atom;
	*result = (struct rdmasim_atomic_result) { original, request->psn, true };
	take_whole_message(resp, 1);
	rdmasim_qp_count(tq, RDMASIM_RX_ATOMICS);
	answer_atomic(tq, result);
	return RDMASIM_ACCEPTED;
}

/* Newest first, since sequence numbers come round again. */
static void replay_atomic(struct rdmasim_transport_qp *tq, u32 psn)
{
	u32 size = tq->qp.dev->profile.attr.max_qp_rd_atom;
	const struct rdmasim_responder *resp = &tq->resp;
	const struct rdmasim_atomic_result *result;
	u32 age;

	for (age = 1; resp->results && age <= size; age++) {
		result = &resp->results[(resp->next_result + size - age) % size];
		if (!result->valid || result->psn != psn)
			continue;
		rdmasim_withdraw_answers(tq, psn, 0);
		if (rdmasim_reserve_answer(tq, 0))
			answer_atomic(tq, result);
		return;
	}
}

struct rdmasim_srq *rdmasim_get_xrc_srq(struct rdmasim_transport_qp *tq, u32 srqn)
{
	struct rdmasim_srq *srq = rdmasim_srq_get(tq->qp.dev, srqn & RDMASIM_QPN_MASK);

	if (srq && srq->xrcd != tq->qp.xrcd) {
		rdmasim_srq_put(srq);
		return NULL;
	}
	return srq;
}

static __always_inline enum rdmasim_verdict serve(struct rdmasim_transport_qp *tq,
						  struct rdmasim_srq *srq,
						  struct rdmasim_segment *request, s32 offset)
{
	if (request->operation <= RDMASIM_WRITE)
		return rdmasim_deliver(tq, srq, request);
	if (tq->resp.receiving && !offset)
		return rdmasim_reject(tq, request, RDMASIM_INVALID,
				      "the opcode is out of sequence");
	if (request->operation == RDMASIM_READ)
		return serve_read(tq, rdmasim_remote_scope(tq, srq), request, offset);
	return serve_atomic(tq, rdmasim_remote_scope(tq, srq), request);
}

/* @offset is 0, or less for a duplicate read. */
static __always_inline enum rdmasim_verdict execute(struct rdmasim_transport_qp *tq,
						    struct rdmasim_segment *request, s32 offset)
{
	struct rdmasim_srq *srq = tq->qp.srq;
	enum rdmasim_verdict verdict;

	if (tq->qp.xrcd) {
		srq = rdmasim_get_xrc_srq(tq, request->srqn);
		if (!srq)
			return rdmasim_reject(tq, request, RDMASIM_INVALID,
					      "the XRC domain has no SRQ 0x%x", request->srqn);
	}

	verdict = offset ? RDMASIM_ACCEPTED : rdmasim_admit(tq, srq, request);
	if (likely(verdict == RDMASIM_ACCEPTED))
		verdict = serve(tq, srq, request, offset);

	if (tq->qp.xrcd)
		rdmasim_srq_put(srq);
	return verdict;
}

static void report_psn(struct rdmasim_transport_qp *tq, const struct rdmasim_segment *request,
		       const char *meaning)
{
	rdmasim_segment_report(tq, request, "PSN 0x%x was expected, and 0x%x was received: %s",
			       tq->resp.expected_psn, request->psn, meaning);
}

/* Deals with a request that is early or late. True if it ends in new packets. */
static noinline bool resequence(struct rdmasim_transport_qp *tq, struct rdmasim_segment *request,
				s32 offset)
{
	struct rdmasim_responder *resp = &tq->resp;

	if (offset > 0) {
		rdmasim_qp_note(tq, RDMASIM_DROP_OUT_OF_SEQUENCE, "an earlier packet is missing");
		if (!resp->nak_sent) {
			resp->nak_sent = true;
			report_psn(tq, request,
				   "a packet was lost, or rq_psn is not the peer's sq_psn");
			rdmasim_qp_count(tq, RDMASIM_TX_SEQUENCE_NAKS);
			rdmasim_acknowledge(tq, resp->expected_psn, IB_NAK_PSN_ERROR);
		}
		return false;
	}

	rdmasim_qp_note(tq, RDMASIM_DUPLICATE_REQUESTS, "a duplicate");
	/* Nothing can be a duplicate before the first request. */
	if (!resp->msn && !resp->receiving)
		report_psn(tq, request, "rq_psn is not the peer's sq_psn");
	if (request->operation <= RDMASIM_WRITE && rdmasim_segment_packets(request) > -offset) {
		rdmasim_segment_skip(request, -offset);
		return true;
	}

	resp->repeating = true;
	if (request->operation == RDMASIM_READ) {
		/* It may have lingered in the network, and outlived its key. */
		execute(tq, request, offset);
	} else if (request->operation > RDMASIM_READ) {
		replay_atomic(tq, request->psn);
	} else if (request->flags & RDMASIM_ACK_REQUEST) {
		/* rxe would take an ACK with a read's PSN for its response, and lose the data. */
		rdmasim_acknowledge(tq, resp->placed_psn, AETH_ACK_NO_CREDITS);
	}
	resp->repeating = false;
	return false;
}

int rdmasim_respond_reliable(struct rdmasim_transport_qp *tq,
			     struct rdmasim_segment *request)
{
	struct rdmasim_responder *resp = &tq->resp;
	s32 offset = rdmasim_psn_offset(request->psn, resp->expected_psn);
	enum rdmasim_verdict verdict;

	if (unlikely(offset) && !resequence(tq, request, offset))
		return 0;

	resp->nak_sent = false;
	verdict = execute(tq, request, 0);
	if (unlikely(verdict == RDMASIM_UNREADABLE))
		return -EFAULT;
	if (unlikely(verdict != RDMASIM_ACCEPTED))
		rdmasim_refuse_request(tq, request->psn, verdict);
	else if (request->receipt)
		request->receipt = RDMASIM_RECEIPT_GIVEN;
	else if (request->operation <= RDMASIM_WRITE && request->flags & RDMASIM_ACK_REQUEST)
		rdmasim_acknowledge(tq, resp->expected_psn - 1, AETH_ACK_NO_CREDITS);
	return 0;
}

int rdmasim_respond_unreliable(struct rdmasim_transport_qp *tq,
			       struct rdmasim_segment *request, u16 pkey_index)
{
	struct rdmasim_responder *resp = &tq->resp;
	enum rdmasim_verdict verdict;

	if (tq->service == RDMASIM_UD) {
		verdict = rdmasim_admit(tq, tq->qp.srq, request) ?:
			  rdmasim_deliver_datagram(tq, tq->qp.srq, request, pkey_index);
	} else if (request->flags & RDMASIM_FIRST) {
		/* Any message may start afresh, whatever became of the last. */
		resp->receiving = false;
		verdict = rdmasim_admit(tq, tq->qp.srq, request) ?:
			  rdmasim_deliver(tq, tq->qp.srq, request);
	} else if (resp->receiving && request->psn == resp->expected_psn) {
		verdict = rdmasim_deliver(tq, tq->qp.srq, request);
	} else {
		if (resp->receiving)
			report_psn(tq, request, "a packet was lost, and its message with it");
		resp->receiving = false;
		rdmasim_qp_note(tq, RDMASIM_DROP_OUT_OF_SEQUENCE, "an earlier packet is missing");
		return 0;
	}
	if (likely(verdict == RDMASIM_ACCEPTED))
		return 0;
	if (verdict == RDMASIM_UNREADABLE)
		return -EFAULT;

	resp->receiving = false;
	if (tq->service == RDMASIM_UD)
		rdmasim_qp_count(tq, RDMASIM_DATAGRAMS_DISCARDED);
	if (verdict == RDMASIM_NO_PAGE)
		rdmasim_segment_report(tq, request, "a page on demand is missing, so it is lost");
	if (verdict == RDMASIM_NO_RECEIVE || verdict == RDMASIM_NO_PAGE)
		rdmasim_qp_count(tq, RDMASIM_DROP_NO_RECEIVE);
	else if (verdict == RDMASIM_DENIED)
		rdmasim_qp_count(tq, RDMASIM_DROP_BAD_RKEY);
	else if (verdict == RDMASIM_INVALID)
		rdmasim_qp_count(tq, RDMASIM_DROP_BAD_OPCODE);
	else if (verdict == RDMASIM_TOO_LONG)
		rdmasim_qp_count(tq, RDMASIM_DROP_BAD_LENGTH);
	return 0;
}

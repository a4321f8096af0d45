// SPDX-License-Identifier: GPL-2.0-only
/*
 * Placing the data of sends and writes, on every service.
 */
#include "transport.h"

enum rdmasim_verdict rdmasim_lack_receive(struct rdmasim_transport_qp *tq,
					  const struct rdmasim_srq *srq,
					  const struct rdmasim_segment *segment)
{
	const char *outcome = rdmasim_is_reliable(tq) ? "its sender is told to wait" : "it is lost";

	if (srq)
		rdmasim_segment_report(tq, segment, "no receive is posted to SRQ 0x%x, so %s",
				       srq->srqn, outcome);
	else
		rdmasim_segment_report(tq, segment, "no receive is posted, so %s", outcome);
	return RDMASIM_NO_RECEIVE;
}

noinline enum rdmasim_verdict rdmasim_fail_receive(struct rdmasim_transport_qp *tq,
						   struct rdmasim_srq *srq,
						   enum ib_wc_status status)
{
	struct rdmasim_completion done = { .wc.status = status };

	if (status == IB_WC_GENERAL_ERR)
		return RDMASIM_UNREADABLE;
	if (status == IB_WC_RNR_RETRY_EXC_ERR)
		return RDMASIM_NO_PAGE;

	/*
	 * On an unreliable service, no sender can break the QP by its length. The
	 * message is dropped and the receive is used again (error class D), unless
	 * that came from an SRQ (class E).
	 */
	if (rdmasim_is_reliable(tq) || status != IB_WC_LOC_LEN_ERR)
		rdmasim_qp_fail(&tq->qp);
	else if (!srq)
		return RDMASIM_TOO_LONG;
	rdmasim_rq_complete(&tq->qp, srq, &done);

	if (status == IB_WC_LOC_LEN_ERR)
		return RDMASIM_TOO_LONG;
	if (status == IB_WC_LOC_ACCESS_ERR)
		return RDMASIM_DENIED;
	return status == IB_WC_REM_INV_REQ_ERR ? RDMASIM_BAD_INVALIDATE : RDMASIM_BAD_RECEIVE;
}

static __always_inline void describe(struct rdmasim_completion *done,
				     struct rdmasim_transport_qp *tq,
				     const struct rdmasim_segment *segment)
{
	done->solicited = segment->flags & RDMASIM_SOLICITED;
	done->wc.port_num = rdmasim_path(tq)->port->num;
	done->wc.slid = segment->origin.slid;
	done->wc.sl = segment->origin.sl;
	done->wc.dlid_path_bits = segment->origin.dlid_path_bits;
	if (segment->flags & RDMASIM_IMMEDIATE) {
		done->wc.wc_flags = IB_WC_WITH_IMM;
		done->wc.ex.imm_data = segment->imm_data;
	} else if (segment->flags & RDMASIM_INVALIDATE) {
		done->wc.wc_flags = IB_WC_WITH_INVALIDATE;
		done->wc.ex.invalidate_rkey = segment->invalidate_rkey;
	}
}

static noinline void complete_message(struct rdmasim_transport_qp *tq, struct rdmasim_srq *srq,
				      const struct rdmasim_segment *segment)
{
	struct rdmasim_completion done = {
		.wc.opcode = segment->operation == RDMASIM_SEND ? IB_WC_RECV :
								  IB_WC_RECV_RDMA_WITH_IMM,
		.wc.byte_len = tq->resp.received,
		.wc.src_qp = tq->attr.dest_qpn,
		.wc.pkey_index = rdmasim_path(tq)->pkey_index,
	};

	describe(&done, tq, segment);
	rdmasim_rq_complete(&tq->qp, srq, &done);
}

static __always_inline enum rdmasim_verdict place_send(struct rdmasim_transport_qp *tq,
						       struct rdmasim_srq *srq,
						       struct rdmasim_segment *segment)
{
	struct rdmasim_qp *qp = &tq->qp;
	enum ib_wc_status status;

	if (segment->flags & RDMASIM_FIRST) {
		if (!rdmasim_rq_take(qp, srq))
			return rdmasim_lack_receive(tq, srq, segment);
	} else if (!rdmasim_rq_holds(qp, srq)) {
		return rdmasim_reject(tq, segment, RDMASIM_INVALID, "the message changed its SRQ");
	}

	status = rdmasim_rq_place(qp, srq, tq->resp.received, &segment->payload,
				  segment->length, segment->flags & RDMASIM_LAST);
	if (unlikely(segment->flags & RDMASIM_INVALIDATE) && !status &&
	    !rdmasim_key_invalidate(rdmasim_remote_scope(tq, srq), segment->invalidate_rkey,
				    true)) {
		rdmasim_segment_report(tq, segment,
				       "key 0x%x cannot be invalidated by a peer of this QP",
				       segment->invalidate_rkey);
		status = IB_WC_REM_INV_REQ_ERR;
	}
	return likely(!status) ? RDMASIM_ACCEPTED : rdmasim_fail_receive(tq, srq, status);
}

static __always_inline enum rdmasim_verdict place_write(struct rdmasim_transport_qp *tq,
							struct rdmasim_srq *srq,
							struct rdmasim_segment *segment)
{
	struct rdmasim_responder *resp = &tq->resp;
	struct rdmasim_cursor to;
	u32 left;
	int err;

	if (segment->flags & RDMASIM_FIRST) {
		if (unlikely(!(tq->attr.access & IB_ACCESS_REMOTE_WRITE)))
			return rdmasim_reject(tq, segment, RDMASIM_INVALID,
					      "the QP's access flags lack REMOTE_WRITE");
		resp->addr = segment->addr;
		resp->rkey = segment->rkey;
		resp->length = segment->dma_length;
	}
	left = resp->length - resp->received;
	if (unlikely(resp->length > tq->qp.dev->profile.max_message ||
		     (segment->flags & RDMASIM_LAST ? segment->length != left :
						      segment->length >= left)))
		return rdmasim_reject(tq, segment, RDMASIM_INVALID,
				      "its packets do not add up to its length, of %u bytes",
				      resp->length);

	/* A write that would run out of bounds later changes nothing now. */
	rdmasim_cursor_remote(&to, rdmasim_remote_scope(tq, srq), resp->addr + resp->received,
			      left, resp->rkey, IB_ACCESS_REMOTE_WRITE);
	if ((segment->flags & RDMASIM_ONLY) == RDMASIM_FIRST && !rdmasim_cursor_is_valid(&to))
		return rdmasim_deny(tq, RDMASIM_WRITE, &to);
	if (segment->flags & RDMASIM_IMMEDIATE && !rdmasim_rq_take(&tq->qp, srq))
		return rdmasim_lack_receive(tq, srq, segment);

	err = rdmasim_land(&tq->qp, "WRITE", &to, &segment->payload, segment->length,
			   segment->flags & RDMASIM_LAST);
	if (likely(!err))
		return RDMASIM_ACCEPTED;
	if (err == -EFAULT)
		return RDMASIM_UNREADABLE;
	if (rdmasim_cursor_awaits(&to, to.sge.length, tq->qp.asker))
		return RDMASIM_NO_PAGE;
	rdmasim_deny(tq, RDMASIM_WRITE, &to);
	/* Only a packet that carries the immediate data has a receive to fail. */
	if (segment->flags & RDMASIM_IMMEDIATE && rdmasim_segment_packets(segment) == 1 &&
	    rdmasim_is_reliable(tq))
		return rdmasim_fail_receive(tq, srq, IB_WC_LOC_ACCESS_ERR);
	return RDMASIM_DENIED;
}

enum rdmasim_verdict rdmasim_deliver(struct rdmasim_transport_qp *tq,
				     struct rdmasim_srq *srq,
				     struct rdmasim_segment *segment)
{
	struct rdmasim_responder *resp = &tq->resp;
	enum rdmasim_verdict verdict;

	if (unlikely(segment->flags & RDMASIM_FIRST ? resp->receiving :
		     !resp->receiving || resp->operation != segment->operation))
		return rdmasim_reject(tq, segment, RDMASIM_INVALID,
				      "the opcode is out of sequence");
	if (unlikely(!rdmasim_fits_mtu(tq, segment)))
		return rdmasim_reject(tq, segment, RDMASIM_INVALID,
				      "the MTUs differ: a packet has %u bytes, and this QP's path MTU is %u",
				      rdmasim_packet_bytes(segment), 1U << tq->attr.mtu_shift);
	if (segment->flags & RDMASIM_FIRST)
		resp->received = 0;

	verdict = segment->operation == RDMASIM_SEND ? place_send(tq, srq, segment) :
						       place_write(tq, srq, segment);
	if (unlikely(verdict != RDMASIM_ACCEPTED))
		return verdict;

	resp->expected_psn = (segment->psn + rdmasim_segment_packets(segment)) & RDMASIM_PSN_MASK;
	resp->placed_psn = resp->expected_psn - 1;
	resp->received += segment->length;
	resp->operation = segment->operation;
	resp->receiving = !(segment->flags & RDMASIM_LAST);
	if (!resp->receiving) {
		resp->msn++;
		if (segment->operation == RDMASIM_WRITE)
			rdmasim_qp_count(tq, RDMASIM_RX_WRITES);
		if (segment->operation == RDMASIM_SEND || segment->flags & RDMASIM_IMMEDIATE)
			complete_message(tq, srq, segment);
	}
	return RDMASIM_ACCEPTED;
}

static void describe_origin(struct ib_wc *wc, const struct rdmasim_origin *origin)
{
	if (origin->grh)
		wc->wc_flags |= IB_WC_GRH;
	if (origin->sgid || origin->smac) {
		wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
		wc->network_hdr_type = origin->network_type;
	}
	if (origin->smac) {
		wc->wc_flags |= IB_WC_WITH_SMAC;
		memcpy(wc->smac, origin->smac, ETH_ALEN);
		wc->vlan_id = origin->vlan_id;
		if (origin->vlan_id != RDMASIM_NO_VLAN)
			wc->wc_flags |= IB_WC_WITH_VLAN;
	}
}

enum rdmasim_verdict rdmasim_deliver_datagram(struct rdmasim_transport_qp *tq,
					      struct rdmasim_srq *srq,
					      struct rdmasim_segment *segment,
					      u16 pkey_index)
{
	struct rdmasim_completion done = {
		.wc.byte_len = IB_GRH_BYTES + segment->length,
		.wc.src_qp = segment->src_qpn,
		.wc.pkey_index = pkey_index,
	};
	struct rdmasim_qp *qp = &tq->qp;
	struct rdmasim_cursor header;
	enum ib_wc_status status;

	if (segment->length > ib_mtu_enum_to_int(IB_MTU_4096))
		return rdmasim_reject(tq, segment, RDMASIM_INVALID,
				      "the datagram is longer than any MTU");
	if (!rdmasim_rq_take(qp, srq))
		return rdmasim_lack_receive(tq, srq, segment);

	status = rdmasim_rq_place(qp, srq, IB_GRH_BYTES, &segment->payload, segment->length, true);
	if (!status && segment->origin.grh) {
		rdmasim_cursor_buffer(&header, segment->origin.grh, IB_GRH_BYTES);
		status = rdmasim_rq_place(qp, srq, 0, &header, IB_GRH_BYTES, false);
	}
	if (status)
		return rdmasim_fail_receive(tq, srq, status);

	describe(&done, tq, segment);
	describe_origin(&done.wc, &segment->origin);
	rdmasim_rq_complete(qp, srq, &done);
	return RDMASIM_ACCEPTED;
}

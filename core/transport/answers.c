// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sending a reliable responder's acknowledgments and read responses.
 *
 * They must leave in the order of their requests. Nearly all leave at once, but
 * a peer may ask for a gigabyte in one read. That is answered a step at a time
 * from the QP's work item, and whatever follows it waits in a queue.
 */
#include "transport.h"

/* Well below the shortest time-out that a software requester can work with. */
#define MAX_PAUSE_NS	(8 * NSEC_PER_MSEC)
#define MAX_SLOWDOWN	3

#define MIN_BURST	(2 * RDMASIM_CHUNK)
#define MAX_BURST	SZ_32M
/* Longer than the usual time-outs. A duplicate ends it sooner. */
#define SILENCE_MS	MSEC_PER_SEC

/*
 * Codes of the RNR timer: from 0.64 ms, four times as long each time, up to 164 ms. Then they
 * begin again, since a page that keeps being taken away never outlasts a long wait.
 */
#define FIRST_PAGING_TIMER	12
#define PAGING_TIMER_STEP	4
#define LAST_PAGING_TIMER	28

/* min_rnr_timer is chosen for a program that is slow to post, and does not suit a fault. */
u8 rdmasim_paging_nak(struct rdmasim_transport_qp *tq, u32 psn)
{
	struct rdmasim_responder *resp = &tq->resp;

	if (!resp->paging_timer || resp->paging_timer == LAST_PAGING_TIMER ||
	    rdmasim_psn_offset(psn, resp->paging_psn))
		resp->paging_timer = FIRST_PAGING_TIMER;
	else
		resp->paging_timer += PAGING_TIMER_STEP;
	resp->paging_psn = psn;
	rdmasim_qp_note(tq, RDMASIM_TX_RNR_NAKS, "a page is missing");
	return IB_RNR_NAK | resp->paging_timer;
}

static int respond(struct rdmasim_transport_qp *tq, struct rdmasim_segment *response)
{
	response->flags |= RDMASIM_NESTED | (tq->resp.repeating ? RDMASIM_REPEATED : 0);
	response->msn = tq->resp.msn & RDMASIM_PSN_MASK;
	return rdmasim_transmit_to_peer(tq, response);
}

void rdmasim_acknowledge(struct rdmasim_transport_qp *tq, u32 psn, u8 syndrome)
{
	struct rdmasim_responder *resp = &tq->resp;
	struct rdmasim_segment ack = {
		.operation = RDMASIM_ACK,
		.flags = RDMASIM_ONLY,
		.syndrome = syndrome,
		.psn = psn,
	};

	if (likely(!resp->num_answers)) {
		respond(tq, &ack);
		return;
	}
	/* It acknowledges all before it, so only the latest need be kept. */
	resp->queue->ack_waits = true;
	resp->queue->ack_psn = psn;
	resp->queue->ack_syndrome = syndrome;
}

static u32 queue_size(const struct rdmasim_transport_qp *tq)
{
	return tq->qp.dev->profile.attr.max_qp_rd_atom;
}

/* The @n-th oldest. */
static struct rdmasim_answer *queued(const struct rdmasim_transport_qp *tq, u32 n)
{
	struct rdmasim_answer_queue *queue = tq->resp.queue;

	return &queue->answers[(queue->first + n) % queue_size(tq)];
}

bool rdmasim_reserve_answer(struct rdmasim_transport_qp *tq, u32 length)
{
	struct rdmasim_responder *resp = &tq->resp;

	if (likely(!resp->num_answers && length <= RDMASIM_CHUNK))
		return true;
	if (!resp->queue) {
		resp->queue = rdmasim_alloc_for(tq->qp.payer,
						struct_size(resp->queue, answers, queue_size(tq)));
		if (resp->queue)
			memset(resp->queue, 0, sizeof(*resp->queue));
	}
	if (resp->queue && resp->num_answers < queue_size(tq))
		return true;
	rdmasim_qp_note(tq, RDMASIM_DROP_NO_MEMORY, "no room for the response");
	return false;
}

/* The requester asks again for the rest of @answer, and for all that follows it. */
static void put_off(struct rdmasim_transport_qp *tq, struct rdmasim_answer *answer)
{
	struct rdmasim_segment nak = {
		.operation = RDMASIM_ACK,
		.flags = RDMASIM_ONLY,
		.syndrome = rdmasim_paging_nak(tq, answer->psn),
		.psn = answer->psn,
	};

	answer->left = 0;
	respond(tq, &nak);
}

/* Sends the next segment of @answer, and moves it on. False if its key has gone. */
static bool send_step(struct rdmasim_transport_qp *tq, const struct rdmasim_scope *scope,
		      struct rdmasim_answer *answer)
{
	u32 length = min_t(u32, answer->left, RDMASIM_CHUNK);
	struct rdmasim_segment response = {
		.operation = answer->operation,
		.flags = (answer->begun ? 0 : RDMASIM_FIRST) |
			 (length == answer->left ? RDMASIM_LAST : 0),
		.syndrome = AETH_ACK_NO_CREDITS,
		.psn = answer->psn,
		.length = length,
		.original = answer->original,
	};
	struct rdmasim_cursor data;

	rdmasim_cursor_remote(&data, scope, answer->addr, length, answer->rkey,
			      IB_ACCESS_REMOTE_READ);
	response.payload = data;
	if (unlikely(respond(tq, &response))) {
		if (!rdmasim_cursor_awaits(&data, length, tq->qp.asker)) {
			rdmasim_deny(tq, RDMASIM_READ, &data);
			return false;
		}
		put_off(tq, answer);
		return true;
	}

	answer->begun = true;
	answer->psn += length >> tq->attr.mtu_shift;
	answer->addr += length;
	answer->left -= length;
	return true;
}

bool rdmasim_answer(struct rdmasim_transport_qp *tq, const struct rdmasim_scope *scope,
		    struct rdmasim_answer *answer)
{
	struct rdmasim_responder *resp = &tq->resp;

	if (likely(!resp->num_answers)) {
		if (!send_step(tq, scope, answer))
			return false;
		if (likely(!answer->left))
			return true;
	}

	answer->repeated = resp->repeating;
	if (!resp->repeating) {
		/* This answer acknowledges as much. */
		resp->queue->ack_waits = false;
		resp->queue->slowdown = 0;
	}
	*queued(tq, resp->num_answers) = *answer;
	WRITE_ONCE(resp->num_answers, resp->num_answers + 1);
	/* Only now, since the work item looks at that count under no lock. */
	if (resp->num_answers == 1)
		rdmasim_qp_kick(&tq->qp);
	return true;
}

static void end_silence(struct rdmasim_answer_queue *queue, u32 burst)
{
	queue->burst = burst > MAX_BURST ? 0 : burst;
	queue->since_silence = 0;
	queue->silent = false;
	queue->next_step = 0;
}

/*
 * Some requesters, such as rxe, see no implied NAK in a gap within a read response. They
 * drop all that follows, and ask again only when we have fallen silent, so each loss
 * would cost the whole rest of the read. Such a one is answered in bursts, which double
 * for as long as nothing is lost. Its duplicate after each tells how far it has got.
 */
static void choose_burst(struct rdmasim_transport_qp *tq, u32 psn, u32 length)
{
	struct rdmasim_answer_queue *queue = tq->resp.queue;
	bool under_way = tq->resp.num_answers;

	if (under_way && !queue->silent)
		end_silence(queue, 0);
	else if (under_way && !rdmasim_psn_offset(psn, queued(tq, 0)->psn))
		end_silence(queue, 2 * queue->burst);
	else if (under_way || length > MIN_BURST)
		end_silence(queue, max_t(u32, queue->burst / 2, MIN_BURST));
}

void rdmasim_withdraw_answers(struct rdmasim_transport_qp *tq, u32 psn, u32 length)
{
	struct rdmasim_responder *resp = &tq->resp;
	u32 kept = resp->num_answers;

	for (; kept; kept--) {
		const struct rdmasim_answer *last = queued(tq, kept - 1);
		u32 end = last->psn + rdmasim_packets(last->left, tq->attr.mtu_shift);

		if (rdmasim_psn_offset(end, psn) <= 0)
			break;
	}
	if (!kept && resp->queue)
		choose_burst(tq, psn, length);
	if (kept == resp->num_answers)
		return;

	WRITE_ONCE(resp->num_answers, kept);
	resp->queue->ack_waits = false;
	if (!resp->queue->burst && resp->queue->slowdown < MAX_SLOWDOWN)
		resp->queue->slowdown++;
}

static bool step_oldest(struct rdmasim_transport_qp *tq, struct rdmasim_answer *answer)
{
	struct rdmasim_srq *srq = NULL;
	bool sent;

	if (tq->qp.xrcd && answer->left) {
		srq = rdmasim_get_xrc_srq(tq, answer->srqn);
		if (!srq)
			return false;
	}
	tq->resp.repeating = answer->repeated;
	sent = send_step(tq, srq ? &srq->scope : &tq->qp.scope, answer);
	tq->resp.repeating = false;
	if (srq)
		rdmasim_srq_put(srq);
	return sent;
}

/* The requests before one that broke the QP are still owed their answers. */
static bool may_answer(const struct rdmasim_transport_qp *tq)
{
	const struct rdmasim_answer_queue *queue = tq->resp.queue;

	return rdmasim_qp_state(&tq->qp) != IB_QPS_ERR ||
	       (queue->ack_waits && queue->ack_syndrome > IB_NAK_PSN_ERROR);
}

static void send_queued(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_responder *resp = &tq->resp;
	struct rdmasim_answer_queue *queue = resp->queue;
	int budget = RDMASIM_CHUNK;

	while (resp->num_answers && budget > 0) {
		struct rdmasim_answer *answer = queued(tq, 0);

		budget -= clamp_t(u32, answer->left, RDMASIM_STEP_COST, RDMASIM_CHUNK);
		if (!step_oldest(tq, answer)) {
			WRITE_ONCE(resp->num_answers, 0);
			queue->ack_waits = false;
			/* A duplicate may have lingered in the network, and outlived its key. */
			if (!answer->repeated)
				rdmasim_refuse_request(tq, answer->psn, RDMASIM_DENIED);
		} else if (!answer->left) {
			queue->first++;
			queue->first %= queue_size(tq);
			WRITE_ONCE(resp->num_answers, resp->num_answers - 1);
		}
	}
	if (!resp->num_answers && queue->ack_waits) {
		queue->ack_waits = false;
		rdmasim_acknowledge(tq, queue->ack_psn, queue->ack_syndrome);
	}
}

static void consider_silence(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_answer_queue *queue = tq->resp.queue;

	queue->since_silence += RDMASIM_CHUNK;
	if (queue->burst && queue->since_silence >= queue->burst && tq->resp.num_answers) {
		queue->silent = true;
		queue->next_step = ktime_add_ms(queue->next_step, SILENCE_MS);
	}
}

/*
 * Nothing acknowledges a read response, so only time can pace it. Each step is
 * followed by a pause as long as itself, and longer after the peer lost some.
 */
void rdmasim_run_answers(struct rdmasim_transport_qp *tq)
{
	struct rdmasim_responder *resp = &tq->resp;
	struct rdmasim_answer_queue *queue;
	ktime_t start, end;

	mutex_lock(&tq->qp.rq.lock);
	queue = resp->queue;
	if (!may_answer(tq))
		WRITE_ONCE(resp->num_answers, 0);

	start = ktime_get();
	if (resp->num_answers && !ktime_before(start, queue->next_step)) {
		if (queue->silent)
			end_silence(queue, 2 * queue->burst);
		send_queued(tq);
		end = ktime_get();
		queue->next_step = end + min_t(s64, (end - start) << queue->slowdown, MAX_PAUSE_NS);
		consider_silence(tq);
	}
	if (resp->num_answers)
		rdmasim_qp_wake_at(&tq->qp, queue->next_step);
	mutex_unlock(&tq->qp.rq.lock);
}

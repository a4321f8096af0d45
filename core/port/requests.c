// SPDX-License-Identifier: GPL-2.0-only
/*
 * What rules do to requests and verbs. The first that hits decides, and those after it
 * do not see the request.
 */
#include "events.h"
#include "requests.h"

/* No request is begun while a rate has more than this still to send. */
#define MAX_BACKLOG_MS	10

/* What is needed of a rule once the lock is dropped, and the rule may go. */
struct hit {
	enum rdmasim_action action;
	enum ib_wc_status status;
	enum ib_event_type event;
	int error;
	u32 id;
	char by[RDMASIM_RULE_NAME_SIZE];
};

/* Returns false also if the hit leaves nothing for the caller to do. */
static bool find_hit(struct rdmasim_faults *faults, enum rdmasim_fault site,
		     const struct rdmasim_candidate *candidate, struct hit *hit)
{
	struct rdmasim_rule *rule;
	unsigned long flags;
	bool found = false;

	spin_lock_irqsave(&faults->lock, flags);
	list_for_each_entry(rule, &faults->rules, link) {
		if (!rdmasim_rules_consult(faults, rule, site, candidate))
			continue;
		if (rule->action == RDMASIM_DO_EVENT &&
		    rdmasim_events_note(faults, rule, candidate->port)) {
			queue_work(system_long_wq, &faults->work);
			break;
		}
		*hit = (struct hit) {
			rule->action, rule->status, rule->event, rule->error, rule->id
		};
		memcpy(hit->by, rule->name, sizeof(hit->by));
		found = true;
		break;
	}
	spin_unlock_irqrestore(&faults->lock, flags);
	return found;
}

static enum rdmasim_kind kind_of_request(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_BIND_MW:
		return RDMASIM_KIND_BIND_MW;
	case IB_WR_LOCAL_INV:
		return RDMASIM_KIND_LOCAL_INV;
	case IB_WR_REG_MR:
		return RDMASIM_KIND_REG_MR;
	default:
		return rdmasim_kind_of_operation(rdmasim_operation_of(opcode));
	}
}

static bool still_hangs(struct rdmasim_faults *faults, const struct rdmasim_wqe *wqe)
{
	bool hangs;

	spin_lock_irq(&faults->lock);
	hangs = rdmasim_rules_find(faults, wqe->hung_by);
	spin_unlock_irq(&faults->lock);
	return hangs;
}

/* A slow link holds its senders back. Returns until when, or 0. */
static ktime_t held_until(struct rdmasim_faults *faults, const struct rdmasim_candidate *request)
{
	const struct rdmasim_rule *rule;
	ktime_t until = 0;

	spin_lock_irq(&faults->lock);
	list_for_each_entry(rule, &faults->rules, link)
		if (rule->action == RDMASIM_DO_PACE && rdmasim_rule_matches(rule, request))
			until = max(until, rule->idle_at[request->port - 1]);
	spin_unlock_irq(&faults->lock);

	until = ktime_sub_ms(until, MAX_BACKLOG_MS);
	return until > 0 && ktime_after(until, ktime_get()) ? until : 0;
}

bool rdmasim_judge_request(struct rdmasim_qp *qp, struct rdmasim_wqe *wqe)
{
	struct rdmasim_faults *faults = qp->dev->faults;
	const struct rdmasim_send *send = &wqe->send;
	struct rdmasim_candidate request;
	struct hit hit;
	ktime_t until;

	/* Management traffic comes when it will, and must not use up a rule. */
	if (!rdmasim_fault_armed(qp->dev, RDMASIM_FAULT_REQUEST) || qp->is_management)
		return true;
	if (wqe->hung_by)
		return !still_hangs(faults, wqe);

	request = rdmasim_candidate_of(qp);
	request.kind = kind_of_request(send->opcode);
	if (!rdmasim_opcode_is_local(send->opcode)) {
		request.peer = qp->protocol->peer_of(qp, send);
		request.length = rdmasim_send_length(send);
	}
	until = held_until(faults, &request);
	if (until) {
		rdmasim_qp_wake_at(qp, until);
		return false;
	}
	if (!find_hit(faults, RDMASIM_FAULT_REQUEST, &request, &hit))
		return true;

	switch (hit.action) {
	case RDMASIM_DO_HANG:
		wqe->hung_by = hit.id;
		rdmasim_qp_report(qp, rdmasim_request_name(send->opcode), "%s made it hang",
				  hit.by);
		return false;
	case RDMASIM_DO_EVENT:
		rdmasim_events_raise(qp, qp->send_cq, qp->srq, hit.event, hit.by);
		return rdmasim_qp_state(qp) != IB_QPS_ERR;
	default:
		wqe->send.status = hit.status;
		rdmasim_count(qp->dev->ports, RDMASIM_INJECTED_FAILURES);
		rdmasim_wqe_report(qp, wqe, "%s made it fail with %s", hit.by,
				   rdmasim_status_name(hit.status));
		return true;
	}
}

/* Returns whether that has failed the QP. */
static bool raise_at_receiver(struct rdmasim_qp *responder, struct rdmasim_srq *srq,
			      const struct hit *hit)
{
	/* The responder may be a shadow, whose events nobody hears. */
	struct rdmasim_qp *qp = rdmasim_qp_get(responder->dev->ports, responder->qpn);
	bool failed;

	if (!qp)
		return false;
	rdmasim_events_raise(qp, qp->xrcd ? srq->cq : qp->recv_cq, srq, hit->event, hit->by);
	failed = rdmasim_qp_state(qp) == IB_QPS_ERR;
	rdmasim_qp_put(qp);
	return failed;
}

/* A receive that other QPs could use is not taken yet. */
static bool has_receive(struct rdmasim_qp *qp, struct rdmasim_srq *srq)
{
	if (srq)
		return rdmasim_rq_holds(qp, srq) || !rdmasim_srq_is_empty(srq);
	return rdmasim_rq_take(qp, NULL);
}

enum ib_wc_status rdmasim_judge_arrival(struct rdmasim_qp *qp,
					const struct rdmasim_arrival *arrival)
{
	const char *name = rdmasim_operation_name(arrival->operation);
	struct rdmasim_candidate request = rdmasim_candidate_of(qp);
	struct rdmasim_srq *srq = arrival->srq;
	struct hit hit;

	/* A send that has no receive fails by itself, and would use a rule up in vain. */
	if (qp->is_management || (arrival->operation == RDMASIM_SEND && !has_receive(qp, srq)))
		return IB_WC_SUCCESS;

	request.peer = arrival->peer;
	request.kind = rdmasim_kind_of_operation(arrival->operation);
	request.length = arrival->length;
	if (!find_hit(qp->dev->faults, RDMASIM_FAULT_ARRIVAL, &request, &hit))
		return IB_WC_SUCCESS;

	switch (hit.action) {
	case RDMASIM_DO_RNR:
		rdmasim_qp_report(qp, name, "%s made the QP not ready for it", hit.by);
		return IB_WC_RNR_RETRY_EXC_ERR;
	case RDMASIM_DO_EVENT:
		return raise_at_receiver(qp, srq, &hit) ? IB_WC_WR_FLUSH_ERR : IB_WC_SUCCESS;
	default:
		if (arrival->operation == RDMASIM_SEND && !rdmasim_rq_take(qp, srq))
			return IB_WC_SUCCESS;
		rdmasim_count(qp->dev->ports, RDMASIM_INJECTED_FAILURES);
		rdmasim_qp_report(qp, name, "%s refused it with %s", hit.by,
				  rdmasim_status_name(hit.status));
		return hit.status;
	}
}

int __rdmasim_judge_verb(struct rdmasim_device *dev, bool user, struct rdmasim_candidate call)
{
	struct rdmasim_process caller;
	struct hit hit;

	if (!rdmasim_fault_armed(dev, RDMASIM_FAULT_VERB))
		return 0;

	rdmasim_name_caller(&caller, user);
	call.process = call.process ?: &caller;
	return find_hit(dev->faults, RDMASIM_FAULT_VERB, &call, &hit) ? hit.error : 0;
}

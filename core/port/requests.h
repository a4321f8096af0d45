/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What rules do to requests, at either end, and to verbs.
 */
#ifndef RDMASIM_REQUESTS_H
#define RDMASIM_REQUESTS_H

#include "faults.h"

rdmasim_saboteur rdmasim_judge_request;

/* Under sq.lock: how a protocol fetches and checks its next request. */
static inline struct rdmasim_wqe *rdmasim_next_request(struct rdmasim_qp *qp)
{
	return rdmasim_sq_fetch(qp, rdmasim_judge_request);
}

/* The first packet of a peer's request. */
struct rdmasim_arrival {
	struct rdmasim_srq *srq;	/* as for rdmasim_rq_take() */
	const struct rdmasim_av *peer;
	enum rdmasim_operation operation;
	u32 length;
};

/*
 * Under rq.lock, if RDMASIM_FAULT_ARRIVAL is armed. Returns what the request is to come to:
 *
 * IB_WC_SUCCESS		it is carried out as usual
 * IB_WC_RNR_RETRY_EXC_ERR	it is answered as if there were no receive
 * IB_WC_WR_FLUSH_ERR		it is ignored, since an event has failed the QP
 * IB_WC_REM_*			it is refused so
 * IB_WC_LOC_*			its receive, which has been taken, fails so
 */
enum ib_wc_status rdmasim_judge_arrival(struct rdmasim_qp *qp,
					const struct rdmasim_arrival *arrival);

int __rdmasim_judge_verb(struct rdmasim_device *dev, bool user, struct rdmasim_candidate call);

/*
 * Returns 0, or the errno with which a verb is to fail. Any context. The arguments that follow
 * are more fields of its candidate. Unless they name a process, that is the calling one if
 * @user, and else the kernel.
 */
#define rdmasim_judge_verb(dev, name, user, ...)					\
	__rdmasim_judge_verb(dev, user, (struct rdmasim_candidate) {			\
		.verb = RDMASIM_VERB_##name, __VA_ARGS__				\
	})

#endif

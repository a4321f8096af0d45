// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fault rules that are written at moments which a program cannot choose.
 */
#include "../../../core/port/faults.h"
#include "../../../core/verbs/verbs.h"
#include "pair.h"

#define PATIENCE	(20 * HZ)

static const struct rdmasim_queue_ops *own_ops;
static struct rdmasim_queue_ops slow_ops;
static DECLARE_COMPLETION(at_the_ring);
static DECLARE_COMPLETION(posted);

static bool fetch_once_posted(void *rings, struct rdmasim_send *send)
{
	complete_all(&at_the_ring);
	wait_for_completion_timeout(&posted, PATIENCE);
	return own_ops->fetch_send(rings, send);
}

/*
 * An engine may be held up on its way to the ring for so long that a program
 * writes a rule, and then posts the request that the engine finds.
 */
static void a_running_engine_heeds_a_new_rule(struct kunit *test)
{
	struct pair p = pair_new(test, IB_QPT_RC);
	struct rdmasim_qp *qp = to_rdmasim_qp(p.a->qp);

	end_recv(p.b, 1, 0, 8);
	reinit_completion(&at_the_ring);
	reinit_completion(&posted);

	mutex_lock(&qp->sq.lock);
	own_ops = qp->ops;
	slow_ops = *own_ops;
	slow_ops.fetch_send = fetch_once_posted;
	qp->ops = &slow_ops;
	mutex_unlock(&qp->sq.lock);

	/* An empty list only wakes the engine. */
	KUNIT_ASSERT_EQ(test, ib_post_send(p.a->qp, NULL, NULL), 0);
	KUNIT_ASSERT_TRUE(test, wait_for_completion_timeout(&at_the_ring, PATIENCE));
	KUNIT_ASSERT_EQ(test, rdmasim_faults_set(qp->dev, RDMASIM_FAIL_NEXT, IB_WC_LOC_LEN_ERR), 0);
	end_send(p.a, 2, 8);
	complete_all(&posted);

	expect_send(p.a, 2, IB_WC_LOC_LEN_ERR);
	expect_quiet(p.b);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_running_engine_heeds_a_new_rule),
	{}
};

PAIR_SUITE("rdmasim-faults", cases);

// SPDX-License-Identifier: GPL-2.0-only
/*
 * QPs that wait for something of which no doorbell or packet will tell.
 *
 * Such a wait can last for ever, a user can have any number of them, and nobody
 * is charged for a work item's time. So a QP has a timer of its own only for its
 * first few tries. Then it joins a patrol, which runs its QPs in turn and rests
 * in proportion: more QPs make each wait longer, and cost no more.
 */
#include "engine.h"

#define TIMED_TRIES	7
#define FIRST_WAIT_US	80
#define ROUND_NS	(2 * NSEC_PER_MSEC)
/* The cost of a try is an estimate, and one that is far out must not stop the patrol. */
#define LONGEST_REST_MS	500
/*
 * A QP that comes back after its turn has tried in vain on a wire. Other work items took the
 * packet, sent and took the NAK, and served the timer, which is worth so many more turns.
 */
#define WIRE_TURNS	6

struct patrol {
	struct delayed_work work;
	u32 rest_ratio;		/* to the time that its tries took */
	u32 least_rest_ms;

	/* patrols_lock covers these, and each QP's place. */
	struct list_head qps;
	u32 length;
	bool active;		/* @work is queued or running */
	u64 turn_ns;		/* the mean of the last round */
	ktime_t rested_at;
};

static DEFINE_SPINLOCK(patrols_lock);
static struct patrol patrols[] = {
	[RDMASIM_POLL_PEER] = { .rest_ratio = 12, .least_rest_ms = 2 },
	[RDMASIM_POLL_RING] = { .rest_ratio = 120, .least_rest_ms = 20 },
};

static void earn_rest(struct patrol *patrol, u64 worked_ns)
{
	ktime_t now = ktime_get();
	ktime_t earned = ktime_add_ns(max(patrol->rested_at, now), worked_ns * patrol->rest_ratio);

	lockdep_assert_held(&patrols_lock);

	patrol->rested_at = min(earned, ktime_add_ms(now, LONGEST_REST_MS));
}

static void rest(struct patrol *patrol)
{
	s64 rest_ms = ktime_ms_delta(patrol->rested_at, ktime_get());

	lockdep_assert_held(&patrols_lock);

	patrol->active = patrol->length;
	if (patrol->active)
		queue_delayed_work(rdmasim_wq, &patrol->work,
				   msecs_to_jiffies(max_t(s64, rest_ms, patrol->least_rest_ms)));
}

static void unlist(struct rdmasim_qp *qp)
{
	lockdep_assert_held(&patrols_lock);

	list_del(&qp->patrol_link);
	patrols[qp->patrol].length--;
	WRITE_ONCE(qp->patrolled, false);
}

static void make_round(struct work_struct *work)
{
	struct patrol *patrol = container_of(work, struct patrol, work.work);
	u64 start = ktime_get_ns(), worked = 0;
	u32 turns, length;

	spin_lock(&patrols_lock);
	/* A QP that must go on waiting joins the end of the list again. */
	length = patrol->length;
	for (turns = 0; turns < length && patrol->length && worked < ROUND_NS; turns++) {
		struct rdmasim_qp *qp = list_first_entry(&patrol->qps, typeof(*qp), patrol_link);

		unlist(qp);
		if (!rdmasim_gate_enter(&qp->slot->gate))
			continue;
		spin_unlock(&patrols_lock);

		rdmasim_qp_run(qp);

		spin_lock(&patrols_lock);
		rdmasim_qp_put(qp);
		worked = ktime_get_ns() - start;
	}
	/* A round that was preempted has not worked for all of its time. */
	worked = min_t(u64, worked, 2 * ROUND_NS);
	if (turns)
		patrol->turn_ns = div_u64(worked, turns);
	earn_rest(patrol, worked);
	rest(patrol);
	spin_unlock(&patrols_lock);
}

void rdmasim_qp_poll(struct rdmasim_qp *qp, enum rdmasim_poll what, u32 tries,
		     ktime_t earliest)
{
	struct patrol *patrol = &patrols[what];

	lockdep_assert_held(&qp->sq.lock);

	if (tries < TIMED_TRIES) {
		if (tries)
			earliest = max(earliest, ktime_add_us(ktime_get(), FIRST_WAIT_US << tries));
		rdmasim_qp_wake_at(qp, earliest);
		return;
	}

	spin_lock(&patrols_lock);
	if (qp->patrolled && qp->patrol != what)
		unlist(qp);
	if (!qp->patrolled) {
		WRITE_ONCE(qp->patrol, what);
		WRITE_ONCE(qp->patrolled, true);
		list_add_tail(&qp->patrol_link, &patrol->qps);
		patrol->length++;
		if (tries > TIMED_TRIES && current_work() != &patrol->work.work)
			earn_rest(patrol, WIRE_TURNS * patrol->turn_ns);
		if (!patrol->active)
			rest(patrol);
	}
	spin_unlock(&patrols_lock);
}

void rdmasim_qp_stop_polling(struct rdmasim_qp *qp)
{
	spin_lock(&patrols_lock);
	if (qp->patrolled)
		unlist(qp);
	spin_unlock(&patrols_lock);
}

void rdmasim_patrols_init(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(patrols); i++) {
		INIT_DELAYED_WORK(&patrols[i].work, make_round);
		INIT_LIST_HEAD(&patrols[i].qps);
	}
}

void rdmasim_patrols_exit(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(patrols); i++)
		cancel_delayed_work_sync(&patrols[i].work);
}

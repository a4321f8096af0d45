/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The engine's queue pair: what those of both protocols share.
 *
 * Locks, in order: a QP's sq.lock, any QP's rq.lock, a key's lock, an SRQ's
 * lock, a CQ's lock. Whoever holds an rq.lock never takes an sq.lock, so two
 * QPs that send to each other cannot deadlock. Only iwarp/local.c waits for a
 * second sq.lock. A trap takes these with the mmap lock held, so none is held
 * across a user copy or pinning.
 */
#ifndef RDMASIM_QP_H
#define RDMASIM_QP_H

#include <linux/hrtimer.h>

#include "../object/charge.h"
#include "../trace/trace.h"
#include "srq.h"

struct rdmasim_qp;

/* A send request between its ring and its completion. */
struct rdmasim_wqe {
	struct list_head link;		/* in sq.waiting or sq.active, oldest first */
	u32 length;			/* of the message */
	bool explained;			/* a report has said why it fails */
	u32 hung_by;			/* the id of the rule that has held it back, or 0 */

	/* The protocol's own. */
	bool done;
	u32 psn;			/* of its first packet */
	u32 num_psns;			/* 0 if it sends nothing */

	/* Of a late request. */
	ktime_t due;
	u16 response_delay_us;		/* 0: its response is taken as it comes */
	bool had_valid_keys;		/* this and the next two: when it was posted */
	bool has_crc;
	u32 crc;

	struct rdmasim_send send;	/* last: it ends in a flexible array */
};

struct rdmasim_sq {
	struct mutex lock;		/* held by the requester; covers the rest */
	struct task_struct *owner;	/* while the protocol's run is called */
	struct list_head waiting;	/* late or held back, and not yet begun */
	struct list_head active;
	struct rdmasim_wqe *spare;	/* so that progress needs no memory */
	u32 num_waiting;
	u32 num_active;
	u32 wqe_size;
	u32 retired;			/* requests finished since reset */
	bool rung;			/* since it reached RTS; set under no lock */

	/* See late.c. A doorbell takes the next two and @num_waiting as hints, under no lock. */
	u8 prompt_doorbells;		/* before the next late one; counted under no lock */
	u8 impatient_at;		/* that count at which waiting ends, or 0 */
	u32 late_doorbells;
	u32 late_requests;
	ktime_t responses_due;		/* until then they are held back; or 0 */
};

struct rdmasim_rq {
	struct mutex lock;		/* held by the responder; covers the rest */
	struct rdmasim_recv *recv;	/* the request being filled, if @held */
	u64 capacity;			/* of @recv, in bytes */
	u64 srq_serial;			/* on an XRC target, where @recv is from */
	u32 srqn;
	u8 empty_polls;			/* since a receive was last flushed */
	bool held;
	bool last_wqe_reported;
};

/* What runs on a QP's queues: the InfiniBand transport, or iWARP. */
struct rdmasim_protocol {
	size_t qp_size;			/* of a struct that starts with the QP */
	/*
	 * Input is taken under sq.lock too, so a reply often finds it held. A
	 * doorbell then waits for it, which is far quicker than waking a worker.
	 */
	bool doorbell_waits;

	/* Readies the protocol's part; the QP cannot be found yet. */
	void (*init_qp)(struct rdmasim_qp *qp);
	/* Optional: the first step of destruction, while the QP still runs. */
	void (*stop_qp)(struct rdmasim_qp *qp);
	/* Optional: the last step; the QP cannot be found, and no work runs. */
	void (*destroy_qp)(struct rdmasim_qp *qp);
	/* Optional: whether modify_qp would succeed, asked before IB_QP_CAP takes effect. */
	int (*check_resize)(struct rdmasim_qp *qp, const struct ib_qp_attr *attr, int mask);
	/* No lock is held. The work item runs after a change that succeeds. */
	int (*modify_qp)(struct rdmasim_qp *qp, const struct ib_qp_attr *attr,
			 int mask);
	/* The state and the capacities are already filled in. */
	void (*query_qp)(struct rdmasim_qp *qp, struct ib_qp_attr *attr);
	/*
	 * Does a bounded amount of the requester's work under sq.lock, in any
	 * state. Returns true if there is more. If the QP was in error before
	 * the call, the engine flushes it afterwards, and frees sq.active. In
	 * any other state it may drop the lock for a while.
	 */
	bool (*run)(struct rdmasim_qp *qp);

	/* For fault rules. During a run: where a request that sends will go. */
	const struct rdmasim_av *(*peer_of)(struct rdmasim_qp *qp, const struct rdmasim_send *send);
	/*
	 * Optional, under either lock: raises COMM_EST, SQ_DRAINED, PATH_MIG or PATH_MIG_ERR
	 * with what follows from it. Returns false if that cannot happen to the QP now.
	 */
	bool (*raise)(struct rdmasim_qp *qp, enum ib_event_type event);
};

/* What a QP is made from. */
struct rdmasim_qp_spec {
	struct rdmasim_owner *owner;
	struct ib_qp *handle;
	enum ib_qp_type type;
	const struct ib_pd *pd;
	const struct ib_xrcd *xrcd;
	struct rdmasim_cq *send_cq;
	struct rdmasim_cq *recv_cq;
	struct rdmasim_srq *srq;
	u64 dc_key;			/* of a DC target */
	u32 create_flags;
	u8 port_num;			/* of QP0 and QP1 */
	bool signal_all;
	bool kernel;			/* its requests may hold kernel addresses */
};

struct rdmasim_qp {
	struct rdmasim_device *dev;
	struct rdmasim_owner *owner;
	struct ib_qp *handle;		/* is handed to consumers, and never read */
	u32 qpn;
	enum ib_qp_type type;
	struct rdmasim_cq *send_cq;
	struct rdmasim_cq *recv_cq;
	struct rdmasim_srq *srq;
	struct ib_ucontext *context;	/* NULL for the kernel's and XRC targets */
	const struct rdmasim_protocol *protocol;
	const struct rdmasim_queue_ops *ops;
	void *rings;			/* NULL on an XRC target */
	struct rdmasim_slot *slot;
	struct mem_cgroup *payer;	/* its creator's; NULL for the kernel's */
	struct rdmasim_process creator;
	struct rdmasim_scope scope;
	u64 asker;			/* of pages on demand; changed under both locks */
	const struct ib_xrcd *xrcd;	/* of an XRC target */
	struct ib_qp_cap cap;
	u64 opcodes;			/* BIT_ULL(IB_WR_*) that it can carry out */
	u64 dc_key;			/* that an initiator must know, or has last used */
	u32 create_flags;
	u8 port_num;			/* the one last chosen, which counts for it */
	bool is_management;		/* QP0 or QP1, which keeps to its port */
	bool signal_all;
	atomic_t num_groups;		/* multicast groups that it is in */

	enum ib_qp_state state;		/* changed by rdmasim_qp_move() */
	bool dead;			/* being destroyed: run no more */
	unsigned long events;		/* BIT(IB_EVENT_*) not yet delivered */
	struct work_struct work;
	struct hrtimer timer;		/* queues @work; set under sq.lock */
	struct list_head patrol_link;	/* poll.c has the lock of these three */
	u8 patrol;
	bool patrolled;

	struct rdmasim_sq sq;
	struct rdmasim_rq rq;
};

static inline enum ib_qp_state rdmasim_qp_state(const struct rdmasim_qp *qp)
{
	return READ_ONCE(qp->state);
}

static inline struct rdmasim_port *rdmasim_qp_port(const struct rdmasim_qp *qp)
{
	return rdmasim_port(qp->dev, READ_ONCE(qp->port_num));
}

static inline bool rdmasim_qp_is_datagram(const struct rdmasim_qp *qp)
{
	return qp->type == IB_QPT_UD || qp->type == IB_QPT_GSI ||
	       qp->type == IB_QPT_SMI;
}

static inline bool rdmasim_qp_uses_srq(const struct rdmasim_qp *qp)
{
	return qp->xrcd || qp->srq;
}

static inline bool rdmasim_qp_can(const struct rdmasim_qp *qp, unsigned int opcode)
{
	return opcode < BITS_PER_TYPE(qp->opcodes) && qp->opcodes & BIT_ULL(opcode);
}

/* The bytes after a struct rdmasim_send that its list or inline data may take. */
static inline u32 rdmasim_send_room(const struct ib_qp_cap *cap)
{
	return max_t(u32, cap->max_send_sge * sizeof(struct ib_sge),
		     ALIGN(cap->max_inline_data, sizeof(struct ib_sge)));
}

static inline u32 rdmasim_special_qp_index(u32 port_num, u32 qpn)
{
	return 2 * (port_num - 1) + qpn;
}

static __always_inline void rdmasim_qp_put(struct rdmasim_qp *qp)
{
	rdmasim_gate_leave(&qp->slot->gate);
}

/*
 * Finds a QP by an untrusted number, without sleeping. The QP, and so its
 * adapter, stay until rdmasim_qp_put(), which must follow in bounded time.
 */
static __always_inline struct rdmasim_qp *rdmasim_qp_get(struct rdmasim_port *port, u32 qpn)
{
	struct rdmasim_device *dev = port->dev;
	u32 index = qpn & ~dev->profile.xrc_target_qpn_flag;
	struct rdmasim_qp *qp;

	if (unlikely(qpn <= 1))
		index = rdmasim_special_qp_index(port->num, qpn);
	qp = rdmasim_slot_get(&dev->qps, index);
	if (qp && unlikely(qp->qpn != qpn)) {
		rdmasim_qp_put(qp);
		return NULL;
	}
	return qp;
}

/* Tells whoever traces why something was dropped, refused or sent again. */
static inline void rdmasim_explain(const struct rdmasim_qp *qp, const char *why)
{
	trace_rdmasim_verdict(&qp->dev->ibdev, qp->qpn, why);
}

/* The same for what its user has to know. @request is a word in capitals. */
#define rdmasim_qp_report_as(qp, kind, request, ...)					\
	rdmasim_report(&(qp)->dev->reports,						\
		       &(struct rdmasim_subject) { &(qp)->creator, (qp)->qpn, request, kind },	\
		       __VA_ARGS__)

#define rdmasim_qp_report(qp, request, ...) \
	rdmasim_qp_report_as(qp, RDMASIM_FAILURE, request, __VA_ARGS__)

/* Kernel consumers are always served at once, and in order. */
static inline bool rdmasim_qp_is_strict(const struct rdmasim_qp *qp)
{
	return unlikely(READ_ONCE(qp->dev->timing) == RDMASIM_STRICT) && (qp->context || qp->xrcd);
}

/*
 * A QP is allocated with its number. Its owner then gives it its context, ops and
 * rings, unless it is an XRC target, and starts it. Once it has been stopped
 * nothing uses those, and freeing it gives up the number.
 */
struct rdmasim_qp *rdmasim_qp_alloc(struct rdmasim_device *dev,
				    const struct rdmasim_qp_spec *spec);
int rdmasim_qp_start(struct rdmasim_qp *qp, const struct ib_qp_cap *cap);
void rdmasim_qp_stop(struct rdmasim_qp *qp);
void rdmasim_qp_free(struct rdmasim_qp *qp);

/*
 * A shadow is one more responder for @parent, an SRQ's QP that outlives it. It has
 * @parent's number but cannot be found by it, has no send queue, and starts in RESET.
 * Its locks nest inside @parent's. It is allocated on the data path.
 */
struct rdmasim_qp *rdmasim_qp_alloc_shadow(const struct rdmasim_qp *parent);
void rdmasim_qp_free_shadow(struct rdmasim_qp *qp);

/* The calling process if @user, and else the kernel, as reports and rules name them. */
void rdmasim_name_caller(struct rdmasim_process *process, bool user);

/* Stops both halves, for a change of attributes. */
void rdmasim_qp_lock(struct rdmasim_qp *qp);
void rdmasim_qp_unlock(struct rdmasim_qp *qp);

/* Changes the state if it is still @from. Any context. */
bool rdmasim_qp_move(struct rdmasim_qp *qp, enum ib_qp_state from,
		     enum ib_qp_state to);

/* A page that could not be had for one connection must not fail a request of the next. */
static inline void rdmasim_qp_renew_asker(struct rdmasim_qp *qp)
{
	qp->asker = atomic64_inc_return(&qp->dev->last_serial);
}

/* Under rdmasim_qp_lock(): enters RESET, and forgets all work unfinished. */
void rdmasim_qp_reset(struct rdmasim_qp *qp);

#endif

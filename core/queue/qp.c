// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QP's life, and the changes of state that both protocols share.
 */
#include <linux/slab.h>

#include "late.h"

#define DATAGRAM_OPCODES	(RDMASIM_OP(SEND) | RDMASIM_OP(SEND_WITH_IMM) | \
				 BIT_ULL(RDMASIM_WR_NOP))
#define UNRELIABLE_OPCODES	(DATAGRAM_OPCODES | RDMASIM_OP(RDMA_WRITE) | \
				 RDMASIM_OP(RDMA_WRITE_WITH_IMM) | RDMASIM_OP(BIND_MW) | \
				 RDMASIM_OP(LOCAL_INV) | RDMASIM_OP(REG_MR))

void rdmasim_qp_lock(struct rdmasim_qp *qp)
{
	mutex_lock(&qp->sq.lock);
	mutex_lock(&qp->rq.lock);
}

void rdmasim_qp_unlock(struct rdmasim_qp *qp)
{
	mutex_unlock(&qp->rq.lock);
	mutex_unlock(&qp->sq.lock);
}

bool rdmasim_qp_move(struct rdmasim_qp *qp, enum ib_qp_state from,
		     enum ib_qp_state to)
{
	if (cmpxchg(&qp->state, from, to) != from)
		return false;
	trace_rdmasim_state(&qp->dev->ibdev, qp->qpn, from, to);
	return true;
}

void rdmasim_qp_reset(struct rdmasim_qp *qp)
{
	enum ib_qp_state from = xchg(&qp->state, IB_QPS_RESET);

	trace_rdmasim_state(&qp->dev->ibdev, qp->qpn, from, IB_QPS_RESET);
	rdmasim_qp_renew_asker(qp);
	if (qp->rings)
		qp->ops->reset_qp(qp->rings);
	rdmasim_sq_discard(qp);
	rdmasim_late_reset(qp);
	qp->sq.retired = 0;
	WRITE_ONCE(qp->sq.rung, false);
	qp->rq.held = false;
	qp->rq.last_wqe_reported = false;
	qp->rq.empty_polls = 0;
}

static int alloc_number(struct rdmasim_qp *qp)
{
	struct rdmasim_device *dev = qp->dev;
	int index, err;

	if (qp->is_management) {
		qp->qpn = qp->type == IB_QPT_GSI;
		index = rdmasim_special_qp_index(qp->port_num, qp->qpn);
		err = rdmasim_table_populate(&dev->qps, index);
		if (err)
			return err;
		if (test_and_set_bit(index, &dev->special_qps))
			return -EBUSY;
	} else {
		index = rdmasim_table_alloc(&dev->qps);
		if (index < 0)
			return index;
		qp->qpn = index;
		if (qp->xrcd)
			qp->qpn |= dev->profile.xrc_target_qpn_flag;
	}
	qp->slot = rdmasim_table_entry(&dev->qps, index);
	return 0;
}

static void free_number(struct rdmasim_qp *qp)
{
	struct rdmasim_device *dev = qp->dev;

	if (qp->is_management)
		clear_bit(rdmasim_special_qp_index(qp->port_num, qp->qpn), &dev->special_qps);
	else
		rdmasim_table_free(&dev->qps, qp->qpn & ~dev->profile.xrc_target_qpn_flag);
}

static u64 opcodes_of(const struct rdmasim_qp *qp, bool user)
{
	u64 opcodes = qp->dev->profile.send_opcodes;

	/* No provider has the masks in its ring format. */
	if (user)
		opcodes &= ~RDMASIM_MASKED_ATOMICS;
	if (rdmasim_qp_is_datagram(qp))
		return opcodes & DATAGRAM_OPCODES;
	if (qp->type == IB_QPT_UC)
		return opcodes & UNRELIABLE_OPCODES;
	return opcodes;
}

void rdmasim_name_caller(struct rdmasim_process *process, bool user)
{
	*process = (struct rdmasim_process) { .comm = "kernel" };
	if (user) {
		process->pid = task_tgid_nr(current);
		get_task_comm(process->comm, current->group_leader);
	}
}

struct rdmasim_qp *rdmasim_qp_alloc(struct rdmasim_device *dev,
				    const struct rdmasim_qp_spec *spec)
{
	struct rdmasim_qp *qp = kzalloc(dev->link->protocol->qp_size, GFP_KERNEL_ACCOUNT);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);

	qp->dev = dev;
	qp->protocol = dev->link->protocol;
	qp->owner = spec->owner;
	qp->handle = spec->handle;
	qp->type = spec->type;
	qp->xrcd = spec->xrcd;
	qp->send_cq = spec->send_cq;
	qp->recv_cq = spec->recv_cq;
	qp->srq = spec->srq;
	qp->dc_key = spec->dc_key;
	qp->create_flags = spec->create_flags;
	qp->signal_all = spec->signal_all;
	qp->is_management = spec->type == IB_QPT_SMI || spec->type == IB_QPT_GSI;
	qp->port_num = qp->is_management ? spec->port_num : 1;
	qp->opcodes = opcodes_of(qp, !spec->kernel);
	rdmasim_scope_init(&qp->scope, dev, spec->pd, spec->kernel);
	rdmasim_qp_renew_asker(qp);
	rdmasim_engine_init(qp);

	err = alloc_number(qp);
	if (err) {
		kfree(qp);
		return ERR_PTR(err);
	}
	if (!spec->kernel)
		qp->payer = rdmasim_payer_get();
	rdmasim_name_caller(&qp->creator, !spec->kernel);
	return qp;
}

int rdmasim_qp_start(struct rdmasim_qp *qp, const struct ib_qp_cap *cap)
{
	int err;

	qp->cap = *cap;
	err = rdmasim_sq_init(qp);
	if (err)
		return err;
	err = rdmasim_rq_init(qp);
	if (err) {
		rdmasim_sq_destroy(qp);
		return err;
	}

	qp->protocol->init_qp(qp);
	rdmasim_slot_publish(qp->slot, qp);
	return 0;
}

void rdmasim_qp_stop(struct rdmasim_qp *qp)
{
	/* Sockets and connection management let go of the QP. */
	if (qp->protocol->stop_qp)
		qp->protocol->stop_qp(qp);

	/* Doorbells and segments find it by number, and end in bounded time. */
	WRITE_ONCE(qp->dead, true);
	rdmasim_gate_close(&qp->slot->gate);

	/* A kernel post may still be on its way out; emptying its ring waits. */
	if (qp->rings && !qp->context) {
		rdmasim_qp_lock(qp);
		rdmasim_qp_reset(qp);
		rdmasim_qp_unlock(qp);
	}

	/* That leaves its own work item and timer. */
	rdmasim_engine_stop(qp);
	if (qp->protocol->destroy_qp)
		qp->protocol->destroy_qp(qp);
	rdmasim_rq_destroy(qp);
	rdmasim_sq_destroy(qp);
}

void rdmasim_qp_free(struct rdmasim_qp *qp)
{
	free_number(qp);
	rdmasim_payer_put(qp->payer);
	kfree(qp);
}

struct rdmasim_qp *rdmasim_qp_alloc_shadow(const struct rdmasim_qp *parent)
{
	size_t size = parent->protocol->qp_size;
	static struct lock_class_key sq_class, rq_class;
	struct rdmasim_qp *qp;

	qp = rdmasim_alloc_for(parent->payer,
			       size + struct_size(qp->rq.recv, sge, parent->srq->max_sge));
	if (!qp)
		return NULL;

	memset(qp, 0, size);
	qp->dev = parent->dev;
	qp->protocol = parent->protocol;
	qp->owner = &rdmasim_nobody;
	qp->handle = parent->handle;
	qp->qpn = parent->qpn;
	qp->type = parent->type;
	qp->send_cq = parent->send_cq;
	qp->recv_cq = parent->recv_cq;
	qp->srq = parent->srq;
	qp->context = parent->context;
	qp->payer = parent->payer;
	qp->creator = parent->creator;
	qp->scope = parent->scope;
	qp->port_num = parent->port_num;
	qp->rq.recv = (void *)qp + size;

	rdmasim_engine_init(qp);
	lockdep_set_class(&qp->sq.lock, &sq_class);
	lockdep_set_class(&qp->rq.lock, &rq_class);
	/* While it has no rings, so that it gets no room to fetch a request into. */
	rdmasim_sq_init(qp);
	qp->ops = parent->ops;
	qp->rings = parent->rings;
	qp->protocol->init_qp(qp);
	return qp;
}

void rdmasim_qp_free_shadow(struct rdmasim_qp *qp)
{
	WRITE_ONCE(qp->dead, true);
	rdmasim_engine_stop(qp);
	qp->protocol->destroy_qp(qp);
	kvfree(qp);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * A DC target's connections. Each is a shadow of the target, and an ordinary responder.
 * So an error ends only the connection that it happens on.
 */
#include "dc.h"

/* The low bits of a token are its connection's index. */
#define MAX_CONNECTIONS		1024

struct connection {
	struct rdmasim_transport_qp *shadow;	/* is kept for the next connection */
	unsigned long last_heard;		/* in jiffies */
	bool used;				/* its initiator has shown the token */
};

/* Under the target's rq.lock, as are the tags of its shadows. */
struct rdmasim_dc_target {
	u32 last_token;
	u32 num_shadows;
	DECLARE_BITMAP(open, MAX_CONNECTIONS);
	struct connection connections[MAX_CONNECTIONS];
};

/* The initiator will not finish its message, so the receive has to go back to its owner. */
static void abort_receive(struct rdmasim_qp *qp)
{
	struct rdmasim_completion done = { .wc.status = IB_WC_REM_ABORT_ERR };

	if (qp->rq.held)
		rdmasim_rq_complete(qp, qp->srq, &done);
}

static void close(struct rdmasim_dc_target *target, u32 index)
{
	struct rdmasim_transport_qp *shadow = target->connections[index].shadow;

	rdmasim_qp_lock(&shadow->qp);
	abort_receive(&shadow->qp);
	rdmasim_responder_reset(shadow);
	WRITE_ONCE(shadow->qp.state, IB_QPS_RESET);
	rdmasim_qp_unlock(&shadow->qp);
	__clear_bit(index, target->open);
}

void rdmasim_dc_close_all(struct rdmasim_transport_qp *tq)
{
	u32 index;

	mutex_lock(&tq->qp.rq.lock);
	if (tq->target)
		for_each_set_bit(index, tq->target->open, MAX_CONNECTIONS)
			close(tq->target, index);
	mutex_unlock(&tq->qp.rq.lock);
}

void rdmasim_dc_destroy(struct rdmasim_transport_qp *tq)
{
	u32 index;

	for (index = 0; tq->target && index < tq->target->num_shadows; index++)
		rdmasim_qp_free_shadow(&tq->target->connections[index].shadow->qp);
	kvfree(tq->target);
}

/* The way back: the target's own settings, and the sender's address. */
static struct rdmasim_path path_back(struct rdmasim_transport_qp *tq,
				     const struct rdmasim_origin *origin)
{
	struct rdmasim_path path = *rdmasim_path(tq);

	path.av.global = origin->sgid;
	if (origin->sgid) {
		path.av.dgid = *origin->sgid;
	} else {
		path.av.dlid = origin->slid;
		path.av.sl = origin->sl;
		path.av.src_path_bits = origin->dlid_path_bits;
	}
	return path;
}

static bool is_from_initiator(struct rdmasim_transport_qp *shadow,
			      const struct rdmasim_segment *request)
{
	const struct rdmasim_path *path = rdmasim_path(shadow);

	return shadow->attr.dest_qpn == request->src_qpn &&
	       rdmasim_came_by(path, path->port, &request->origin);
}

/*
 * Returns the connection that @request has opened before, and ends those that it replaces.
 * An adapter that is made anew repeats its sessions. Its requests would pass for duplicates
 * on a connection that has been used, so that is never given out again.
 */
static struct rdmasim_transport_qp *find_session(struct rdmasim_dc_target *target,
						 const struct rdmasim_segment *request)
{
	struct rdmasim_transport_qp *shadow;
	u32 index;

	for_each_set_bit(index, target->open, MAX_CONNECTIONS) {
		shadow = target->connections[index].shadow;
		if (!is_from_initiator(shadow, request))
			continue;
		if (shadow->dc.session == request->dc.session && !target->connections[index].used &&
		    shadow->resp.expected_psn == request->psn) {
			target->connections[index].last_heard = jiffies;
			return shadow;
		}
		if ((s32)(request->dc.session - shadow->dc.session) > 0)
			close(target, index);
	}
	return NULL;
}

/* Returns the index of a connection that is not open, or MAX_CONNECTIONS. */
static u32 make_room(struct rdmasim_dc_target *target)
{
	unsigned long forsaken = jiffies - msecs_to_jiffies(RDMASIM_DC_FORSAKEN_MS);
	u32 index = find_first_zero_bit(target->open, MAX_CONNECTIONS), oldest = 0;
	const struct connection *connections = target->connections;

	if (index < MAX_CONNECTIONS)
		return index;

	for (index = 1; index < MAX_CONNECTIONS; index++)
		if (time_before(connections[index].last_heard, connections[oldest].last_heard))
			oldest = index;
	if (time_after(connections[oldest].last_heard, forsaken))
		return MAX_CONNECTIONS;
	close(target, oldest);
	return oldest;
}

static struct rdmasim_transport_qp *open(struct rdmasim_transport_qp *tq,
					 const struct rdmasim_segment *request)
{
	struct rdmasim_dc_target *target = tq->target;
	struct rdmasim_transport_qp *shadow;
	u32 index = make_room(target);
	struct rdmasim_qp *qp;

	if (index == MAX_CONNECTIONS)
		return NULL;
	if (index == target->num_shadows) {
		qp = rdmasim_qp_alloc_shadow(&tq->qp);
		if (!qp)
			return NULL;
		target->connections[target->num_shadows++].shadow = to_transport_qp(qp);
	}
	shadow = target->connections[index].shadow;
	target->connections[index].last_heard = jiffies;
	target->connections[index].used = false;
	target->last_token = (target->last_token + MAX_CONNECTIONS) ?: MAX_CONNECTIONS;
	__set_bit(index, target->open);

	rdmasim_qp_lock(&shadow->qp);
	rdmasim_qp_renew_asker(&shadow->qp);
	shadow->attr = tq->attr;
	shadow->attr.paths[0] = path_back(tq, &request->origin);
	shadow->attr.dest_qpn = request->src_qpn;
	shadow->attr.max_dest_rd_atomic = tq->qp.dev->profile.attr.max_qp_rd_atom;
	shadow->dc.session = request->dc.session;
	shadow->dc.token = target->last_token | index;
	shadow->resp.expected_psn = request->psn;
	shadow->resp.placed_psn = request->psn - 1;
	WRITE_ONCE(shadow->qp.state, IB_QPS_RTR);
	rdmasim_qp_unlock(&shadow->qp);

	rdmasim_qp_count(tq, RDMASIM_DC_CONNECTIONS);
	return shadow;
}

static bool has_table(struct rdmasim_transport_qp *tq)
{
	if (tq->target)
		return true;
	tq->target = rdmasim_alloc_for(tq->qp.payer, sizeof(*tq->target));
	if (!tq->target)
		return false;

	memset(tq->target, 0, sizeof(*tq->target));
	/* An earlier target may have had this QP number. */
	tq->target->last_token = round_down(get_random_u32(), MAX_CONNECTIONS);
	return true;
}

static void answer_connect(struct rdmasim_transport_qp *tq, const struct rdmasim_segment *request,
			   u8 syndrome, u32 token)
{
	struct rdmasim_path path = path_back(tq, &request->origin);
	struct rdmasim_segment answer = {
		.operation = RDMASIM_ACK,
		.flags = RDMASIM_ONLY | RDMASIM_NESTED | (request->flags & RDMASIM_REPEATED),
		.pkey = rdmasim_pkey(path.port, path.pkey_index),
		.syndrome = syndrome,
		.mtu_shift = RDMASIM_ONE_PACKET,
		.dest_qpn = request->src_qpn,
		/* So that a copy of it which comes late acknowledges nothing. */
		.psn = request->psn - 1,
		.dc = { request->dc.session, token },
	};

	rdmasim_transmit(tq, path.port, &path.av, &answer);
}

static void take_connect(struct rdmasim_transport_qp *tq, const struct rdmasim_segment *request)
{
	struct rdmasim_transport_qp *shadow = NULL;

	if (request->dc_key != tq->qp.dc_key) {
		rdmasim_segment_report(tq, request,
				       "QP 0x%x has the wrong access key for this target",
				       request->src_qpn);
		rdmasim_qp_count(tq, RDMASIM_TX_ERROR_NAKS);
		rdmasim_qp_count(tq, RDMASIM_TX_ACCESS_NAKS);
		answer_connect(tq, request, IB_NAK_REMOTE_ACCESS_ERROR, 0);
		return;
	}

	if (has_table(tq))
		shadow = find_session(tq->target, request) ?: open(tq, request);
	if (shadow) {
		answer_connect(tq, request, AETH_ACK_NO_CREDITS, shadow->dc.token);
	} else {
		rdmasim_explain(&tq->qp, "no room for another connection");
		answer_connect(tq, request, IB_RNR_NAK | tq->attr.min_rnr_timer, 0);
	}
}

static struct connection *find_token(struct rdmasim_dc_target *target,
				     const struct rdmasim_segment *request)
{
	u32 index = request->dc.token % MAX_CONNECTIONS;
	struct rdmasim_transport_qp *shadow;

	if (!target || !test_bit(index, target->open))
		return NULL;
	shadow = target->connections[index].shadow;
	if (shadow->dc.token != request->dc.token || shadow->dc.session != request->dc.session ||
	    !is_from_initiator(shadow, request))
		return NULL;
	return &target->connections[index];
}

int rdmasim_dc_respond(struct rdmasim_transport_qp *tq, struct rdmasim_segment *request)
{
	struct connection *connection;
	struct rdmasim_qp *qp;
	int err = 0;

	if (request->operation == RDMASIM_CONNECT && !request->dc.token) {
		take_connect(tq, request);
		return 0;
	}
	connection = find_token(tq->target, request);
	if (!connection) {
		rdmasim_qp_note(tq, RDMASIM_DROP_BAD_QP, "its connection has ended");
		return 0;
	}
	if (request->operation == RDMASIM_DISCONNECT) {
		close(tq->target, connection - tq->target->connections);
		return 0;
	}

	connection->last_heard = jiffies;
	connection->used = true;
	if (request->operation == RDMASIM_CONNECT)
		return 0;

	qp = &connection->shadow->qp;
	mutex_lock(&qp->rq.lock);
	if (rdmasim_qp_state(qp) == IB_QPS_RTR)
		err = rdmasim_respond_reliable(connection->shadow, request);
	/* Before the engine can flush it, which would say that the target had failed. */
	if (rdmasim_qp_state(qp) == IB_QPS_ERR)
		abort_receive(qp);
	mutex_unlock(&qp->rq.lock);

	/* The engine has failed only the shadow, but no connection can complete any more. */
	if (READ_ONCE(qp->recv_cq->overrun) && rdmasim_qp_fail(&tq->qp))
		rdmasim_qp_event(&tq->qp, IB_EVENT_QP_FATAL);
	return err;
}

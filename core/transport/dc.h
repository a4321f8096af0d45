/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Dynamically connected QPs. The packets are our own.
 *
 * An initiator is an RC requester whose peer changes. Once all that it has sent is
 * acknowledged, it sends DISCONNECT, and then CONNECT to the next target, with the access
 * key, its next PSN and a new session number. The target answers with an ACK that has a
 * token, an RNR NAK if it has no room, or a remote access error for a wrong key. From then
 * on the two speak RC, with the session and the token in each packet.
 *
 * A target gives no token twice, and an initiator no session. So no packet that has
 * lingered is taken for one of a later connection, and a target can forget a connection
 * without ever carrying out a request twice. It does so when it is full, with one that has
 * long been silent. An initiator that waits, for a receive or for a time-out, prevents that
 * by sending CONNECT with its token now and then.
 */
#ifndef RDMASIM_DC_H
#define RDMASIM_DC_H

#include "transport.h"

/*
 * How long a waiting initiator stays silent, and how long a full target bears with it.
 * A full target's reminders must not swamp a slow machine, which would then lose them.
 */
#define RDMASIM_DC_REMINDER_MS	6000
#define RDMASIM_DC_FORSAKEN_MS	(5 * RDMASIM_DC_REMINDER_MS)

/* initiator.c, under sq.lock. Whether @wqe is for the target that it is connected to. */
bool rdmasim_dc_reaches(struct rdmasim_transport_qp *tq, const struct rdmasim_wqe *wqe);
/* If not, takes the next step there. Returns its cost, or 0 if it has to wait. */
u32 rdmasim_dc_connect(struct rdmasim_transport_qp *tq, struct rdmasim_wqe *wqe);
/* Ends the session, if there is one. No rq.lock may be held. */
void rdmasim_dc_disconnect(struct rdmasim_transport_qp *tq);
/* After each run: does so if it has failed or idles, and reminds the target if it waits. */
void rdmasim_dc_linger(struct rdmasim_transport_qp *tq);

/* target.c, under rq.lock. Returns as rdmasim_transport_receive(). */
int rdmasim_dc_respond(struct rdmasim_transport_qp *tq, struct rdmasim_segment *request);
/* Under sq.lock instead: ends the connections of a target that has failed. */
void rdmasim_dc_close_all(struct rdmasim_transport_qp *tq);
/* Once the target cannot be found. */
void rdmasim_dc_destroy(struct rdmasim_transport_qp *tq);

#endif

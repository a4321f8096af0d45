// SPDX-License-Identifier: GPL-2.0-only
/*
 * MPA against a mock peer. The first adapter speaks revision 2 and does not ask
 * for CRCs. The second speaks only revision 1, and does.
 */
#include <poll.h>
#include <unistd.h>

#include "lib/peer.h"

#define READY_BITS	(PEER_TO_PEER | READY_BY_SEND | READY_BY_WRITE | READY_BY_READ)

static struct rdma_cm_id *listener;
static struct peer peer;
static struct end end;

static void dial(const struct adapter *adapter)
{
	listener = listen_on(adapter, 0, 4);
	open_in_init(&end, adapter);
	peer_dial(&peer, listener);
}

static struct offer enhanced(uint32_t word)
{
	return (struct offer){ .flags = ENHANCED, .revision = 2, .word = word };
}

static struct offer accepted(const struct offer *request, struct news *news)
{
	peer_write_offer(&peer, REQUEST_KEY, request);
	*news = EXPECT_NEWS(listener, CONNECT_REQUEST);
	accept_request(&end, news->id);
	EXPECT_NEWS(end.id, ESTABLISHED);
	return peer_read_offer(&peer, REPLY_KEY);
}

static void check_listener_still_works(void)
{
	struct news news;

	peer_dial(&peer, listener);
	CHECK(!(accepted(&(struct offer){ .revision = 1 }, &news).flags & REJECTED));
}

static void private_data_of_revision(long revision)
{
	struct offer request = revision == 2 ? enhanced(DEPTHS(4, 4)) : (struct offer){};
	struct offer reply;
	struct news news;

	request.revision = revision;
	request.length = 255;
	fill_pattern(request.data, request.length, 1);
	dial(&adapters[0]);
	end.private_data = "odd";
	end.private_length = 3;

	reply = accepted(&request, &news);
	CHECK_EQ(news.private_length, 255);
	CHECK(has_pattern(news.private_data, 255, 1));
	CHECK_EQ(reply.revision, revision);
	CHECK_EQ(reply.flags, request.flags);
	CHECK_EQ(reply.length, 3);
	CHECK_OK(memcmp(reply.data, "odd", 3));

	/* Frames go on from wherever the private data ended. */
	peer_write_frame(&peer, read_frame(1, 0, 0, 0));
	CHECK_EQ(peer_read_frame(&peer)->stag, SINK_STAG);
}

static void either_end_turns_crcs_on(long asker)
{
	struct offer request = { .revision = 1, .flags = asker == 0 ? WITH_CRC : 0 };
	struct news news;

	dial(&adapters[asker]);
	CHECK_EQ(accepted(&request, &news).flags, WITH_CRC);
}

static void request_comes_a_byte_at_a_time(void)
{
	static const char request[] = REQUEST_KEY "\x10\x02\x00\x06\x00\x02\x00\x03hi";
	struct news news;

	dial(&adapters[0]);
	for (size_t i = 0; i < sizeof(request) - 1; i++) {
		peer_write(&peer, request + i, 1);
		usleep(2000);
	}
	news = EXPECT_NEWS(listener, CONNECT_REQUEST);
	CHECK_EQ(news.initiator_depth, 2);
	CHECK_EQ(news.responder_resources, 3);
	CHECK_OK(memcmp(news.private_data, "hi", 2));
}

static void responder_meets_the_depths(void)
{
	struct offer request = enhanced(DEPTHS(2, 7));
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct news news;

	dial(&adapters[0]);
	CHECK_EQ(accepted(&request, &news).word, DEPTHS(7, 2));
	CHECK_OK(ibv_query_qp(end.qp, &attr, IBV_QP_MAX_QP_RD_ATOMIC, &init));
	CHECK_EQ(attr.max_rd_atomic, 2);
	CHECK_EQ(attr.max_dest_rd_atomic, 7);
}

static void responder_keeps_to_its_limit(void)
{
	struct offer request = enhanced(DEPTHS(1000, 1000));
	struct news news;

	dial(&adapters[0]);
	CHECK_EQ(accepted(&request, &news).word, DEPTHS(end.limits.max_qp_rd_atom, 4));
	CHECK_EQ(news.responder_resources, end.limits.max_qp_rd_atom);
}

static void responder_waits_for_the_ready_message(long offered)
{
	struct offer request = enhanced(PEER_TO_PEER | offered);
	uint32_t chosen = offered == READY_BY_READ ? READY_BY_READ : READY_BY_WRITE;
	struct news news;
	struct frame *frame;

	dial(&adapters[0]);
	end.attr.max_dest_rd_atomic = 0;
	CHECK_EQ(accepted(&request, &news).word & READY_BITS, PEER_TO_PEER | chosen);
	prepare(&end, &end, IBV_WR_SEND, 5);
	post(&end);
	usleep(300 * 1000);
	CHECK(stays_silent(peer.fd));

	peer_write_frame(&peer, chosen == READY_BY_READ ? read_frame(1, 1, 0, 0) :
			 tagged_frame(OP_WRITE, 1, 0, 0));
	frame = peer_read_frame(&peer);
	CHECK_EQ(frame->rdmap & 15, OP_SEND);
	CHECK_EQ(frame->length, 5);
	if (chosen == READY_BY_READ)
		CHECK_EQ(peer_read_frame(&peer)->rdmap & 15, OP_RESPONSE);
}

static void responder_of_revision_1_may_send_first(void)
{
	peer_open_connected(&peer, &end, false);
	prepare(&end, &end, IBV_WR_SEND, 5);
	post(&end);
	CHECK_EQ(peer_read_frame(&peer)->length, 5);
}

enum { WANTS_MARKERS, TOO_MUCH_DATA };

static void request_is_rejected(long why)
{
	struct offer request = { .revision = 1 };

	request.flags = why == WANTS_MARKERS ? MARKERS : 0;
	request.length = why == TOO_MUCH_DATA ? 256 : 0;
	dial(&adapters[0]);
	peer_write_offer(&peer, REQUEST_KEY, &request);
	CHECK_EQ(peer_read_offer(&peer, REPLY_KEY).flags, REJECTED);
	CHECK_OK(peer_ending(&peer));
	check_listener_still_works();
}

enum { HTTP, REPLY_AS_REQUEST, REVISION_0, REVISION_3, HUGE_LENGTH, NO_WORD };

static void garbage_loses_its_connection(long kind)
{
	static const char garbage[][21] = {
		[HTTP] = "GET / HTTP/1.0\r\n\r\n",
		[REPLY_AS_REQUEST] = REPLY_KEY "\x00\x01\x00\x00",
		[REVISION_0] = REQUEST_KEY "\x00\x00\x00\x00",
		[REVISION_3] = REQUEST_KEY "\x00\x03\x00\x00",
		[HUGE_LENGTH] = REQUEST_KEY "\x00\x01\x02\x01",
		[NO_WORD] = REQUEST_KEY "\x10\x02\x00\x00",
	};
	long before = counter_of(&adapters[0], "drop_bad_opcode");
	double since = 0;

	dial(&adapters[0]);
	peer_write(&peer, garbage[kind], kind == HTTP ? strlen(garbage[kind]) : 20);
	CHECK_EQ(peer_ending(&peer), ECONNRESET);
	while (counter_of(&adapters[0], "drop_bad_opcode") != before + 1)
		CHECK(keep_waiting(&since));
	check_listener_still_works();
}

static void silent_crowd_shuts_nobody_out(void)
{
	struct peer oldest, silent;
	double start;

	listener = listen_on(&adapters[0], 0, 4);
	open_in_init(&end, &adapters[0]);
	start = seconds_now();
	peer_dial(&oldest, listener);
	for (int i = 0; i < 128; i++)
		peer_dial(&silent, listener);
	CHECK_EQ(peer_ending(&oldest), ECONNRESET);
	if (seconds_now() - start > 9)
		skip_on_this_machine("the guest is so slow that the time-out came first");
	check_listener_still_works();
}

/* iw_cm has one queue for all events, and drops those whose listener has gone. */
static void wait_for_queued_requests(void)
{
	struct rdma_cm_id *other = listen_on(&adapters[0], 0, 1);
	struct peer last;

	peer_dial(&last, other);
	peer_write_offer(&last, REQUEST_KEY, &(struct offer){ .revision = 1 });
	EXPECT_NEWS(other, CONNECT_REQUEST);
}

static void backlog_is_bounded(void)
{
	struct pollfd answers[5];
	struct peer crowd[5];

	listener = listen_on(&adapters[0], 0, 4);
	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++) {
		peer_dial(&crowd[i], listener);
		peer_write_offer(&crowd[i], REQUEST_KEY, &(struct offer){ .revision = 1 });
		answers[i] = (struct pollfd){ .fd = crowd[i].fd, .events = POLLIN };
	}
	CHECK_EQ(poll(answers, ARRAY_SIZE(answers), PATIENCE_SECONDS * 1000), 1);

	/* The other four are rejected when the application gives up. */
	wait_for_queued_requests();
	CHECK_OK(rdma_destroy_id(listener));
	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++)
		CHECK_EQ(peer_read_offer(&crowd[i], REPLY_KEY).flags, REJECTED);
}

static void accept_fails_once_the_initiator_has_gone(void)
{
	struct rdma_conn_param param;
	struct rdma_cm_id *request;

	dial(&adapters[0]);
	peer_write_offer(&peer, REQUEST_KEY, &(struct offer){ .revision = 1 });
	request = EXPECT_NEWS(listener, CONNECT_REQUEST).id;
	CHECK_OK(shutdown(peer.fd, SHUT_WR));
	CHECK_EQ(peer_ending(&peer), ECONNRESET);
	param = cm_parameters(&end);
	CHECK_EQ(rdma_accept(request, &param), -1);
	CHECK_EQ(errno, ECONNRESET);
	check_listener_still_works();
}

static struct offer asked(const struct adapter *adapter)
{
	open_in_init(&end, adapter);
	peer_answer(&peer, &end);
	return peer_read_offer(&peer, REQUEST_KEY);
}

static void initiator_sends_the_ready_message(void)
{
	struct offer request = asked(&adapters[0]);
	struct offer reply = enhanced(PEER_TO_PEER | READY_BY_WRITE | DEPTHS(3, 6));
	struct frame *ready;
	struct news news;

	CHECK_EQ(request.flags, ENHANCED);
	CHECK_EQ(request.revision, 2);
	CHECK_EQ(request.word, PEER_TO_PEER | READY_BY_WRITE | DEPTHS(4, 4));

	reply.flags |= WITH_CRC;
	peer.crc = true;
	peer_write_offer(&peer, REPLY_KEY, &reply);
	news = EXPECT_NEWS(end.id, ESTABLISHED);
	CHECK_EQ(news.initiator_depth, 3);
	CHECK_EQ(news.responder_resources, 6);
	ready = peer_read_frame(&peer);
	CHECK_EQ(ready->ddp, TAGGED | LAST | 1);
	CHECK_EQ(ready->rdmap & 15, OP_WRITE);
	CHECK_EQ(ready->length, 0);
}

static void initiator_of_revision_1(void)
{
	struct offer request = asked(&adapters[1]);

	CHECK_EQ(request.flags, WITH_CRC);
	CHECK_EQ(request.revision, 1);
	peer_write_offer(&peer, REPLY_KEY, &request);
	EXPECT_NEWS(end.id, ESTABLISHED);
	CHECK(stays_silent(peer.fd));
}

static void initiator_falls_back_to_revision_1(void)
{
	struct offer request;
	int fd;

	open_in_init(&end, &adapters[0]);
	end.private_data = "again";
	end.private_length = 5;
	fd = peer_answer(&peer, &end);
	CHECK_EQ(peer_read_offer(&peer, REQUEST_KEY).revision, 2);
	close(peer.fd);

	CHECK(becomes_readable(fd));
	peer.fd = accept(fd, NULL, NULL);
	request = peer_read_offer(&peer, REQUEST_KEY);
	CHECK_EQ(request.revision, 1);
	CHECK_EQ(request.flags, 0);
	CHECK_OK(memcmp(request.data, "again", 5));
	close(peer.fd);
	CHECK_EQ(EXPECT_NEWS(end.id, REJECTED).status, -ECONNRESET);
}

enum { TOO_DEEP = 0x2006, NO_READY_MESSAGE = 0x2007 };

static void initiator_terminates(long cause)
{
	struct offer reply = enhanced(cause == TOO_DEEP ? DEPTHS(4, 1000) :
				      PEER_TO_PEER | READY_BY_SEND);

	asked(&adapters[0]);
	peer_write_offer(&peer, REPLY_KEY, &reply);
	peer_expect_terminate(&peer, cause);
	CHECK_EQ(EXPECT_NEWS(end.id, CONNECT_ERROR).status, -EPROTONOSUPPORT);
}

static void initiator_refuses_markers(void)
{
	asked(&adapters[0]);
	peer_write_offer(&peer, REPLY_KEY, &(struct offer){ .flags = MARKERS, .revision = 1 });
	CHECK_EQ(EXPECT_NEWS(end.id, CONNECT_ERROR).status, -EPROTONOSUPPORT);
	CHECK_OK(peer_ending(&peer));
}

static void initiator_refuses_garbage(void)
{
	asked(&adapters[0]);
	peer_write(&peer, "220 ready\r\n", 11);
	CHECK_EQ(EXPECT_NEWS(end.id, CONNECT_ERROR).status, -EPROTO);
}

static void destroying_the_qp_ends_the_attempt(void)
{
	asked(&adapters[0]);
	CHECK_OK(ibv_destroy_qp(end.qp));
	CHECK_EQ(EXPECT_NEWS(end.id, CONNECT_ERROR).status, -ECONNABORTED);
	CHECK_EQ(peer_ending(&peer), ECONNRESET);
}

/* Every way to stall at once, since each takes its time. */
static void stalled_peers_time_out(void)
{
	struct offer request = enhanced(PEER_TO_PEER | READY_BY_WRITE);
	struct peer silent, half_request, half_frame[2], never_closes, never_replies;
	struct end halved[2], closed, asking, a, b;
	uint8_t bytes[1024];
	struct news news;

	open_connected(&a, &b, IBV_QPT_RC);
	open_in_init(&asking, &adapters[0]);
	peer_answer(&never_replies, &asking);

	dial(&adapters[0]);
	accepted(&request, &news);
	peer_dial(&silent, listener);
	peer_dial(&half_request, listener);
	peer_write(&half_request, REQUEST_KEY, 10);
	for (int crc = 0; crc < 2; crc++) {
		peer_open_connected(&half_frame[crc], &halved[crc], crc);
		post_recv(&halved[crc], 1, 0, 1000);
		peer_write(&half_frame[crc], bytes,
			   encode_frame(&half_frame[crc], send_frame(1, 900), bytes) / 2);
	}
	peer_open_connected(&never_closes, &closed, false);
	CHECK_OK(rdma_disconnect(closed.id));
	check_send(&a, &b, 1000);

	CHECK_EQ(peer_ending(&peer), ECONNRESET);
	CHECK_EQ(EXPECT_NEWS(end.id, DISCONNECTED).status, -ETIMEDOUT);
	CHECK_EQ(peer_ending(&silent), ECONNRESET);
	CHECK_EQ(peer_ending(&half_request), ECONNRESET);
	for (int crc = 0; crc < 2; crc++) {
		CHECK_EQ(peer_ending(&half_frame[crc]), ECONNRESET);
		EXPECT(halved[crc].recv_cq, IBV_WC_WR_FLUSH_ERR);
	}
	CHECK_EQ(EXPECT_NEWS(asking.id, UNREACHABLE).status, -ETIMEDOUT);
	CHECK_EQ(send(never_closes.fd, bytes, 1, MSG_NOSIGNAL), -1);

	/* A connection that is merely idle has no time-out. */
	check_send(&a, &b, 1000);
}

static const struct test_case cases[] = {
	CASE_WITH(private_data_of_revision, 1),
	CASE_WITH(private_data_of_revision, 2),
	CASE_WITH(either_end_turns_crcs_on, 0),
	CASE_WITH(either_end_turns_crcs_on, 1),
	CASE(request_comes_a_byte_at_a_time),
	CASE(responder_meets_the_depths),
	CASE(responder_keeps_to_its_limit),
	CASE_WITH(responder_waits_for_the_ready_message, READY_BY_WRITE),
	CASE_WITH(responder_waits_for_the_ready_message, READY_BY_READ),
	CASE_WITH(responder_waits_for_the_ready_message, READY_BY_SEND),
	CASE(responder_of_revision_1_may_send_first),
	CASE_WITH(request_is_rejected, WANTS_MARKERS),
	CASE_WITH(request_is_rejected, TOO_MUCH_DATA),
	CASE_WITH(garbage_loses_its_connection, HTTP),
	CASE_WITH(garbage_loses_its_connection, REPLY_AS_REQUEST),
	CASE_WITH(garbage_loses_its_connection, REVISION_0),
	CASE_WITH(garbage_loses_its_connection, REVISION_3),
	CASE_WITH(garbage_loses_its_connection, HUGE_LENGTH),
	CASE_WITH(garbage_loses_its_connection, NO_WORD),
	CASE(silent_crowd_shuts_nobody_out),
	CASE(backlog_is_bounded),
	CASE(accept_fails_once_the_initiator_has_gone),
	CASE(initiator_sends_the_ready_message),
	CASE(initiator_of_revision_1),
	CASE(initiator_falls_back_to_revision_1),
	CASE_WITH(initiator_terminates, TOO_DEEP),
	CASE_WITH(initiator_terminates, NO_READY_MESSAGE),
	CASE(initiator_refuses_markers),
	CASE(initiator_refuses_garbage),
	CASE(destroying_the_qp_ends_the_attempt),
	CASE(stalled_peers_time_out),
};

MAIN_ON_ADAPTERS(cases)

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every operation at every awkward size, between two processes, with each byte
 * checked. Both ends derive the same plan, in which each step has bytes of its
 * own. When it has run, both buffers must hold the whole pattern and no more.
 *
 * roce_traffic -d DEVICE -g GID_INDEX [-t rc|xrc|ud] [-m GROUP] [-n STEPS]
 *		[-o ACK_TIMEOUT_CODE] [-s SHORTEST] [-r LONGEST_READ] [SERVER]
 */
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/xrc.h"

#define TCP_PORT	"18515"
#define MAX_STEPS	512
#define DEPTH		8
#define GAP		48		/* before a step's bytes, with room for a GRH */
#define JUNK_KEY	0xdeadbe00
#define MULTICAST_QPN	0xffffff
/* UDP, BTH, DETH and ICRC. */
#define UD_HEADERS	(8 + 12 + 8 + 4)

struct step {
	enum ibv_wr_opcode opcode;
	uint32_t offset;
	uint32_t length;
	uint64_t atomics_before;
};

/* What each end tells the other. Both run on the same kind of machine. */
struct card {
	union ibv_gid gid;
	uint64_t addr;
	uint32_t rkey;
	uint32_t qpn;
	uint32_t srqn;
	uint16_t lid;
};

static enum ibv_qp_type type = IBV_QPT_RC;
static int num_steps = 70, timeout_code = 17, shortest;
static uint32_t longest_read = UINT32_MAX;
static const char *server;
static union ibv_gid group;
static bool to_group;

static struct step steps[MAX_STEPS];
static uint64_t num_atomics;
static uint8_t *buffer;		/* starts with the word that atomics work on */
static size_t buffer_size;

static struct end end;
static struct ibv_mr *mr;
static struct ibv_srq *srq;
static struct card own, peer;

static bool is_atomic(const struct step *step)
{
	return step->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ||
	       step->opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
}

static bool has_immediate(const struct step *step)
{
	return step->opcode == IBV_WR_SEND_WITH_IMM || step->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static bool is_send(const struct step *step)
{
	return step->opcode == IBV_WR_SEND || step->opcode == IBV_WR_SEND_WITH_IMM;
}

static bool starts_here(const struct step *step)
{
	return step->opcode == IBV_WR_RDMA_READ ? !server : !!server;
}

static void make_plan(uint32_t mtu)
{
	/* The counts have no common factor, so each opcode meets each size. */
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE,
		IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_RDMA_READ,
		IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_ATOMIC_CMP_AND_SWP,
	};
	const uint32_t sizes[] = { 1, shortest, 130, mtu - 1, mtu, mtu + 1, 2 * mtu,
				   2 * mtu + 1, 5 * mtu + 3, 65536 + 7 };
	int num_opcodes = type == IBV_QPT_UD ? 2 : ARRAY_SIZE(opcodes);
	int num_sizes = type == IBV_QPT_UD ? 5 : ARRAY_SIZE(sizes);

	buffer_size = sizeof(uint64_t);
	for (int i = 0; i < num_steps; i++) {
		struct step *step = &steps[i];

		step->opcode = opcodes[i % num_opcodes];
		step->offset = buffer_size + GAP;
		step->length = is_atomic(step) ? sizeof(uint64_t) : sizes[i % num_sizes];
		if (step->opcode == IBV_WR_RDMA_READ && step->length > longest_read)
			step->length = longest_read;
		step->atomics_before = num_atomics;
		num_atomics += is_atomic(step);
		buffer_size = (step->offset + step->length + 7) & ~7;
	}
}

static void fill(uint8_t *bytes, const struct step *step)
{
	for (uint32_t at = step->offset; at < step->offset + step->length; at++)
		bytes[at] = (at * 2654435761u >> 24) | 1;
}

static void check_buffer(void)
{
	uint8_t *expected = calloc(1, buffer_size);

	CHECK(expected);
	for (struct step *step = steps; step < steps + num_steps; step++) {
		if (!is_atomic(step))
			fill(expected, step);
		else if (server)
			*(uint64_t *)(expected + step->offset) = step->atomics_before;
	}
	if (!server)
		*(uint64_t *)expected = num_atomics;
	CHECK(!memcmp(buffer, expected, buffer_size));
}

static void make_buffer(void)
{
	buffer = calloc(1, buffer_size);
	CHECK(buffer);
	for (struct step *step = steps; step < steps + num_steps; step++)
		if (!is_atomic(step) && starts_here(step))
			fill(buffer, step);
	mr = CHECK(ibv_reg_mr(end.pd, buffer, buffer_size, ACCESS_ALL));
	own.addr = (uintptr_t)buffer;
	own.rkey = mr->rkey;
}

static void make_qp(void)
{
	end.init.cap.max_recv_wr = MAX_STEPS + 1;
	if (type == IBV_QPT_XRC_SEND && !server) {
		struct ibv_xrcd *xrcd = CHECK(try_xrc_domain(end.context, -1, O_CREAT));

		srq = CHECK(try_xrc_srq(&end, xrcd, MAX_STEPS + 1));
		CHECK(!ibv_get_srq_num(srq, &own.srqn));
		end.qp = CHECK(try_xrc_target(xrcd));
	} else {
		create_qp(&end, type);
	}
	own.qpn = end.qp->qp_num;
	own.gid = end.gid;
	own.lid = end.port.lid;
}

static void connect_qp(void)
{
	aim_remote(&end, peer.qpn, peer.lid, to_group ? group : peer.gid);
	end.attr.timeout = timeout_code;
	bring_up(&end, server ? IBV_QPS_RTS : IBV_QPS_RTR);
	if (!server && to_group)
		CHECK_OK(ibv_attach_mcast(end.qp, &group, 0));
}

static int meet(void)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *address;
	int fd, on = 1;

	CHECK_EQ(getaddrinfo(server ?: "::", TCP_PORT, &hints, &address), 0);
	fd = socket(address->ai_family, SOCK_STREAM, 0);
	if (server) {
		CHECK(!connect(fd, address->ai_addr, address->ai_addrlen));
		return fd;
	}
	CHECK(!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	CHECK(!bind(fd, address->ai_addr, address->ai_addrlen) && !listen(fd, 1));
	return accept(fd, NULL, NULL);
}

/* Also makes each end wait for the other. */
static void swap_cards(int fd)
{
	CHECK_EQ(write(fd, &own, sizeof(own)), sizeof(own));
	CHECK_EQ(recv(fd, &peer, sizeof(peer), MSG_WAITALL), sizeof(peer));
}

static struct ibv_wc complete(int number)
{
	struct ibv_wc wc = EXPECT(server ? end.send_cq : end.recv_cq, IBV_WC_SUCCESS);

	CHECK_EQ(wc.wr_id, number);
	return wc;
}

static void post_request(int number)
{
	const struct step *step = &steps[number];
	struct ibv_sge sge = { own.addr + step->offset, step->length, mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = number,
		.sg_list = &sge,
		.num_sge = !!step->length,
		.opcode = step->opcode,
		.send_flags = IBV_SEND_SIGNALED,
		.imm_data = htonl(number),
		.qp_type.xrc.remote_srqn = peer.srqn,
	};

	if (type == IBV_QPT_UD) {
		wr.wr.ud.ah = end.ah;
		wr.wr.ud.remote_qpn = to_group ? MULTICAST_QPN : peer.qpn;
		wr.wr.ud.remote_qkey = END_QKEY;
	} else if (is_atomic(step)) {
		wr.wr.atomic.remote_addr = peer.addr;
		wr.wr.atomic.rkey = peer.rkey;
		wr.wr.atomic.compare_add =
			step->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? step->atomics_before : 1;
		wr.wr.atomic.swap = step->atomics_before + 1;
	} else {
		/* The key of an empty access is not checked. */
		wr.wr.rdma.remote_addr = peer.addr + step->offset;
		wr.wr.rdma.rkey = step->length ? peer.rkey : JUNK_KEY;
	}
	CHECK_EQ(ibv_post_send(end.qp, &wr, &bad), 0);
}

static void run_requests(void)
{
	for (int i = 0; i < num_steps + DEPTH; i++) {
		if (i >= DEPTH)
			complete(i - DEPTH);
		if (i < num_steps)
			post_request(i);
	}
}

static uint32_t grh_size(void)
{
	return type == IBV_QPT_UD ? sizeof(struct ibv_grh) : 0;
}

static void post_receive(int number, uint32_t offset, uint32_t length)
{
	struct ibv_sge sge = { own.addr + offset - grh_size(), length + grh_size(), mr->lkey };
	struct ibv_recv_wr *bad, wr = { .wr_id = number, .sg_list = &sge, .num_sge = !!sge.length };

	CHECK_OK(srq ? ibv_post_srq_recv(srq, &wr, &bad) : ibv_post_recv(end.qp, &wr, &bad));
}

/* One more than the plan needs, which a message that came twice would take. */
static void post_receives(void)
{
	for (int i = 0; i < num_steps; i++)
		if (is_send(&steps[i]) || has_immediate(&steps[i]))
			post_receive(i, steps[i].offset, is_send(&steps[i]) ? steps[i].length : 0);
	post_receive(num_steps, steps[0].offset, 0);
}

static void check_ipv4_header(const struct iphdr *ip, const union ibv_gid *dgid, size_t size)
{
	uint16_t words[sizeof(*ip) / 2];
	uint32_t sum = 0;

	memcpy(words, ip, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		sum += words[i];
	CHECK_EQ(sum % 0xffff, 0);
	CHECK(ip->version == 4 && ip->ihl == 5 && ip->protocol == IPPROTO_UDP && ip->ttl);
	CHECK_EQ(ntohs(ip->tot_len), sizeof(*ip) + size);
	CHECK(!memcmp(&ip->saddr, peer.gid.raw + 12, 4));
	CHECK(!memcmp(&ip->daddr, dgid->raw + 12, 4));
}

static void check_grh(const struct step *step)
{
	struct ip6_hdr *ip6 = (void *)(buffer + step->offset - grh_size());
	size_t size = UD_HEADERS + 4 * has_immediate(step) + ((step->length + 3) & ~3);
	const union ibv_gid *dgid = to_group ? &group : &own.gid;

	if (IN6_IS_ADDR_V4MAPPED((struct in6_addr *)&own.gid)) {
		check_ipv4_header((struct iphdr *)(ip6 + 1) - 1, dgid, size);
	} else {
		CHECK(ip6->ip6_vfc >> 4 == 6 && ip6->ip6_nxt == IPPROTO_UDP && ip6->ip6_hlim);
		CHECK_EQ(ntohs(ip6->ip6_plen), size);
		CHECK(!memcmp(&ip6->ip6_src, &peer.gid, sizeof(peer.gid)));
		CHECK(!memcmp(&ip6->ip6_dst, dgid, sizeof(*dgid)));
	}
	memset(ip6, 0, grh_size());
}

static void take_receives(void)
{
	for (int i = 0; i < num_steps; i++) {
		const struct step *step = &steps[i];
		struct ibv_wc wc;

		if (!is_send(step) && !has_immediate(step))
			continue;
		wc = complete(i);
		CHECK_EQ(wc.opcode, is_send(step) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
		CHECK_EQ(wc.byte_len, step->length + grh_size());
		CHECK_EQ(!!(wc.wc_flags & IBV_WC_WITH_IMM), has_immediate(step));
		if (has_immediate(step))
			CHECK_EQ(ntohl(wc.imm_data), i);
		if (type == IBV_QPT_UD) {
			CHECK_EQ(wc.src_qp, peer.qpn);
			CHECK(wc.wc_flags & IBV_WC_GRH);
			check_grh(step);
		}
	}
}

static void parse_arguments(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "d:g:t:m:n:o:s:r:")) != -1) {
		CHECK(option != '?');
		if (option == 'd')
			find_adapter(&adapters[0], optarg);
		if (option == 'g')
			adapters[0].gid_index = atoi(optarg);
		if (option == 't' && strcmp(optarg, "rc"))
			type = strcmp(optarg, "ud") ? IBV_QPT_XRC_SEND : IBV_QPT_UD;
		if (option == 'm')
			to_group = inet_pton(AF_INET6, optarg, &group);
		if (option == 'n')
			num_steps = atoi(optarg);
		if (option == 'o')
			timeout_code = atoi(optarg);
		if (option == 's')
			shortest = atoi(optarg);
		if (option == 'r')
			longest_read = atoi(optarg);
	}
	CHECK(adapters[0].device && num_steps > 0 && num_steps <= MAX_STEPS);
	server = argv[optind];
}

int main(int argc, char **argv)
{
	int fd;

	parse_arguments(argc, argv);
	open_end(&end, &adapters[0]);
	make_plan(mtu_bytes(end.port.active_mtu));
	make_buffer();
	make_qp();

	fd = meet();
	swap_cards(fd);
	connect_qp();
	if (!server)
		post_receives();
	swap_cards(fd);

	if (server)
		run_requests();
	else
		take_receives();
	swap_cards(fd);

	CHECK(stays_empty(end.recv_cq));
	check_buffer();
	printf("%d steps checked\n", num_steps);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * smc_echo SERVER CLIENT BYTES
 * Sends data from one address of this machine to the other and back, over SMC.
 */
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/check.h"

/* Several times SMC's buffers, so that they fill and wrap. */
#define LONGEST	(1 << 20)

static unsigned char sent[LONGEST], received[LONGEST];

static int smc_socket(const char *text, struct sockaddr_in *address)
{
	int fd = socket(AF_SMC, SOCK_STREAM, 0);
	socklen_t size = sizeof(*address);

	CHECK(fd >= 0);
	*address = (struct sockaddr_in){ .sin_family = AF_INET };
	CHECK_EQ(inet_pton(AF_INET, text, &address->sin_addr), 1);
	CHECK_OK(bind(fd, (void *)address, size));
	CHECK_OK(getsockname(fd, (void *)address, &size));
	return fd;
}

static void send_all(int fd, const unsigned char *data, size_t length)
{
	for (ssize_t n; length; data += n, length -= n) {
		n = send(fd, data, length, 0);
		CHECK(n > 0);
	}
}

/* Messages are 1, 4, 13, 40 bytes and so on, until there have been @total. */
static void exchange(int fd, bool echo, long total)
{
	for (long length = 1; total > 0; total -= length, length = (3 * length + 1) % LONGEST) {
		if (!echo) {
			for (long i = 0; i < length; i++)
				sent[i] = random();
			send_all(fd, sent, length);
		}
		CHECK_EQ(recv(fd, received, length, MSG_WAITALL), length);
		if (echo)
			send_all(fd, received, length);
		else
			CHECK_OK(memcmp(sent, received, length));
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in server, client;
	int listener, fd;
	bool echo;

	CHECK_EQ(argc, 4);
	listener = smc_socket(argv[1], &server);
	CHECK_OK(listen(listener, 1));
	echo = !fork();
	alarm(CASE_SECONDS);
	if (echo) {
		fd = accept(listener, NULL, NULL);
		CHECK(fd >= 0);
	} else {
		fd = smc_socket(argv[2], &client);
		CHECK_OK(connect(fd, (void *)&server, sizeof(server)));
	}
	exchange(fd, echo, atol(argv[3]));
	/* At an exit, SMC drops what it has not sent yet. */
	CHECK_OK(close(fd));
	return 0;
}

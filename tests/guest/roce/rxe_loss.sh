# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# nodes: 2
# tier: long
# timeout: 1500
#
# Each model against rxe, in both roles, on a network that loses packets.

# shellcheck source=tests/guest/lib/perftest.sh
. "$TOP/tests/guest/lib/perftest.sh"
# shellcheck source=tests/guest/lib/roce.sh
. "$TOP/tests/guest/lib/roce.sh"

setup() {
	roce_nodes mlx4 rxe
	ping -c1 -w20 10.0.0.2
}

teardown() {
	on 1 tc qdisc delete dev eth0 root || true
	on 2 tc qdisc delete dev eth0 root || true
}

change_to_hns() {
	remove_adapter roce1
	add_roce_device roce1 hns eth0
	assert_eq "${NODE_GIDS[1]}" "$(await_gid roce1 10.0.0.1)"
}

# under_loss SERVER_NODE COMMAND...: the server's packets are lost, and so its reads' data.
under_loss() {
	roce_server_on "$1"
	# shellcheck disable=SC2034 # the ends meet by TCP on the sound network
	local SERVER_ADDRESS=169.254.0.$1 start=$SECONDS

	on "$1" tc qdisc add dev eth0 root netem loss 1%
	"${@:2}"
	note "$((SECONDS - start)) s"
}

# reads BYTES COUNT AT_ONCE
reads() {
	# shellcheck disable=SC2034 # for perftest
	local PERFTEST_ITERATIONS=$2 SERVER_PREFIX=("${SERVER_PREFIX[@]}" timeout 150) \
		CLIENT_PREFIX=("${CLIENT_PREFIX[@]}" timeout 150)

	perftest read bw -s "$1" -o "$3" -t "$3"
}

repeatedly() {
	for _ in 1 2 3; do
		"$@"
	done
}

model_cases() {
	run_case "$1_reads_from_rxe" under_loss 2 reads 1048576 20 4
	run_case "rxe_reads_16_mib_from_$1" under_loss 1 reads 16777216 5 1
	# rxe's read_reply() judges a duplicate by the length of the latest request, and
	# fails its QP if just one of the two is empty.
	run_case "$1_as_client" under_loss 2 repeatedly traffic rc -n 500 -o 14 -s 2
	# rxe's check_psn() lets a duplicate's ACK end a read between two of its packets, so
	# here each read has one; long ones are read above. And when a time-out follows an
	# ACK that came while it was repeating a message, req_retry() renumbers its requests.
	run_case "$1_as_server" under_loss 1 repeatedly traffic rc -n 500 -o 17 -r 1024
}

cases() {
	model_cases mlx4
	run_case change_to_hns change_to_hns
	model_cases hns
}

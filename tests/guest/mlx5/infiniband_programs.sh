# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# tier: long
# kernels: 6.12 6.1
# rdma-core: debian newest
# timeout: 900
#
# Benchmarks, RDMA CM, libfabric, storage and IPoIB, under opensm.

# shellcheck source=tests/guest/mlx5/lib/matrix.sh
. "$TOP/tests/guest/mlx5/lib/matrix.sh"

setup() {
	managed_pair
}

cases() {
	program_cases
	run_case ipoib_datagram assert_crosses ipoib_transfer datagram 2044
	run_case ipoib_connected assert_crosses ipoib_transfer connected 65520
	run_case opensm_log assert_clean_opensm_log mlx5_sim0
}

answers() {
	ping -c1 -W1 -M "do" -s "$1" "$SERVER_ADDRESS" >/dev/null
}

# ipoib_transfer MODE MTU
ipoib_transfer() {
	local device

	for device in "$SERVER_DEVICE" "$CLIENT_DEVICE"; do
		set_ipoib_mode "$(ipoib_of "$device")" "$1" "$2"
	done
	ipoib_between_ends
	wait_until 90 answers $(($2 - 28))
	head -c 2M /dev/urandom >sent
	pair 7000 socat -u TCP-LISTEN:7000,reuseaddr CREATE:received -- \
		socat -u OPEN:sent "TCP:$SERVER_ADDRESS:7000"
	cmp sent received
}

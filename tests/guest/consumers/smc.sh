# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# kernels: 6.12 6.1
# tier: long
# timeout: 400
#
# SMC-Rv2, which is the version for RoCEv2. Any trouble makes it fall back to TCP.

. "$TOP/tests/guest/consumers/lib/links.sh"

BYTES=$((4 << 20))

setup() {
	need_module smc
}

teardown() {
	part_ends
	wait_until 60 rmmod smc
}

ask_smc() {
	python3 -IS "$TOP/tests/guest/consumers/lib/smc_netlink.py" "$@"
}

over_smc() {
	modprobe smc
	ask_smc add-eid RDMASIM
	join_ends roce "$1"
	assert_carries_both_ways $BYTES smc_echo "$SERVER_ADDRESS" "$CLIENT_ADDRESS" $BYTES
	assert_eq '2 2' "$(ask_smc versions)" "the versions of the ends' link groups"
}

cases() {
	run_case mlx4 over_smc mlx4
	run_case hns over_smc hns
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# kernels: 6.12 6.1
#
# SMC takes an adapter's parent device for a PCI function, and tells any user
# what it finds there. It ignores iWARP adapters.

setup() {
	need_module smc
}

teardown() {
	rmmod smc
}

test_smc_reports_the_cards_ids() {
	local devices name parent

	modprobe smc
	ip link add veth0 type veth peer name veth1
	add_adapter ib mlx4
	add_adapter roce mlx4 netdev=veth0
	add_adapter hns hns netdev=veth1

	devices=$(unprivileged python3 -IS - devices <"$TOP/tests/guest/consumers/lib/smc_netlink.py")
	assert_match '^ib 0x15b3 0x1003 ' "$devices"
	for name in ib roce hns; do
		parent=$(readlink -f "/sys/class/infiniband/$name/device")
		assert_match "^$name $(<"$parent/vendor") $(<"$parent/device") ${parent##*/}\$" "$devices"
	done
}

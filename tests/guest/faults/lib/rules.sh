# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The programs of the rules, on each kind of link.

# shellcheck source=tests/guest/lib/iwarp.sh
. "$TOP/tests/guest/lib/iwarp.sh"

# on_infiniband MODEL PROGRAM [GLOB...]
on_infiniband() {
	local ports=1

	[ "$1" != mlx4 ] || ports=2
	add_adapter ib0 "$1" ports=$ports
	add_adapter ib1 "$1"
	trap 'remove_adapter ib0; remove_adapter ib1' EXIT
	tap "$2" ib0 ib1 '!hns_*' "${@:3}"
}

# on_roce MODEL local|wire PROGRAM [GLOB...]
on_roce() {
	local absent=('!ib_*')

	[ "$1" = hns ] || absent+=('!hns_*')
	roce_pair "$1" "$2"
	trap roce_unpair EXIT
	tap "$3" "roce_c:$CLIENT_GID" "roce_s:$SERVER_GID" "${absent[@]}" "${@:4}"
}

# on_iwarp MODEL PROGRAM [GLOB...]: one adapter for each end, so that only one has the rules.
on_iwarp() {
	iwarp_alone "$1" mpa_crc=1
	ip address add 10.2.0.2/24 dev iw0_peer
	put 1 /proc/sys/net/ipv4/conf/iw0_if/accept_local
	put 1 /proc/sys/net/ipv4/conf/iw0_peer/accept_local
	add_iwarp_device iw1 "$1" iw0_peer
	trap 'remove_adapter iw1; iwarp_remove_alone' EXIT
	tap "$2" iw0@10.2.0.1 iw1@10.2.0.2 '!ib_*' '!hns_*' '!transport_*' "${@:3}"
}

# over TRANSPORT COMMAND...
over() {
	TRANSPORT=$1 "${@:2}"
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# kernels: 6.12 debug
# quick: 6.12 debug
# quick-cases: both_ends_at_once passes_tcp_by wire_on_one_adapter
#
# Which connections take the local link, and that only TCP can tell.

# shellcheck source=tests/guest/iwarp/lib/local.sh
. "$TOP/tests/guest/iwarp/lib/local.sh"

teardown() {
	put 0 /sys/module/rdmasim/parameters/wire
	tc qdisc delete dev lo root 2>/dev/null || true
	remove_two_adapters
	[ ! -e /sys/class/net/red ] || ip -batch - <<<$'link delete red\nlink delete blue'
}

# Leaves what it adds to an interface's count of bytes in $CARRIED.
rping_and_watch() {
	local count=/sys/class/net/$1/statistics/tx_bytes

	CARRIED=$(<"$count")
	cm_rping
	CARRIED=$(($(<"$count") - CARRIED))
}

# An rping moves 180,000 bytes.
passes_tcp_by() {
	two_adapters
	rping_and_watch lo
	((CARRIED < 4000)) || fail "lo carried $CARRIED bytes"
	(($(counter iw1 tx_bytes) > 90000)) || fail "the client counted too few bytes"
	assert_eq "$(counter iw1 tx_bytes) $(counter iw1 tx_packets)" \
		"$(counter iw0 rx_bytes) $(counter iw0 rx_packets)" "what the server received"
}

# stays_on INTERFACE
stays_on() {
	rping_and_watch "$1"
	((CARRIED > 90000)) || fail "$1 carried only $CARRIED bytes"
}

wire_on_one_adapter() {
	two_adapters wire=1
	stays_on lo
}

wire_as_the_default() {
	put 1 /sys/module/rdmasim/parameters/wire
	two_adapters
	stays_on lo
}

two_vrfs() {
	two_adapters
	ip -batch - <<-END
		link add red up type vrf table 10
		link add blue up type vrf table 20
		link set iw0_if master red
		link set iw0_peer master blue
	END
	stays_on iw0_if
}

# The initiator's ready message is still in TCP when its first request is due.
waits_for_tcp() {
	two_adapters
	tc qdisc add dev lo root netem delay 200ms
	passes_between iwarp_pairs 'data_both_ways' 'receives_run_out'
}

# Each end runs the other, so here they want each other's locks.
both_ends_at_once() {
	two_adapters
	passes_between iwarp_pairs 'both_ends*' 'source_goes*' 'reads_cross*' 'port_drops*'
}

on_tcp() {
	two_adapters wire=1
	passes_between iwarp_pairs '!disconnect*'
}

setup() {
	modprobe rdmasim
}

cases() {
	run_case both_ends_at_once both_ends_at_once
	run_case passes_tcp_by passes_tcp_by
	run_case wire_on_one_adapter wire_on_one_adapter
	! is_debug_kernel || return 0
	run_case wire_as_the_default wire_as_the_default
	run_case two_vrfs two_vrfs
	run_case waits_for_tcp waits_for_tcp
	run_case on_tcp on_tcp
}

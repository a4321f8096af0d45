# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# timeout: 300
# quick-cases: datagram_mode
#
# IPoIB between two network namespaces.

. "$TOP/tests/guest/lib/subnet.sh"

# The server's interface is in a namespace, and the client's in the first one.
join() {
	ip link set "$1" netns far
	ip -n far -batch - <<<"address add $3.1/24 dev $1"$'\n'"link set $1 up"
	ip -batch - <<<"address add $3.2/24 dev $2"$'\n'"link set $2 up"
	wait_until 90 answers "$3.1"
}

answers() {
	ping -c1 -W1 "$@" >/dev/null
}

setup() {
	modprobe rdmasim_mlx4
	add_adapter outsider mlx4
	cat >partitions.conf <<-END
		Default=0x7fff, ipoib : ALL=full;
		blue=0x0005, ipoib : $(guid_of mlx4_sim0)=full, $(guid_of mlx4_sim1)=full;
	END
	start_opensm mlx4_sim0 --Pconfig partitions.conf
	modprobe ib_ipoib
	FAR=$(ipoib_of mlx4_sim0) NEAR=$(ipoib_of mlx4_sim1)
	ip link add link "$FAR" name far5 type ipoib pkey 0x8005
	ip link add link "$NEAR" name near5 type ipoib pkey 0x8005
	ip netns add far
	join "$FAR" "$NEAR" 192.168.71
	head -c 2M /dev/urandom >sent
}

transfer() {
	pair 7000 ip netns exec far socat -u TCP-LISTEN:7000,reuseaddr CREATE:received -- \
		socat -u OPEN:sent "TCP:$1:7000"
	cmp sent received
}

has_rc_qp() {
	[[ $(rdma resource show qp link mlx4_sim1/1) == *'type RC state RTS'* ]]
}

set_mode() {
	set_ipoib_mode "$FAR" "$1" "$2" far
	set_ipoib_mode "$NEAR" "$1" "$2"
	ip -n far link set "$FAR" up
	ip link set "$NEAR" up
	wait_until 90 answers -M "do" -s $(($2 - 28)) 192.168.71.1
}

test_datagram_mode() {
	transfer 192.168.71.1
	assert_fails '' has_rc_qp
}

test_multicast_reaches_only_members() {
	(($(port_file mlx4_sim0 counters/multicast_rcv_packets) > 0))
	assert_eq 0 "$(port_file outsider counters/multicast_rcv_packets)"
}

test_child_partition() {
	assert_eq 0x8005 "$(port_file mlx4_sim1 pkeys/1)"
	assert_eq 0x0000 "$(port_file outsider pkeys/1)"
	join far5 near5 192.168.75
	transfer 192.168.75.1
}

test_connected_mode() {
	set_mode connected 65520
	transfer 192.168.71.1
	has_rc_qp
}

# One TCP connection lasts through it all.
test_traffic_survives_a_restart_of_opensm() {
	local server

	ip netns exec far socat -u TCP-LISTEN:7001,reuseaddr CREATE:received &
	server=$!
	wait_until 60 sh -c 'ip netns exec far ss -ltn | grep -q :7001'
	exec 3>/dev/tcp/192.168.71.1/7001
	cat sent >&3
	stop_opensm mlx4_sim0
	cat sent >&3
	answers -W30 192.168.71.1
	start_opensm mlx4_sim0 --Pconfig partitions.conf 3>&-
	cat sent >&3
	exec 3>&-
	wait $server
	cat sent sent sent | cmp - received
}

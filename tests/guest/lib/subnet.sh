# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Building InfiniBand fabrics, and running opensm and IPoIB on them.

# shellcheck source=tests/guest/lib/routes.sh
. "$TOP/tests/guest/lib/routes.sh"

# add_part FOLDER [SETTING=VALUE...]
add_part() {
	local setting

	mkdir "$CONFIGFS/$1" || return
	for setting in "${@:2}"; do
		put "${setting#*=}" "$CONFIGFS/$1/${setting%%=*}" || return
	done
	put 1 "$CONFIGFS/$1/enable"
}

# add_switch NAME [SETTING=VALUE...]
add_switch() {
	add_part "switches/$1" "${@:2}"
}

# add_cable NODE:PORT NODE:PORT: the cable is named after its first end.
add_cable() {
	add_part "cables/$1" "end_a=$1" "end_b=$2"
}

# port_file DEVICE FILE [PORT]
port_file() {
	echo "$(<"/sys/class/infiniband/$1/ports/${3:-1}/$2")"
}

# lid_of DEVICE [PORT]
lid_of() {
	echo $(($(port_file "$1" lid "${2:-1}")))
}

# guid_of DEVICE [PORT]: the port's GUID.
guid_of() {
	local gid

	gid=$(port_file "$1" gids/0 "${2:-1}")
	gid=${gid:20}
	echo "0x${gid//:/}"
}

# state_is STATE DEVICE [PORT]
state_is() {
	[[ $(<"/sys/class/infiniband/$2/ports/${3:-1}/state") == *": $1" ]]
}

# field NAME TEXT: the value in a line such as "Lid:.......3" of infiniband-diags.
field() {
	[[ $'\n'$2 =~ $'\n'$1:\.*([^$'\n']*) ]] || fail "no field $1 in: $2"
	echo "${BASH_REMATCH[1]}"
}

# diagnose_from DEVICE: left alone, these take whichever adapter sysfs lists first.
diagnose_from() {
	local tool

	for tool in iblinkinfo ibnetdiscover ibportstate ibqueryerrors ibroute ibtracert perfquery \
		saquery sminfo smpquery; do
		eval "$tool() { command $tool -C $1 \"\$@\"; }"
	done
}

# launch_opensm DEVICE [OPTION...]: sets OPENSM to its process. It logs to
# DEVICE.log, and sweeps only when a trap tells it to.
launch_opensm() {
	rm -f "$1.log"
	mkdir -p "$1.cache"
	OSM_CACHE_DIR=$PWD/$1.cache opensm --guid "$(guid_of "$1")" --log_file "$PWD/$1.log" -d2 \
		--dump_files_dir "$PWD" --sweep 0 --timeout 2000 "${@:2}" >/dev/null &
	OPENSM=$!
}

start_opensm() {
	launch_opensm "$@"
	wait_until 90 grep -qs 'SUBNET UP' "$1.log"
}

has_no_manager() {
	((($(port_file "$1" cap_mask) & 2) == 0))
}

# stop_opensm DEVICE: as if it had crashed; a clean exit takes seconds.
stop_opensm() {
	kill -KILL "$OPENSM"
	wait_until 30 has_no_manager "$1"
}

assert_clean_opensm_log() {
	assert_no_match 'ERR [0-9A-FO]{4}|[Ee]rror' "$(<"$1.log")"
}

# ipoib_of DEVICE: the name of its first IPoIB interface.
ipoib_of() {
	local interfaces=("/sys/class/infiniband/$1/device/net"/*)

	echo "${interfaces[0]##*/}"
}

# set_ipoib_mode INTERFACE MODE MTU [NAMESPACE]: leaves the interface down.
# IPoIB lets go of the RTNL meanwhile, and only its sysfs file copes if another takes it.
set_ipoib_mode() {
	${4:+ip netns exec "$4"} sh -ec "
		ip link set $1 down
		echo $2 >/sys/class/net/$1/mode
		ip link set $1 mtu $3"
}

has_carrier() {
	[ "$(<"/sys/class/net/$1/carrier")" = 1 ]
}

# ipoib_between_ends: gives the two ends of ends.sh addresses on IPoIB, so that
# traffic between them crosses the fabric.
ipoib_between_ends() {
	local server client

	modprobe ib_ipoib
	server=$(ipoib_of "$SERVER_DEVICE")
	client=$(ipoib_of "$CLIENT_DEVICE")
	SERVER_ADDRESS=192.168.70.1
	CLIENT_ADDRESS=192.168.70.2
	ip -batch - <<-END
		address replace $SERVER_ADDRESS/24 dev $server
		address replace $CLIENT_ADDRESS/24 dev $client
		link set $server up
		link set $client up
	END
	route_apart "$server" $SERVER_ADDRESS "$client" $CLIENT_ADDRESS
	wait_until 90 has_carrier "$server"
	wait_until 90 has_carrier "$client"
}

# The default pair under opensm, with IPoIB.
start_default_subnet() {
	modprobe rdmasim_mlx4
	start_opensm mlx4_sim0
	ipoib_between_ends
}

# assert_crosses COMMAND...: it succeeds, and the adapters of both ends take part.
assert_crosses() {
	local device before=()

	for device in "$SERVER_DEVICE" "$CLIENT_DEVICE"; do
		before+=("$(port_file "$device" hw_counters/tx_packets)")
	done
	"$@"
	for device in "$SERVER_DEVICE" "$CLIENT_DEVICE"; do
		(($(port_file "$device" hw_counters/tx_packets) >= before[0] + 10)) ||
			fail "$device sent next to nothing"
		before=("${before[@]:1}")
	done
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# UCX, Open MPI, libfabric and qperf, between the ends of ends.sh. Each is told
# which adapter to use and to use nothing else, and is given no other setting.

# shellcheck source=tests/guest/lib/ends.sh
. "$TOP/tests/guest/lib/ends.sh"

# What starts each program that uses UCX, such as (with-newest-ucx).
UCX_LAUNCHER=()
# Where the two ranks run, such as "node1,node2", each with the adapters that it finds.
# Empty means where the client does, one on each end's adapter.
MPI_HOSTS=

# ucx_run TEST SIZE [TRANSPORTS]: TEST is tag_lat, tag_bw, ucp_put_bw, ucp_get, ...
ucx_run() {
	local options=(-t "$1" -s "$2" -n 20 -w 2 -f) only=UCX_TLS=${3:-rc,ud}
	local perftest=("${UCX_LAUNCHER[@]}" ucx_perftest)

	# Debian 13's is linked with MPI, and waits for mpirun unless told not to.
	! grep -q MPI_Init "$("${UCX_LAUNCHER[@]}" which ucx_perftest)" || perftest+=(-P 0)
	pair 13337 "${SERVER_PREFIX[@]}" env "$only" UCX_NET_DEVICES="$SERVER_DEVICE:1" "${perftest[@]}" -- \
		"${CLIENT_PREFIX[@]}" env "$only" UCX_NET_DEVICES="$CLIENT_DEVICE:1" \
		"${perftest[@]}" "$SERVER_ADDRESS" "${options[@]}"
	assert_match '^ +20 +[0-9]' "$CLIENT_OUTPUT"
	assert_no_match 'ERROR|WARN' "$SERVER_OUTPUT$CLIENT_OUTPUT"
}

# mpi_run [TRANSPORTS]: leaves the output in $MPI_OUTPUT.
mpi_run() {
	# Debian 13's mpirun crashes when it is given a command for each rank.
	local rank="devices=($SERVER_DEVICE $CLIENT_DEVICE)
		[ -n '$MPI_HOSTS' ] || export UCX_NET_DEVICES=\${devices[OMPI_COMM_WORLD_RANK]}:1
		UCX_TLS=${1:-rc,ud} exec ${UCX_LAUNCHER[*]} python3 -BS \"\$0\""
	local mapper=()

	# On larger pages QEMU can run the code of a plugin that mpirun has unloaded, as
	# docs/arm64.md says. Naming the usual mapper keeps the others from being loaded.
	(($(getconf PAGESIZE) == 4096)) || mapper=(--mca rmaps round_robin)
	MPI_OUTPUT=$("${CLIENT_PREFIX[@]}" mpirun --allow-run-as-root --oversubscribe "${mapper[@]}" \
		--mca pml ucx --mca btl self -np 2 ${MPI_HOSTS:+-H "$MPI_HOSTS"} \
		bash -c "$rank" "$TOP/tests/guest/lib/mpi_exchange.py" 2>&1) ||
		fail "mpirun's status is $?: $MPI_OUTPUT"
	assert_eq 2 "$(grep -c '^rank [01] has the right data' <<<"$MPI_OUTPUT")" "good ranks in '$MPI_OUTPUT'"
	assert_no_match 'ERROR|WARN' "$MPI_OUTPUT"
}

# Prints a port below the ephemeral ones that no socket of the client has, or has just had.
unused_port() {
	local port=20000 hex sockets

	sockets=$("${CLIENT_PREFIX[@]}" cat /proc/net/tcp)
	while printf -v hex %04X $port && [[ $sockets == *":$hex "* ]]; do
		((++port))
	done
	echo $port
}

# fabric_pingpong msg|rdm|dgram
# rdma_cm gives the listener an ephemeral port without asking TCP, and on iWARP TCP must
# not have it. So both ends of the control connection keep out of that range.
fabric_pingpong() {
	local options=(-e "$1" -c -I 10 -p verbs -S 70000) domain=

	case $1 in
	rdm) options[6]='verbs;ofi_rxm' ;;
	dgram) options[8]=900 domain=-dgram ;;
	esac
	pair 7592 "${SERVER_PREFIX[@]}" fi_pingpong "${options[@]}" -B 7592 -d "$SERVER_DEVICE$domain" -- \
		"${CLIENT_PREFIX[@]}" fi_pingpong "${options[@]}" -P 7592 -B "$(unused_port)" \
		-d "$CLIENT_DEVICE$domain" "$SERVER_ADDRESS"
	assert_match '^[0-9.k]+ +10 +=10 ' "$CLIENT_OUTPUT"
}

# qperf_run [OPTION...] TEST...: give "-cm1" where the link is Ethernet.
qperf_run() {
	local word

	pair 19765 "${SERVER_PREFIX[@]}" qperf -- "${CLIENT_PREFIX[@]}" qperf "$SERVER_ADDRESS" \
		--loc_id "$CLIENT_DEVICE" --rem_id "$SERVER_DEVICE" -t 1 -to 60 "$@" quit
	for word; do
		[[ $word == *_* && $word != -* ]] || continue
		assert_match '= +[0-9.]*[1-9]' "$(grep -A1 "^$word:" <<<"$CLIENT_OUTPUT")"
	done
}

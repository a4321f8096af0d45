# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Runs the programs that test what only mlx5 has: DC, direct verbs and DEVX.
# They run between ENDS, which are the InfiniBand pair unless on_roce says otherwise.

# shellcheck source=tests/guest/lib/roce.sh
. "$TOP/tests/guest/lib/roce.sh"

ENDS=(ib0 ib1)

infiniband_pair() {
	add_adapter ib0 mlx5
	add_adapter ib1 mlx5
}

# on_roce local|wire COMMAND...
on_roce() {
	roce_pair mlx5 "$1"
	trap roce_unpair EXIT
	ENDS=("roce_c:$CLIENT_GID" "roce_s:$SERVER_GID")
	"${@:2}"
}

set_timing() {
	put "$1" "$DEBUGFS/ib0/timing"
	put "$1" "$DEBUGFS/ib1/timing"
}

# with_timing TIMING COMMAND...: on InfiniBand.
with_timing() {
	local before

	before=$(<"$DEBUGFS/ib0/timing")
	# shellcheck disable=SC2064 # the value is wanted now
	trap "set_timing $before" EXIT
	set_timing "$1"
	"${@:2}"
}

# These programs are full of bad input, and none of it may reach the log.
quietly() {
	tap "$@"
	assert_no_match 'rdmasim|mlx5|infiniband' "$(kernel_log)"
}

# dc and direct take globs of cases.
dc() {
	quietly mlx5_dc "${ENDS[@]}" '!special_*' "$@"
}

quick_dc() {
	dc '!long_*' '!crowd'
}

direct() {
	quietly unprivileged mlx5_direct "${ENDS[@]}" "$@"
}

random_commands() {
	quietly unprivileged mlx5_commands "${ENDS[@]}"
}

devx() {
	quietly unprivileged mlx5_devx "${ENDS[@]}" '!root_*'
	quietly unprivileged mlx5_keys "${ENDS[@]}"
	random_commands
}

replace_initiator() {
	remove_adapter roce_c
	add_adapter roce_c mlx5 netdev=veth_c wire=0
	await_gid roce_c 10.1.0.2 >/dev/null
}

# dc_replacing CASE: on local RoCE.
dc_replacing() {
	REPLACE_INITIATOR="$TOP/tests/lib/harness call $TEST_FILE replace_initiator" \
		tap mlx5_dc "${ENDS[@]}" "$1"
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# perftest's programs, between the ends of ends.sh. They are run to see that
# they work, so the counts are tiny and the figures mean nothing.

# shellcheck source=tests/guest/lib/ends.sh
. "$TOP/tests/guest/lib/ends.sh"

# Given to every run. iWARP needs (-R), to connect through RDMA CM.
PERFTEST_ARGUMENTS=()
PERFTEST_ITERATIONS=8

perftest_once() {
	local program=ib_$1_$2 rows
	shift 2

	between_ends -x "$program" -F -n "$PERFTEST_ITERATIONS" "${PERFTEST_ARGUMENTS[@]}" "$@"

	# A row begins with the size and the iterations. -a doubles from 2 bytes.
	# Times read "inf" when a busy host has spoilt perftest's calibration of its clock.
	rows=$(grep -cE '^ *[0-9]+ +[0-9]+ +([0-9.]+|inf) ' <<<"$CLIENT_OUTPUT") || fail "no results"
	if [[ " $* " != *" -a "* ]]; then
		assert_eq 1 "$rows" "rows of results"
	elif [[ " $* " == *" UD "* ]]; then
		((rows >= 8)) || fail "only $rows sizes ran, which is less than the smallest MTU"
	else
		assert_eq 23 "$rows" "sizes from 2 bytes to 8 MiB"
	fi
}

client_is_chelsio() {
	"${CLIENT_PREFIX[@]}" grep -qs '^T[3-6]' "/sys/class/infiniband/$CLIENT_DEVICE/hca_type"
}

# perftest send|write|read|atomic lat|bw [ARGUMENT...]
# With -R perftest has two races of its own, and only after these is it run again:
# - It connects a second time, and its client may try before its server listens again.
#   The refusal is "invalid service ID", or ECONNREFUSED.
# - Its client posts a receive after the server's last message, when the server may have
#   hung up. Chelsio's providers refuse to post on a QP that has closed.
perftest() {
	local output refusal='Event: RDMA_CM_EVENT_REJECTED; error: (8|-111)\.'
	local late_post='ibv_post_recv failed for RDMA_CM QP.*Failed to close connection'

	for _ in 1 2 3; do
		output=$(
			trap 'jobs -p | xargs -r kill -KILL; wait' EXIT
			perftest_once "$@" 2>&1
		) && echo "$output" && return
		echo "$output"
		if [[ $output =~ $refusal ]]; then
			note "perftest's client came before its server"
		elif [[ $output =~ $late_post ]] && client_is_chelsio; then
			note "perftest's client posted after its server had left"
		else
			break
		fi
	done
	fail "perftest $* failed"
}

# perftest_cases "OPERATION..." [ARGUMENT...]: for "cases". Latency and bandwidth
# of each operation. Atomics have one size, so -a is not passed to them.
perftest_cases() {
	local operation measure argument own suffix

	for operation in $1; do
		own=()
		for argument in "${@:2}"; do
			[[ $operation == atomic && $argument == -a ]] || own+=("$argument")
		done
		printf -v suffix %s "${own[@]}"
		for measure in lat bw; do
			run_case "ib_${operation}_$measure$suffix" perftest "$operation" $measure "${own[@]}"
		done
	done
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# tier: long
# timeout: 1800
#
# The pingpongs and perftest pass under each timing, with no report of misuse.

# shellcheck source=tests/guest/lib/pingpong.sh
. "$TOP/tests/guest/lib/pingpong.sh"
# shellcheck source=tests/guest/lib/perftest.sh
. "$TOP/tests/guest/lib/perftest.sh"
# shellcheck source=tests/guest/bugs/lib/links.sh
. "$TOP/tests/guest/bugs/lib/links.sh"

# without_misuse TIMING COMMAND...
without_misuse() {
	local adapter

	for adapter in "$DEBUGFS"/*; do
		put "$1" "$adapter/timing"
		put 0 "$adapter/ignore"
		put 0 "$adapter/reports"
	done
	"${@:2}"
	assert_no_match ': (buffer-changed|missing-fence|region-in-use|stale-region): ' \
		"$(cat "$DEBUGFS"/*/reports)"
}

perftest_on_iwarp() {
	# On iWARP ib_send_bw RDMA-writes a count of credits, and raises it without waiting.
	[ "$*" != 'send bw' ] || put buffer-changed "$DEBUGFS/iw0/ignore"
	perftest "$@" -R
}

# link_cases MODEL LINK "PINGPONG..." "OPERATION..."
link_cases() {
	local timing kind operation measure perftest=perftest

	[ "$2" != iwarp ] || perftest=perftest_on_iwarp
	use_link "$1" "$2"
	for timing in mixed strict immediate; do
		for kind in $3; do
			run_case "$1_${timing}_${kind}_polling" without_misuse $timing pingpong "$kind"
			run_case "$1_${timing}_${kind}_events" without_misuse $timing pingpong "$kind" -e
		done
		for operation in $4; do
			for measure in lat bw; do
				run_case "$1_${timing}_${operation}_$measure" without_misuse $timing \
					$perftest "$operation" $measure
			done
		done
	done
}

cases() {
	link_cases mlx4 infiniband 'rc uc ud srq xsrq' 'send write read atomic'
	link_cases mlx5 infiniband 'rc ud' 'send write read'
	link_cases hns wire 'rc ud' 'send write read'
	link_cases cxgb4 iwarp '' 'send write read'
}

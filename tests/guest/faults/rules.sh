# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# timeout: 300
# quick-cases: infiniband events
#
# Every kind of rule on InfiniBand, and a sample of what rules_matrix.sh has.

# shellcheck source=tests/guest/faults/lib/rules.sh
. "$TOP/tests/guest/faults/lib/rules.sh"

cases() {
	run_case infiniband on_infiniband mlx4 rule_cases
	run_case events on_infiniband mlx4 event_cases
	run_case rc over rc on_infiniband mlx4 once_cases several_at_once
	run_case dc over dc on_infiniband mlx5 once_cases several_at_once
	run_case cxgb4 on_iwarp cxgb4 rule_cases 'damage*' 'receive_*'
}

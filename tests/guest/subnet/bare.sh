# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# quick: no
#
# What large fabrics are made with: bare adapters, holds and bundles.

. "$TOP/tests/guest/lib/subnet.sh"

BUNDLE=$CONFIGFS/bundles/b

setup() {
	add_adapter a mlx4 switch= port1_lid=8 port1_lmc=2 vendor_id=0 device_id=0x1234
	diagnose_from a
}

teardown() {
	find "$CONFIGFS"/{holds,bundles,cables,nodes,switches} -mindepth 1 -maxdepth 1 -exec rmdir {} +
}

test_an_adapter_has_the_identity_it_is_given() {
	local info

	# The libibumad of rdma-core 56 does not open a port that is down.
	add_switch s ports=1
	add_cable a:1 s:1
	info=$(smpquery -D nodeinfo 0)
	assert_eq '0x000000 0x1234' "$(field VendorId "$info") $(field DevId "$info")"
	assert_eq '8 2' "$(lid_of a) $(port_file a lid_mask_count)"
}

test_a_bare_adapter_answers_and_relays_nothing() {
	add_switch s ports=3
	add_part nodes/n ports=2 port1_guid=0xb01 port1_lid=77 description=bare
	add_cable a:1 s:1
	add_cable n:1 s:2
	add_cable n:2 s:3

	assert_eq 0x0000000000000b01 "$(field PortGuid "$(smpquery -D nodeinfo 0,1,2)")"
	assert_match '\.bare$' "$(smpquery nodedesc 77)"
	(($(field PortRcvPkts "$(perfquery 77 1)") >= 3))
	assert_fails failed smpquery -t 20 -D nodeinfo 0,1,2,2
	assert_eq 0 "$(field PortXmitPkts "$(perfquery 77 2)")" "packets through its other port"
	assert_fails 'Invalid argument' add_part nodes/wide ports=3
	assert_fails 'File exists' add_part nodes/twin guid=0xb01
}

test_a_hold_puts_off_settling() {
	mkdir "$CONFIGFS"/holds/{one,two}
	add_switch s
	add_cable a:1 s:1
	rmdir "$CONFIGFS/holds/one"
	state_is INIT a
	rmdir "$CONFIGFS/holds/two"
	state_is ACTIVE a
}

test_a_bundle_holds_parts() {
	mkdir "$BUNDLE"
	cat >"$BUNDLE/change" <<-'END'
		switches/s ports=2 enable=1

		nodes/n	description=a\040b\134c port1_lid=77 enable=1
		cables/x end_a=a:1 end_b=s:1 enable=1
		cables/y end_a=n:1 end_b=s:2 enable=1
	END
	assert_match '\.a b\\c$' "$(smpquery nodedesc 77)"

	put 'switches/s enable=0' "$BUNDLE/change"
	state_is DOWN a
	assert_match '^cables/x enable=0 end_a=a:1 end_b=s:1' "$(<"$BUNDLE/parts")"
	assert_match '^nodes/n enable=1 .* description=a\\040b\\134c ' "$(<"$BUNDLE/parts")"
	put $'switches/s enable=1\ncables/x enable=1' "$BUNDLE/change"
	state_is ACTIVE a
	rmdir "$BUNDLE"
	state_is DOWN a
}

test_a_bad_line_makes_nothing() {
	local line

	mkdir "$BUNDLE"
	for line in adapters/x switches switches/ 'nodes/a%d' 'nodes/n ports' 'nodes/n colour=red' \
		'nodes/n port1_lid=49152' 'nodes/n port1_lmc=8' 'nodes/n enable=1 enable=2'; do
		assert_fails 'Invalid argument' put "$line" "$BUNDLE/change"
	done
	assert_fails 'Invalid argument' eval "printf nodes/n >$BUNDLE/change"
	assert_fails 'File exists' put 'nodes/a enable=1' "$BUNDLE/change"
	assert_eq '' "$(<"$BUNDLE/parts")" parts
	add_part nodes/n
}

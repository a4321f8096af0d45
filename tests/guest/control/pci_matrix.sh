# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# kernels: 6.12 6.1
# tier: long
# timeout: 240
#
# Every model as a PCI function, and the drivers that must not meet one.

# shellcheck source=tests/guest/control/lib/pci.sh
. "$TOP/tests/guest/control/lib/pci.sh"

setup() {
	modprobe rdmasim_mlx4 hcas=0
	modprobe rdmasim_mlx5 hcas=0
	ip link add sim0 type veth peer name peer0
}

teardown() {
	put 1 $PCI/drivers_autoprobe
	remove_folders
	assert_no_cards
}

# ethernet_card 'MODEL [OPTION=VALUE]' VENDOR:DEVICE [GT/s LANES]
ethernet_card() {
	# shellcheck disable=SC2086 # with its option
	add_adapter a0 $1 pci=1 netdev=sim0
	assert_card a0 0200 "${@:2}"
	[ $PCI/devices/0100:01:00.0/net/sim0 -ef /sys/class/net/sim0 ] || fail 'no way to sim0'
	assert_match 'hca_id:.a0' "$(ibv_devinfo -d a0)"
}

cases() {
	run_case mlx4 ethernet_card mlx4 15b3:1005 8.0 8
	run_case mlx4/vf ethernet_card 'mlx4 vf=1' 15b3:1008 8.0 8
	run_case mlx5/cx5 ethernet_card mlx5 15b3:1017 8.0 16
	run_case mlx5/cx6 ethernet_card 'mlx5 chip=cx6' 15b3:101b 16.0 16
	run_case mlx5/cx7 ethernet_card 'mlx5 chip=cx7' 15b3:1021 32.0 16
	run_case mlx5/vf ethernet_card 'mlx5 vf=1' 15b3:1018 8.0 16
	run_case hns ethernet_card hns 19e5:a228 16.0 16
	run_case cxgb4/t4 ethernet_card 'cxgb4 chip=t4' 1425:4401 5.0 8
	run_case cxgb4/t5 ethernet_card 'cxgb4 chip=t5' 1425:5401 8.0 8
	run_case cxgb4/t6 ethernet_card cxgb4 1425:6401 8.0 8
	run_case cxgb3 ethernet_card cxgb3 1425:0031 2.5 8
	run_case nes ethernet_card nes 1678:0100 2.5 8
	run_case amso1100 ethernet_card amso1100 18b8:b001
}

test_pci_follows_the_model_until_it_is_written() {
	local dir=$CONFIGFS/adapters/a0

	mkdir "$dir"
	put mlx5 "$dir/model"
	assert_file 1 "$dir/pci"
	put mlx4 "$dir/model"
	assert_file 0 "$dir/pci"
	put 0 "$dir/pci"
	put mlx5 "$dir/model"
	put 1 "$dir/enable"
	assert_eq adapter0 "$(address_of a0)"
}

test_rdma_link_makes_and_removes_a_card() {
	rdma link add a0 type sim_mlx5 netdev sim0
	assert_card a0 0200 15b3:1017 8.0 16
	rdma link delete a0
	wait_until 10 no_cards
}

test_ipoib_interfaces_belong_to_the_function() {
	modprobe ib_ipoib
	add_adapter a0 mlx4 pci=1
	assert_match '^0100:01:00.0 rdmasim ib0 ' "$(device_plugin_walk)"
	assert_match '^bus-info: 0100:01:00.0$' "$(ethtool -i ib0)"
	unplug remove 0100:01:00.0
	[ ! -e /sys/class/net/ib0 ] || fail 'ib0 has outlived its adapter'
	rmmod ib_ipoib
}

test_smc_reports_the_function() {
	local devices

	need_module smc
	modprobe smc
	add_adapter a0 mlx4 pci=1
	devices=$(python3 -IS "$TOP/tests/guest/consumers/lib/smc_netlink.py" devices)
	rmmod smc
	assert_eq 'a0 0x15b3 0x1003 0100:01:00.0' "$devices"
}

test_it_binds_with_autoprobe_off() {
	put 0 $PCI/drivers_autoprobe
	add_adapter a0 mlx4 pci=1
	assert_ours 0100:01:00.0
}

# mlx5_core stands in for the real driver, once it has been given the card's ids.
test_a_driver_with_its_ids_never_binds() {
	local driver=$PCI/drivers/mlx5_core

	need_module mlx5_core
	add_adapter before mlx4 pci=1
	modprobe mlx5_core
	put '15b3 1003' $driver/new_id
	add_adapter after mlx4 pci=1
	put 1 $PCI/rescan
	assert_ours 0100:01:00.0
	assert_ours 0100:02:00.0
	assert_fails 'No such device' put 0100:01:00.0 $driver/bind

	unplug remove 0100:01:00.0
	put 1 $PCI/rescan
	unplug unbind 0100:02:00.0
	put 1 $PCI/rescan
	wait_until 10 no_cards
	rmmod mlx5_core
	assert_no_match 'mlx5_core 0100' "$(kernel_log)"
}

test_our_driver_refuses_a_real_device() {
	local bridge=0000:00:00.0

	modprobe rdmasim
	put rdmasim $PCI/devices/$bridge/driver_override
	assert_fails 'No such device' put $bridge $PCI/drivers/rdmasim/bind
	put '' $PCI/devices/$bridge/driver_override
}

test_config_space_is_read_only() {
	local before

	add_adapter a0 mlx4 pci=1
	before=$(lspci -xxxx -s 0100:01:00.0)
	assert_match '^ff0:( 00){16}$' "$before"
	setpci -s 0100:01:00.0 VENDOR_ID=1234 BASE_ADDRESS_0=ffffffff COMMAND=0 ffc.l=1
	assert_eq "$before" "$(lspci -xxxx -s 0100:01:00.0)"
}

test_a_full_domain_is_followed_by_the_next() {
	local i

	for i in {1..256}; do
		mkdir "$CONFIGFS/adapters/a$i"
		put mlx4 "$CONFIGFS/adapters/a$i/model"
		put '' "$CONFIGFS/adapters/a$i/switch"
		put 1 "$CONFIGFS/adapters/a$i/pci"
		put 1 "$CONFIGFS/adapters/a$i/enable"
	done
	assert_eq '0100:ff:00.0 0101:01:00.0' "$(address_of a255) $(address_of a256)"
	rmmod rdmasim_mlx4
	assert_no_cards
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * An adapter's PCI function. Each is alone under a host bridge of its own, so
 * that tools take it for a card of its own, on any NUMA node. It has neither BARs
 * nor interrupts, and a driver override keeps the card's real driver away.
 *
 * The adapter always goes first, and the card follows. The PCI core asks for that
 * with its rescan lock held, and waits, so no step of an adapter's removal may
 * take that lock: the card is unplugged by a work item.
 */
#include <linux/bitfield.h>
#include <linux/delay.h>

#include "pci.h"

#if RDMASIM_HAS_PCI

/* Above those that firmware numbers, but in the 16 bits that hwloc and NCCL parse. */
#define FIRST_DOMAIN	0x100
#define LAST_DOMAIN	0xffff
#define LAST_BUS	0xff

/* The only capability follows the header. */
#define EXPRESS		PCI_STD_HEADER_SIZEOF
#define EXPRESS_VERSION	2

/* The private part of a host bridge, which lasts as long as its function is held. */
struct card {
	struct rdmasim_pci_sysdata sysdata;
	struct resource bus_numbers;
	u8 space[PCI_CFG_SPACE_SIZE];	/* constant once it can be read */

	/* The function's device lock covers changes to these two, or the rescan lock at first. */
	bool gone;
	struct rdmasim_adapter *adapter;	/* a reference, once it is bound */

	struct completion vacated;		/* by the adapter */
	struct work_struct unplug;
};

static struct workqueue_struct *unplug_wq;

static struct card *card_of(const struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct card, sysdata);
}

static void fill_header(u8 *space, const struct pci_device_id *id)
{
	put_unaligned_le16(id->vendor, space + PCI_VENDOR_ID);
	put_unaligned_le16(id->device, space + PCI_DEVICE_ID);
	put_unaligned_le16(PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER, space + PCI_COMMAND);
	put_unaligned_le24(id->class, space + PCI_CLASS_PROG);
	put_unaligned_le16(id->subvendor, space + PCI_SUBSYSTEM_VENDOR_ID);
	put_unaligned_le16(id->subdevice, space + PCI_SUBSYSTEM_ID);
}

/* The link runs at its full speed and width. A speed's code is its generation. */
static void fill_express(u8 *space, const struct rdmasim_pcie_params *link)
{
	u8 *express = space + EXPRESS;

	put_unaligned_le16(PCI_STATUS_CAP_LIST, space + PCI_STATUS);
	space[PCI_CAPABILITY_LIST] = EXPRESS;

	express[PCI_CAP_LIST_ID] = PCI_CAP_ID_EXP;
	put_unaligned_le16(FIELD_PREP(PCI_EXP_FLAGS_VERS, EXPRESS_VERSION) |
			   FIELD_PREP(PCI_EXP_FLAGS_TYPE, PCI_EXP_TYPE_ENDPOINT),
			   express + PCI_EXP_FLAGS);
	put_unaligned_le32(FIELD_PREP(PCI_EXP_LNKCAP_SLS, link->generation) |
			   FIELD_PREP(PCI_EXP_LNKCAP_MLW, link->lanes),
			   express + PCI_EXP_LNKCAP);
	put_unaligned_le16(FIELD_PREP(PCI_EXP_LNKSTA_CLS, link->generation) |
			   FIELD_PREP(PCI_EXP_LNKSTA_NLW, link->lanes),
			   express + PCI_EXP_LNKSTA);
	put_unaligned_le32(GENMASK(link->generation, 1), express + PCI_EXP_LNKCAP2);
	put_unaligned_le16(link->generation, express + PCI_EXP_LNKCTL2);
}

/* Were a removed function found by a rescan, it would have lost its override. */
static int read_space(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	struct card *card = card_of(bus);
	__le32 bytes = 0;

	if (devfn || READ_ONCE(card->gone))
		return PCIBIOS_DEVICE_NOT_FOUND;
	if (where + size <= sizeof(card->space))
		memcpy(&bytes, card->space + array_index_nospec(where, sizeof(card->space)), size);
	*value = le32_to_cpu(bytes);
	return PCIBIOS_SUCCESSFUL;
}

/* Every register is read-only, which is also how a function says that it has no BAR. */
static int write_space(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops space_ops = {
	.add_bus = rdmasim_place_root_bus,
	.read = read_space,
	.write = write_space,
};

/* Through sysfs, any device can be offered to any driver. */
static int probe_function(struct pci_dev *function, const struct pci_device_id *id)
{
	return function->bus->ops == &space_ops && !card_of(function->bus)->gone ? 0 : -ENODEV;
}

static void remove_function(struct pci_dev *function)
{
	struct card *card = card_of(function->bus);

	WRITE_ONCE(card->gone, true);
	if (card->adapter) {
		rdmasim_adapter_start_removal(card->adapter);
		wait_for_completion(&card->vacated);
	}
}

/* With no ids, it matches only through an override. */
static struct pci_driver driver = {
	.name = KBUILD_MODNAME,
	.probe = probe_function,
	.remove = remove_function,
	.driver.probe_type = PROBE_FORCE_SYNCHRONOUS,
};

/* From here to remove_bus(), the caller holds the rescan lock. */

static struct pci_dev *function_on(struct pci_bus *bus)
{
	return list_first_entry_or_null(&bus->devices, struct pci_dev, bus_list);
}

static bool is_foreign(int domain)
{
	struct pci_bus *bus = NULL;

	while ((bus = pci_find_next_bus(bus)))
		if (pci_domain_nr(bus) == domain && bus->ops != &space_ops)
			return true;
	return false;
}

/* Takes the lowest free bus but 0, which some tools take for the chipset's. */
static int add_bus(struct pci_host_bridge *bridge, int node)
{
	struct card *card = pci_host_bridge_priv(bridge);
	int domain, number;

	for (domain = FIRST_DOMAIN; domain <= LAST_DOMAIN; domain++) {
		if (is_foreign(domain))
			continue;
		for (number = 1; number <= LAST_BUS; number++) {
			if (pci_find_bus(domain, number))
				continue;

			card->bus_numbers.flags = IORESOURCE_BUS;
			card->bus_numbers.start = number;
			card->bus_numbers.end = number;
			pci_add_resource(&bridge->windows, &card->bus_numbers);
			bridge->busnr = number;
			bridge->ops = &space_ops;
			rdmasim_place_host_bridge(bridge, &card->sysdata, domain, node);
			return pci_scan_root_bus_bridge(bridge);
		}
	}
	return -ENOSPC;
}

/* No driver is offered a function before pci_bus_add_device(). */
static int bind_function(struct pci_dev *function, struct rdmasim_adapter *adapter)
{
	struct card *card = card_of(function->bus);
	int err;

	err = rdmasim_set_driver_override(function, driver.name);
	if (err)
		return err;
	pci_bus_add_device(function);
	/* That may have left it unbound, if drivers_autoprobe is 0. */
	err = device_attach(&function->dev);
	if (err < 0)
		return err;

	device_lock(&function->dev);
	if (function->driver == &driver) {
		get_device(&adapter->dev.ibdev.dev);
		card->adapter = adapter;
	}
	device_unlock(&function->dev);
	return card->adapter ? 0 : -ENODEV;
}

/* Returns the function, which nobody else can now remove, or NULL if it has gone. */
static struct pci_dev *claim_function(struct pci_bus *bus)
{
	struct pci_dev *function;

	while ((function = function_on(bus)) && !rdmasim_claim_pci_removal(&function->dev)) {
		pci_unlock_rescan_remove();
		fsleep(USEC_PER_MSEC);
		pci_lock_rescan_remove();
	}
	return function;
}

static void remove_bus(struct pci_bus *bus)
{
	pci_stop_root_bus(bus);
	pci_remove_root_bus(bus);
}

static void unplug_work(struct work_struct *work)
{
	static const struct attribute rescan = { .name = "rescan" };
	struct card *card = container_of(work, struct card, unplug);
	struct pci_host_bridge *bridge = pci_host_bridge_from_priv(card);
	struct pci_dev *function;

	pci_lock_rescan_remove();
	function = claim_function(bridge->bus);
	pci_unlock_rescan_remove();

	/* Deleting these waits for their writers, who wait for the rescan lock. */
	if (function)
		sysfs_remove_file(&function->dev.kobj, &rescan);
	sysfs_remove_file(&bridge->bus->dev.kobj, &rescan);

	pci_lock_rescan_remove();
	remove_bus(bridge->bus);
	pci_unlock_rescan_remove();
	if (card->adapter)
		rdmasim_adapter_put(card->adapter);
	pci_free_host_bridge(bridge);
}

struct pci_dev *rdmasim_pci_add(struct rdmasim_adapter *adapter,
				const struct rdmasim_config *config,
				const struct pci_device_id *id)
{
	struct pci_host_bridge *bridge;
	struct pci_dev *function;
	struct card *card;
	int err;

	bridge = pci_alloc_host_bridge(sizeof(*card));
	if (!bridge)
		return ERR_PTR(-ENOMEM);
	card = pci_host_bridge_priv(bridge);
	init_completion(&card->vacated);
	INIT_WORK(&card->unplug, unplug_work);
	fill_header(card->space, id);
	if (adapter->dev.profile.pcie.generation)
		fill_express(card->space, &adapter->dev.profile.pcie);

	/* An adapter that is removed and made again gets the address that it had. */
	rdmasim_pci_finish_removals();

	pci_lock_rescan_remove();
	err = add_bus(bridge, config->numa_node);
	if (err) {
		pci_unlock_rescan_remove();
		pci_free_host_bridge(bridge);
		return ERR_PTR(err);
	}
	function = function_on(bridge->bus);
	err = function ? bind_function(function, adapter) : -ENOMEM;
	/* No rescan may find a function behind the back of unplug_work(). */
	if (err)
		WRITE_ONCE(card->gone, true);
	pci_unlock_rescan_remove();
	if (!err)
		return function;

	unplug_work(&card->unplug);
	return ERR_PTR(err);
}

void rdmasim_pci_remove(struct pci_dev *function)
{
	struct card *card = card_of(function->bus);

	complete_all(&card->vacated);
	queue_work(unplug_wq, &card->unplug);
}

void rdmasim_pci_finish_removals(void)
{
	flush_workqueue(unplug_wq);
}

int __init rdmasim_pci_init(void)
{
	int err;

	unplug_wq = alloc_ordered_workqueue("rdmasim_unplug", 0);
	if (!unplug_wq)
		return -ENOMEM;

	err = pci_register_driver(&driver);
	if (err)
		destroy_workqueue(unplug_wq);
	return err;
}

void rdmasim_pci_exit(void)
{
	destroy_workqueue(unplug_wq);
	pci_unregister_driver(&driver);
}

#endif

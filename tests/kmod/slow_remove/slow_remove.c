// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives the first PCI function of ours a "remove" file whose writer stands still, as
 * if preempted, until someone else has begun to delete that file. The function must
 * be gone before this module is unloaded.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/pci.h>

#define DOMAIN		0x100
#define BUS		1
#define PATIENCE	(30 * HZ)

static bool writing;
module_param(writing, bool, 0444);
MODULE_PARM_DESC(writing, "A writer has arrived");

static ssize_t remove_store(struct device *dev, struct device_attribute *attr,
			    const char *buf, size_t count)
{
	struct kernfs_node *file = sysfs_get_dirent(dev->kobj.sd, attr->attr.name);
	unsigned long deadline = jiffies + PATIENCE;
	bool deleting;

	WRITE_ONCE(writing, true);
	do {
		msleep(20);
		deleting = READ_ONCE(file->flags) & KERNFS_REMOVING;
	} while (!deleting && time_before(jiffies, deadline));
	sysfs_put(file);
	if (!deleting)
		return -ETIMEDOUT;

	/* Let the other go to sleep, waiting for this write to end. */
	msleep(100);
	if (device_remove_file_self(dev, attr))
		pci_stop_and_remove_bus_device_locked(to_pci_dev(dev));
	return count;
}
static DEVICE_ATTR_IGNORE_LOCKDEP(remove, 0200, NULL, remove_store);

static int __init slow_remove_init(void)
{
	struct pci_dev *function = pci_get_domain_bus_and_slot(DOMAIN, BUS, 0);
	int err;

	if (!function)
		return -ENODEV;
	/* Files are deleted by name, so this takes the kernel's own away. */
	device_remove_file(&function->dev, &dev_attr_remove);
	err = device_create_file(&function->dev, &dev_attr_remove);
	pci_dev_put(function);
	return err;
}
module_init(slow_remove_init);

static void __exit slow_remove_exit(void)
{
}
module_exit(slow_remove_exit);

MODULE_DESCRIPTION("A slow writer of a PCI function's remove file, for rdmasim's tests");
MODULE_LICENSE("GPL");

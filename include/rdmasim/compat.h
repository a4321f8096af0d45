/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between the supported kernels. The HAVE_* macros come from
 * the compile probes in scripts/probes, since distributions backport. At the
 * end are the places where we rely on the internals of the kernel.
 */
#ifndef RDMASIM_COMPAT_H
#define RDMASIM_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/socket.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/iw_cm.h>
#include <rdma/rdma_cm.h>
#include <rdma/uverbs_ioctl.h>

#include "rdmasim_probes.h"
#ifdef CONFIG_ARM64
#include "compat_arm64.h"
#endif

#ifdef HAVE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* A port can run at XDR under any kernel, but an older one shows it as NDR. */
#ifdef HAVE_IB_SPEED_XDR
#define RDMASIM_TOP_KNOWN_SPEED		IB_SPEED_XDR
#else
#define RDMASIM_TOP_KNOWN_SPEED		IB_SPEED_NDR
#define IB_SPEED_XDR			256
#define IB_PORT_EXTENDED_SPEEDS2_SUP	BIT(11)
#define IB_PORT_LINK_SPEED_XDR_SUP	BIT(12)
#endif

/* Without it, sendmsg() copies the pages that it could have taken over. */
#ifndef MSG_SPLICE_PAGES
#define MSG_SPLICE_PAGES	0
#endif

/* The last argument of create_cq, and the vendor data in it. */
#ifdef HAVE_CREATE_CQ_ATTRS
#define rdmasim_cq_command		uverbs_attr_bundle
#define rdmasim_cq_udata(command)	(&(command)->driver_udata)
#else
#define rdmasim_cq_command		ib_udata
#define rdmasim_cq_udata(command)	(command)
#endif

/* The operation that resizes a CQ, and the type of its count. */
#ifdef HAVE_RESIZE_USER_CQ
#define rdmasim_resize_cq_op		resize_user_cq
#define rdmasim_cq_entries		u32
#else
#define rdmasim_resize_cq_op		resize_cq
#define rdmasim_cq_entries		int
#endif

/* The parameters of reg_user_mr after the access flags. No adapter has DMA handles. */
#ifdef HAVE_REG_USER_MR_DMAH
#define RDMASIM_REG_MR_TAIL(name)	struct ib_dmah *dmah, struct ib_udata *(name)
#else
#define RDMASIM_REG_MR_TAIL(name)	struct ib_udata *(name)
#endif

/* Those of reg_user_mr_dmabuf. */
#if defined(HAVE_REG_USER_MR_DMAH)
#define RDMASIM_REG_DMABUF_TAIL		struct ib_dmah *dmah, struct uverbs_attr_bundle *attrs
#elif defined(HAVE_REG_DMABUF_ATTRS)
#define RDMASIM_REG_DMABUF_TAIL		struct uverbs_attr_bundle *attrs
#else
#define RDMASIM_REG_DMABUF_TAIL		struct ib_udata *udata
#endif

#ifndef HAVE_DMA_BUF_VMAP_UNLOCKED
#define dma_buf_vmap_unlocked		dma_buf_vmap
#define dma_buf_vunmap_unlocked		dma_buf_vunmap
#endif

#ifdef HAVE_GUP_TAKES_VMAS
#define get_user_pages_remote(mm, start, count, flags, pages, locked) \
	get_user_pages_remote(mm, start, count, flags, pages, NULL, locked)
#endif

/* Newer kernels would repeat the port events that the links raise. */
#ifdef HAVE_REPORT_PORT_EVENT
static inline void rdmasim_no_port_event(struct ib_device *ibdev,
					 struct net_device *netdev,
					 unsigned long event)
{
}

static inline void rdmasim_own_port_events(struct ib_device *ibdev)
{
	ibdev->ops.report_port_event = rdmasim_no_port_event;
}
#else
static inline void rdmasim_own_port_events(struct ib_device *ibdev)
{
}
#endif

/* Where consumers cannot ask ib_core for a port's interface, SMC asks the driver. */
#ifdef HAVE_IB_DEVICE_GET_NETDEV
static inline void rdmasim_show_netdev(struct ib_device *ibdev)
{
}
#else
static inline struct net_device *rdmasim_get_netdev(struct ib_device *ibdev, u32 port)
{
	struct ib_port_data *data = &ibdev->port_data[port];
	struct net_device *netdev;
	unsigned long flags;

	spin_lock_irqsave(&data->netdev_lock, flags);
	netdev = rcu_dereference_protected(data->netdev, lockdep_is_held(&data->netdev_lock));
	dev_hold(netdev);
	spin_unlock_irqrestore(&data->netdev_lock, flags);
	return netdev;
}

static inline void rdmasim_show_netdev(struct ib_device *ibdev)
{
	ibdev->ops.get_netdev = rdmasim_get_netdev;
}
#endif

#ifdef HAVE_IB_UMEM_GET_VA
#define ib_umem_get			ib_umem_get_va
#endif

#ifdef HAVE_UDP_TUNNEL_TAKES_SOCK
#include <net/udp_tunnel.h>

#define setup_udp_tunnel_sock(net, socket, cfg)	setup_udp_tunnel_sock(net, (socket)->sk, cfg)
#define udp_tunnel_sock_release(socket)		udp_tunnel_sock_release((socket)->sk)
#endif

/*
 * A root bus of our own needs a domain of its own, and each architecture has its
 * way to be told of that and of the NUMA node.
 */
#ifdef CONFIG_PCI_DOMAINS
#include <linux/pci.h>

#define RDMASIM_HAS_PCI			1

#ifdef CONFIG_X86
#define rdmasim_pci_sysdata		pci_sysdata
#define rdmasim_place_root_bus		NULL

static inline void rdmasim_place_host_bridge(struct pci_host_bridge *bridge,
					     struct rdmasim_pci_sysdata *sysdata,
					     int domain, int node)
{
	sysdata->domain = domain;
	sysdata->node = node;
	bridge->sysdata = sysdata;
}
#endif

static inline int rdmasim_set_driver_override(struct pci_dev *function, const char *name)
{
#ifdef HAVE_DEVICE_SET_DRIVER_OVERRIDE
	return device_set_driver_override(&function->dev, name);
#else
	return driver_set_override(&function->dev, &function->driver_override, name,
				   strlen(name));
#endif
}

/*
 * Deletes the "remove" file of a PCI function, and returns false if someone wrote
 * to it first. That writer waits for the rescan lock with no reference to the
 * function, and would use it after it was freed, so the removal must be left to it.
 *
 * The caller holds the rescan lock. It is dropped meanwhile, since deleting the file
 * can wait for such a writer. After a return of false the function may be gone.
 */
static inline bool rdmasim_claim_pci_removal(struct device *function)
{
	const struct attribute remove = { .name = "remove" };
	struct kernfs_node *file = sysfs_get_dirent(function->kobj.sd, remove.name);
	bool written;

	if (!file)
		return false;

	get_device(function);
	pci_unlock_rescan_remove();
	/* Unlike sysfs_remove_file(), this accepts a folder that has gone. @file keeps it. */
	sysfs_remove_file_from_group(&function->kobj, &remove, NULL);
	pci_lock_rescan_remove();

	written = file->flags & KERNFS_SUICIDAL;
	sysfs_put(file);
	put_device(function);
	return !written;
}
#else
#define RDMASIM_HAS_PCI			0
#endif

/*
 * Whether someone may be unregistering @ibdev. ib_core first removes its clients,
 * which wait for their connections, and tells no driver. The end of any network
 * namespace makes this true too, but only for a moment.
 */
static inline bool rdmasim_may_be_unregistering(struct ib_device *ibdev)
{
	return mutex_is_locked(&ibdev->unregistration_lock);
}

/*
 * Whether uverbs is destroying an object because its context goes, and not because
 * the program asked. It tells no driver why, but only a command has arguments.
 */
static inline bool rdmasim_is_cleanup(struct ib_udata *udata)
{
	struct uverbs_attr_bundle *bundle = container_of(udata, typeof(*bundle), driver_udata);

	return !bundle->ucore.inlen &&
	       bitmap_empty(bundle->attr_present, UVERBS_API_ATTR_BKEY_LEN);
}

/*
 * Until uverbs has answered the command that makes an object, it may destroy that again, and
 * warns if it cannot. For so long it holds the uobject's write lock. Each of its private types
 * of uobject begins with the common one.
 */
static inline bool rdmasim_is_committed(const void *uobject)
{
	return atomic_read(&((const struct ib_uobject *)uobject)->usecnt) >= 0;
}

/*
 * Gives a device that is not yet registered to @net, for ib_core's exclusive
 * mode. Its own way to move a device is not exported.
 */
static inline void rdmasim_set_device_net(struct ib_device *ibdev, struct net *net)
{
	write_pnet(&ibdev->coredev.rdma_net, net);
}

/*
 * The namespace and the interface that a listen or a connect is for. iw_cm passes
 * on neither, but its only user is rdma_cm, whose context begins with its id.
 */
static inline const struct rdma_dev_addr *rdmasim_iw_binding(const struct iw_cm_id *id)
{
	const struct rdma_cm_id *owner = id->context;

	return &owner->route.addr.dev_addr;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * An adapter's profile, clock and object tables, and the choice of verbs that it offers.
 */
#include "verbs.h"

const struct rdmasim_profile *rdmasim_profile_of(const struct ib_device *ibdev)
{
	return &to_rdmasim(ibdev)->profile;
}
EXPORT_SYMBOL_GPL(rdmasim_profile_of);

u64 rdmasim_clock(const struct ib_device *ibdev)
{
	return ktime_get_raw_ns() - to_rdmasim(ibdev)->clock_epoch;
}
EXPORT_SYMBOL_GPL(rdmasim_clock);

u64 rdmasim_clock_origin(const struct ib_device *ibdev)
{
	return to_rdmasim(ibdev)->clock_origin;
}
EXPORT_SYMBOL_GPL(rdmasim_clock_origin);

static int rdmasim_query_device(struct ib_device *ibdev,
				struct ib_device_attr *attr,
				struct ib_udata *udata)
{
	struct rdmasim_device *dev = to_rdmasim(ibdev);

	*attr = dev->profile.attr;
	if (udata && udata->outlen && dev->abi->query_device)
		return dev->abi->query_device(ibdev, udata);
	return 0;
}

static void rdmasim_firmware_string(struct ib_device *ibdev, char *str)
{
	u64 version = to_rdmasim(ibdev)->profile.attr.fw_ver;

	snprintf(str, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", (u16)(version >> 32),
		 (u16)(version >> 16), (u16)version);
}

static const struct ib_device_ops query_ops = {
	.get_dev_fw_str = rdmasim_firmware_string,
	.query_device = rdmasim_query_device,
};

static void install_verbs(struct rdmasim_device *dev)
{
	const struct rdmasim_profile *profile = &dev->profile;
	const struct rdmasim_abi *abi = dev->abi;
	u64 caps = profile->attr.device_cap_flags;
	struct ib_device *ibdev = &dev->ibdev;
	const struct ib_device_ops *sets[] = {
		/* An operation that is already set is not replaced. */
		abi->device_ops,
		dev->link->device_ops,
		&query_ops,
		&rdmasim_counter_ops,
		profile->device_counters ? &rdmasim_device_counter_ops : NULL,
		&rdmasim_context_ops,
		&rdmasim_pd_ops,
		&rdmasim_mr_ops,
		&rdmasim_cq_ops,
		&rdmasim_qp_ops,
		&rdmasim_kernel_ops,
		profile->attr.max_ah ? &rdmasim_ah_ops : NULL,
		abi->create_ah ? &rdmasim_user_ah_ops : NULL,
		profile->attr.max_mcast_grp ? &rdmasim_mcast_ops : NULL,
		profile->srqs.size ? &rdmasim_srq_ops : NULL,
		profile->rereg_mr ? &rdmasim_rereg_ops : NULL,
		profile->attr.kernel_cap_flags & IBK_ON_DEMAND_PAGING ? &rdmasim_paging_ops : NULL,
		profile->dma_buf ? &rdmasim_dmabuf_ops : NULL,
		profile->resize_cq ? &rdmasim_resize_cq_ops : NULL,
		caps & IB_DEVICE_MEM_MGT_EXTENSIONS ? &rdmasim_fast_reg_ops : NULL,
		caps & IB_DEVICE_MEM_WINDOW ? &rdmasim_mw_ops : NULL,
		&rdmasim_xrcd_ops,
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(sets); i++)
		if (sets[i])
			ib_set_device_ops(ibdev, sets[i]);

	rdmasim_own_port_events(ibdev);
	/* ksmbd finds IPoIB's interface by its GID only if the driver is not to be asked. */
	if (dev->link->kind != RDMASIM_LINK_IB)
		rdmasim_show_netdev(ibdev);
	ibdev->ops.driver_id = abi->driver_id;
	ibdev->ops.uverbs_abi_ver = abi->version;
	ibdev->ops.size_ib_ucontext = sizeof(struct rdmasim_context) + abi->context_size;
	ibdev->driver_def = abi->methods;
	ibdev->local_dma_lkey = profile->local_dma_lkey;
	ibdev->num_comp_vectors = num_online_cpus();
}

int rdmasim_verbs_init(struct rdmasim_device *dev)
{
	const struct rdmasim_profile *profile = &dev->profile;
	static struct lock_class_key joining_class;
	int err;

	err = rdmasim_ids_init(&dev->pds, &profile->pds);
	if (err)
		return err;
	err = rdmasim_ids_init(&dev->xrcds, &profile->xrcds);
	if (err)
		goto destroy_pds;
	err = rdmasim_slots_init(&dev->cqs, &profile->cqs);
	if (err)
		goto destroy_xrcds;
	err = rdmasim_slots_init(&dev->qps, &profile->qps);
	if (err)
		goto destroy_cqs;
	err = rdmasim_slots_init(&dev->srqs, &profile->srqs);
	if (err)
		goto destroy_qps;
	err = rdmasim_keys_init(dev);
	if (err)
		goto destroy_srqs;
	err = rdmasim_stats_init(dev);
	if (err)
		goto destroy_keys;

	mutex_init(&dev->mcast_lock);
	/* Joining takes RTNL under it, while IPoIB takes it under RTNL. */
	if (dev->link->join)
		lockdep_set_class(&dev->mcast_lock, &joining_class);
	INIT_LIST_HEAD(&dev->mcast_groups);
	dev->clock_origin = ktime_get_real_ns() - rdmasim_clock(&dev->ibdev);
	install_verbs(dev);
	return 0;

destroy_keys:
	rdmasim_table_destroy(&dev->keys);
destroy_srqs:
	rdmasim_table_destroy(&dev->srqs);
destroy_qps:
	rdmasim_table_destroy(&dev->qps);
destroy_cqs:
	rdmasim_table_destroy(&dev->cqs);
destroy_xrcds:
	rdmasim_ids_destroy(&dev->xrcds);
destroy_pds:
	rdmasim_ids_destroy(&dev->pds);
	return err;
}

void rdmasim_verbs_destroy(struct rdmasim_device *dev)
{
	/* A number is freed with its table, so kmemleak would never miss one. */
	WARN_ON(!rdmasim_ids_all_free(&dev->pds) || !rdmasim_ids_all_free(&dev->xrcds));
	WARN_ON(!rdmasim_ids_all_free(&dev->cqs.ids) || !rdmasim_ids_all_free(&dev->qps.ids));
	WARN_ON(!rdmasim_ids_all_free(&dev->srqs.ids) || !rdmasim_ids_all_free(&dev->keys.ids));
	WARN_ON(atomic_read(&dev->num_ahs) || dev->num_mcast_groups);

	rdmasim_stats_destroy(dev);
	rdmasim_table_destroy(&dev->keys);
	rdmasim_table_destroy(&dev->srqs);
	rdmasim_table_destroy(&dev->qps);
	rdmasim_table_destroy(&dev->cqs);
	rdmasim_ids_destroy(&dev->xrcds);
	rdmasim_ids_destroy(&dev->pds);
}

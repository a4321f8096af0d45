// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping an adapter's rules.
 */
#include <linux/slab.h>

#include "events.h"

static const char * const setting_names[] = {
	[RDMASIM_DROP_NEXT] = "drop_next",
	[RDMASIM_DROP_EVERY] = "drop_every",
	[RDMASIM_DELAY_US] = "delay_us",
	[RDMASIM_FAIL_NEXT] = "fail_next",
	[RDMASIM_LINK_UP] = "link_up",
	[RDMASIM_FATAL] = "fatal",
};

static bool holds_requests(const struct rdmasim_rule *rule)
{
	return rule->action == RDMASIM_DO_HANG || rule->action == RDMASIM_DO_PACE;
}

static void rearm(struct rdmasim_faults *faults)
{
	const struct rdmasim_rule *rule;
	unsigned int site;
	u32 sites = 0;

	lockdep_assert_held(&faults->lock);

	list_for_each_entry(rule, &faults->rules, link) {
		if (!rdmasim_rule_is_spent(rule))
			sites |= BIT(rule->site);
		if (holds_requests(rule))
			sites |= BIT(RDMASIM_FAULT_REQUEST);
	}
	for (site = 0; site < RDMASIM_FAULT_AT_ONCE; site++)
		assign_bit(site, &faults->dev->armed_faults, sites & BIT(site));
}

bool rdmasim_rules_consult(struct rdmasim_faults *faults, struct rdmasim_rule *rule,
			   enum rdmasim_fault site, const struct rdmasim_candidate *candidate)
{
	lockdep_assert_held(&faults->lock);

	if (rule->site != site ||
	    !rdmasim_rule_hits(rule, candidate, READ_ONCE(faults->dev->own_seed)))
		return false;
	if (rdmasim_rule_is_spent(rule))
		rearm(faults);
	return true;
}

struct rdmasim_rule *rdmasim_rules_find(struct rdmasim_faults *faults, u32 id)
{
	struct rdmasim_rule *rule;

	list_for_each_entry(rule, &faults->rules, link)
		if (rule->id == id)
			return rule;
	return NULL;
}

static void free_rules(struct list_head *rules)
{
	struct rdmasim_rule *rule, *next;

	list_for_each_entry_safe(rule, next, rules, link)
		kfree(rule);
}

static void wake_every_qp(struct rdmasim_device *dev)
{
	struct rdmasim_qp *qp;
	u32 index;

	rdmasim_for_each_qp(qp, index, dev)
		rdmasim_qp_kick(qp);
}

typedef bool rule_filter(const struct rdmasim_rule *rule, u32 arg);

/* In one step, removes the rules that @goes picks, and adds the list @fresh. */
static void exchange(struct rdmasim_faults *faults, rule_filter *goes, u32 arg,
		     struct list_head *fresh)
{
	struct rdmasim_rule *rule, *next, *first = NULL;
	bool wake = false;
	LIST_HEAD(gone);

	lockdep_assert_held(&faults->write_lock);

	spin_lock_irq(&faults->lock);
	list_for_each_entry_safe(rule, next, &faults->rules, link) {
		if (goes && goes(rule, arg)) {
			wake |= holds_requests(rule);
			list_move(&rule->link, &gone);
		}
	}
	while (fresh && !list_empty(fresh)) {
		rule = list_first_entry(fresh, struct rdmasim_rule, link);
		rule->id = ++faults->last_id;
		if (!rule->setting)
			snprintf(rule->name, sizeof(rule->name), "rule %u", rule->id);
		list_move_tail(&rule->link, &faults->rules);
		first = first ?: rule;
	}
	rearm(faults);
	spin_unlock_irq(&faults->lock);
	free_rules(&gone);

	if (first)
		list_for_each_entry_from(first, &faults->rules, link)
			if (first->site == RDMASIM_FAULT_AT_ONCE)
				rdmasim_events_raise_now(faults, first);
	rdmasim_events_settle(faults);
	if (wake)
		wake_every_qp(faults->dev);
}

static int make_rule(struct rdmasim_device *dev, const char *line, enum rdmasim_setting setting,
		     struct list_head *fresh, struct rdmasim_refusal *refusal)
{
	struct rdmasim_rule *rule = kzalloc(sizeof(*rule), GFP_KERNEL);

	if (!rule)
		return -ENOMEM;
	list_add_tail(&rule->link, fresh);
	rule->setting = setting;
	if (setting)
		strscpy(rule->name, setting_names[setting], sizeof(rule->name));
	return rdmasim_rule_parse(rule, line, dev->link->kind, dev->ibdev.phys_port_cnt, refusal);
}

int rdmasim_rules_add(struct rdmasim_device *dev, char *text, struct rdmasim_refusal *refusal)
{
	struct rdmasim_faults *faults = dev->faults;
	const struct rdmasim_rule *rule;
	int room = RDMASIM_MAX_RULES, err = 0;
	LIST_HEAD(fresh);
	char *line;

	mutex_lock(&faults->write_lock);
	list_for_each_entry(rule, &faults->rules, link)
		room -= !rule->setting;

	while (!err && (line = strsep(&text, "\n"))) {
		line = skip_spaces(line);
		if (!*line && (text || !list_empty(&fresh)))
			continue;
		err = make_rule(dev, line, RDMASIM_NO_SETTING, &fresh, refusal);
		if (!err && !room--)
			err = rdmasim_refuse_word(refusal, -ENOSPC, line,
						  "begins one rule too many: the limit is "
						  __stringify(RDMASIM_MAX_RULES));
	}
	if (!err)
		exchange(faults, NULL, 0, &fresh);
	mutex_unlock(&faults->write_lock);
	free_rules(&fresh);
	return err;
}

static bool has_id(const struct rdmasim_rule *rule, u32 id)
{
	return rule->id == id;
}

int rdmasim_rules_remove(struct rdmasim_device *dev, u32 id)
{
	struct rdmasim_faults *faults = dev->faults;
	int err = -ENOENT;

	mutex_lock(&faults->write_lock);
	if (rdmasim_rules_find(faults, id)) {
		exchange(faults, has_id, id, NULL);
		err = 0;
	}
	mutex_unlock(&faults->write_lock);
	return err;
}

static bool is_any(const struct rdmasim_rule *rule, u32 unused)
{
	return true;
}

void rdmasim_rules_clear(struct rdmasim_device *dev)
{
	mutex_lock(&dev->faults->write_lock);
	exchange(dev->faults, is_any, 0, NULL);
	mutex_unlock(&dev->faults->write_lock);
}

void rdmasim_rules_show(struct rdmasim_device *dev, struct seq_file *file)
{
	struct rdmasim_faults *faults = dev->faults;
	const struct rdmasim_rule *rule;

	spin_lock_irq(&faults->lock);
	list_for_each_entry(rule, &faults->rules, link)
		seq_printf(file, "id=%u seen=%llu hits=%llu %s\n", rule->id, rule->seen, rule->hits,
			   rule->text);
	spin_unlock_irq(&faults->lock);
}

/* Returns false if @value turns the fault off. */
static bool spell_out(enum rdmasim_setting setting, u32 value, char *line, size_t size)
{
	switch (setting) {
	case RDMASIM_DROP_NEXT:
		snprintf(line, size, "times=%u packet=drop", value);
		break;
	case RDMASIM_DROP_EVERY:
		snprintf(line, size, "every=%u packet=drop", value);
		break;
	case RDMASIM_DELAY_US:
		snprintf(line, size, "delay_us=%u", value);
		break;
	case RDMASIM_FAIL_NEXT:
		snprintf(line, size, "times=1 fail=%s", rdmasim_status_name(value));
		break;
	case RDMASIM_LINK_UP:
		strscpy(line, "event=PORT_ERR", size);
		return !value;
	default:
		strscpy(line, "event=DEVICE_FATAL", size);
	}
	return value;
}

static bool is_of_setting(const struct rdmasim_rule *rule, u32 setting)
{
	return rule->setting == setting;
}

int rdmasim_faults_set(struct rdmasim_device *dev, enum rdmasim_setting setting, u32 value)
{
	struct rdmasim_faults *faults = dev->faults;
	struct rdmasim_refusal refusal;
	LIST_HEAD(fresh);
	char line[48];
	int err = 0;

	if (spell_out(setting, value, line, sizeof(line)))
		err = make_rule(dev, line, setting, &fresh, &refusal);
	if (!err) {
		mutex_lock(&faults->write_lock);
		exchange(faults, is_of_setting, setting, &fresh);
		mutex_unlock(&faults->write_lock);
	}
	free_rules(&fresh);
	return err;
}
RDMASIM_EXPORT_FOR_TESTS(rdmasim_faults_set);

static u32 value_of(const struct rdmasim_rule *rule)
{
	switch (rule->setting) {
	case RDMASIM_DROP_NEXT:
		return rule->times - rule->hits;
	case RDMASIM_DROP_EVERY:
		return rule->every;
	case RDMASIM_DELAY_US:
		return rule->time_us;
	case RDMASIM_FAIL_NEXT:
		return rule->hits ? IB_WC_SUCCESS : rule->status;
	case RDMASIM_LINK_UP:
		return !rule->broken;
	default:
		return 1;
	}
}

u32 rdmasim_faults_get(struct rdmasim_device *dev, enum rdmasim_setting setting)
{
	struct rdmasim_faults *faults = dev->faults;
	u32 value = setting == RDMASIM_LINK_UP;
	const struct rdmasim_rule *rule;

	spin_lock_irq(&faults->lock);
	list_for_each_entry(rule, &faults->rules, link)
		if (rule->setting == setting)
			value = value_of(rule);
	spin_unlock_irq(&faults->lock);
	return value;
}

static void settle_work(struct work_struct *work)
{
	struct rdmasim_faults *faults = container_of(work, struct rdmasim_faults, work);

	mutex_lock(&faults->write_lock);
	if (faults->running)
		rdmasim_events_settle(faults);
	mutex_unlock(&faults->write_lock);
}

int rdmasim_faults_init(struct rdmasim_device *dev)
{
	struct rdmasim_faults *faults = kzalloc(sizeof(*faults), GFP_KERNEL);

	if (!faults)
		return -ENOMEM;

	faults->dev = dev;
	rdmasim_delay_line_init(&faults->line, dev);
	INIT_WORK(&faults->work, settle_work);
	mutex_init(&faults->write_lock);
	spin_lock_init(&faults->lock);
	INIT_LIST_HEAD(&faults->rules);
	dev->faults = faults;
	return 0;
}

void rdmasim_faults_destroy(struct rdmasim_device *dev)
{
	cancel_work_sync(&dev->faults->work);
	free_rules(&dev->faults->rules);
	kfree(dev->faults);
}

void rdmasim_faults_start(struct rdmasim_device *dev)
{
	struct rdmasim_faults *faults = dev->faults;

	mutex_lock(&faults->write_lock);
	faults->running = true;
	rdmasim_delay_line_start(&faults->line);
	rdmasim_events_settle(faults);
	mutex_unlock(&faults->write_lock);
}

/* What has been broken stays so, and a request that fails keeps nobody waiting. */
static bool hinders_leaving(const struct rdmasim_rule *rule, u32 unused)
{
	return rule->action != RDMASIM_DO_FAIL && !rule->broken;
}

void rdmasim_faults_spare_packets(struct rdmasim_device *dev)
{
	struct rdmasim_faults *faults = dev->faults;

	mutex_lock(&faults->write_lock);
	exchange(faults, hinders_leaving, 0, NULL);
	faults->running = false;
	rdmasim_delay_line_stop(&faults->line);
	mutex_unlock(&faults->write_lock);
}

#include "agent/agent.h"

#include <errno.h>

/* Takes over `machine`, and `config` if it is a new one. */
static void replan(struct agent *agent, struct config *config, struct machine *machine)
{
    struct config *old_config = config == agent->config ? NULL : agent->config;
    struct machine *old_machine = agent->machine;
    struct plan *old_plan = agent->plan;

    diags_clear(&agent->plan_diags);
    agent->plan = plan_new(config, machine, &agent->options.plan, &agent->plan_diags);
    agent->config = config;
    agent->machine = machine;
    agent->generation++;
    if (agent->options.kernel)
        counters_apply(agent->counters, &agent->plan->system, machine);
    if (agent->on_plan)
        agent->on_plan(agent->on_plan_context);
    plan_free(old_plan);
    machine_free(old_machine);
    config_free(old_config);
}

static struct machine *read_machine(const struct agent *agent)
{
    return machine_new(agent->options.sysfs, agent->machine);
}

int agent_reload(struct agent *agent)
{
    struct diags diags = {0};
    struct config *config = config_load(agent->options.config_path, agent->options.opener, &diags);

    if (agent->config_settled && !agent->config_settled(agent->on_plan_context)) {
        config_free(config);
        diags_clear(&diags);
        return -EAGAIN;
    }
    diags_clear(&agent->config_diags);
    agent->config_diags = diags;
    if (!config) {
        agent->failed_loads++;
        return -EINVAL;
    }
    agent->loads++;
    replan(agent, config, read_machine(agent));
    return 0;
}

void agent_rescan(struct agent *agent)
{
    replan(agent, agent->config, read_machine(agent));
}

struct agent *agent_new(const struct agent_options *options)
{
    struct agent *agent = alloc_zero(1, sizeof(*agent));

    agent->options = *options;
    agent->counters = counters_new(options->kernel, -1);
    if (agent_reload(agent) < 0)
        replan(agent, config_parse(options->config_path, "", &agent->config_diags),
               read_machine(agent));
    return agent;
}

void agent_free(struct agent *agent)
{
    if (!agent)
        return;
    counters_free(agent->counters);
    plan_free(agent->plan);
    machine_free(agent->machine);
    config_free(agent->config);
    diags_clear(&agent->config_diags);
    diags_clear(&agent->plan_diags);
    free(agent);
}

uint64_t agent_deadline_ns(const struct agent *agent)
{
    return counters_deadline_ns(agent->counters);
}

void agent_work(struct agent *agent)
{
    if (counters_doubt_cpus(agent->counters) &&
        machine_online_changed(agent->machine, agent->options.sysfs))
        agent_rescan(agent);
    counters_work(agent->counters);
}

void agent_begin(struct agent *agent)
{
    counters_begin(agent->counters);
}

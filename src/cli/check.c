#include "cli/check.h"

#include "agent/messages.h"
#include "cli/common.h"
#include "kernel/direct.h"
#include "kernel/privilege.h"

int command_check(const struct command_options *options)
{
    struct sysfs *sysfs = cli_open_machine(options);

    if (!sysfs)
        return EXIT_USAGE;

    struct kernel *kernel = direct_kernel_new();
    struct check check = {.trial.why_not = trial_obstacle(kernel, sysfs)};
    struct agent *agent = agent_new(&(struct agent_options){
        .config_path = options->config_path,
        .sysfs = sysfs,
        .kernel = check.trial.why_not ? NULL : kernel,
        .plan = {.compatible_names = options->compatible_names,
                 .file_limit = check.trial.why_not ? 0 : privilege_raise_file_limit()},
    });

    if (!check.trial.why_not && !agent->plan->system.counters.count)
        check.trial.why_not = text_copy("there is nothing to count system-wide");
    if (!check.trial.why_not)
        trial_run(&check.trial, agent);
    check.agent = agent;
    check.errors = messages_error_count(agent);
    (options->json ? check_print_json : check_print_text)(&check);
    /* Closing many tracepoints takes seconds, which the reader need not wait for. */
    fflush(stdout);

    int status = check.errors || check.trial.failures ? EXIT_FAILURE : EXIT_SUCCESS;
    trial_clear(&check.trial);
    agent_free(agent);
    direct_kernel_free(kernel);
    sysfs_free(sysfs);
    return status;
}
